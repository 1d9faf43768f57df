"""A dataset by name or path: its splits, checks and counts, its held-out part, and writing it."""
