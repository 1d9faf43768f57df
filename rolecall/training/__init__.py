"""Training, from labelled records to a saved checkpoint."""
