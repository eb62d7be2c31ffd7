"""What the App must be allowed to do, and to hear."""

PERMISSIONS = {
    "actions": "read",  # the log of a failed job
    "checks": "write",
    "contents": "write",  # reading would do, but for resolving a thread
    "issues": "read",
    "metadata": "read",
    "pull_requests": "write",
    "statuses": "read",
}
EVENTS = (
    "check_run",
    "check_suite",
    "issue_comment",
    "pull_request",
    "pull_request_review",
    "pull_request_review_comment",
    "pull_request_review_thread",
    "push",
    "repository",
    "status",
)
