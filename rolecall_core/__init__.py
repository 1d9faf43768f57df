"""What both models share, and so what travels in a checkpoint."""
