"""The ways in which a request to GitHub fails, by what the caller should do next."""


class GitHubError(Exception):
    pass


class Unavailable(GitHubError):
    """Try again. If it was a write, it may have taken effect."""


class RateLimited(GitHubError):
    def __init__(self, seconds: float) -> None:
        super().__init__(f"GitHub's rate limit is reached for {seconds:.0f} seconds")
        self.seconds = seconds


class Rejected(GitHubError):
    """GitHub will not do this, and did not."""

    def __init__(self, status: int, message: str, needed_permissions: str | None = None) -> None:
        super().__init__(f"GitHub answered {status}: {message}")
        self.status = status
        self.message = message
        self.needed_permissions = needed_permissions
