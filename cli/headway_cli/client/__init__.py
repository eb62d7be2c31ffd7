"""Commands that only call the API. They load no Flask, SQLAlchemy, githubkit or pydantic."""
