"""An entry's files."""
