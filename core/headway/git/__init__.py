"""Mirrors, diffs and checkouts."""
