"""The JSON that REST replies and webhooks share."""
