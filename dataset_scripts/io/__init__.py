"""Files, folders, rows and tables, whatever they hold."""
