"""Use-cases. Each checks rights, and writes state, audit record and tasks in one transaction."""
