"""Tables and queries, one module a topic."""
