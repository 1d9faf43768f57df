"""Running a model over a corpus of any size."""
