"""The real git underneath."""
