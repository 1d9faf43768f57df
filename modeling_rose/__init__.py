"""RoSE."""
