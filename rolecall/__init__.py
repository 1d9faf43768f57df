"""Turn text into events: what happened, the word that says so, and who fills each role."""

__version__ = "0.1.0"
