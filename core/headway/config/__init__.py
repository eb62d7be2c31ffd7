"""The operator's and the repository's settings."""
