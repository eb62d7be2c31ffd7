"""GitHub's API, in the model's types."""
