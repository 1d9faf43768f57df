"""What a corpus holds: queries over its shards, as a page and as tables."""
