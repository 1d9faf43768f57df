"""Pages for people to look at: events, errors, a corpus, and the inside of a model."""
