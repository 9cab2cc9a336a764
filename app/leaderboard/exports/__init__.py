"""What can be taken away from a board: tables, a badge, and the results archive."""
