"""Commands that score, rank, check and move results."""
