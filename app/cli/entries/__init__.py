"""Commands for participants."""
