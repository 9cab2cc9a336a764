"""Commands for a study without a portal."""
