"""What organizers would script."""
