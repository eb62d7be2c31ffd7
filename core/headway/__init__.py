"""Headway's core: everything but the web server, the job runners and the command line."""
