"""The JSON API. Each module has a `router`, which the application finds by itself."""
