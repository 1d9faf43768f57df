"""Where each named corpus is found, and how it is split."""
