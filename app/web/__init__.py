"""The pages and the API. Both are thin, and call the same use cases."""
