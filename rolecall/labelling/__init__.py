"""Getting labels: drafts from a language model, and what to label next."""
