"""Standings, and everything that explains or exports them."""
