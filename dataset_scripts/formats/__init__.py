"""A reader for each format of labels, with its writer beside it if it has one."""
