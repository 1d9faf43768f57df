"""One reader per corpus or file format, each yielding records."""
