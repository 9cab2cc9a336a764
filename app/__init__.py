"""SR Arena: a portal for symbolic-regression competitions."""

from app import aliases

aliases.install()
