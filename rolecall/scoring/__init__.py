"""The scorer, the classes of error behind a score, and how sure a score is."""
