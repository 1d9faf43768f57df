"""Loading a checkpoint, and running it over an archive of any size."""
