"""The programs that carry out a review."""
