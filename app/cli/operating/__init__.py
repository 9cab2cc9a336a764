"""Commands that run and maintain a portal."""
