"""What leaves the portal as files: tables, badges and the results archive."""
