"""The way of an entry, from upload to its last run."""
