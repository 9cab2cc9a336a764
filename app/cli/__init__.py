"""The srarena command, which puts everything together."""
