"""The `headway` command. A command imports the server only when it runs, so that the others start fast."""
