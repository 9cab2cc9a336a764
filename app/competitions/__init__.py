"""Competitions, their tracks, datasets and teams, and who may see what."""
