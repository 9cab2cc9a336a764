"""Submissions as their teams and the organizers see them and act on them."""
