"""competition.yml and bundles."""
