"""Computing and storing the standings, whenever results change."""
