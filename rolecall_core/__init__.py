"""What both models share: the record, the schema, sentences, the scorer and the base of the pipelines."""
