"""The review engine. It knows nothing of GitHub."""
