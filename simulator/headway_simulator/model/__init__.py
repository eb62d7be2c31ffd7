"""What GitHub remembers. Nothing here knows about HTTP."""
