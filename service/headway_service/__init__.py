"""The web side: webhooks, the API and set-up."""
