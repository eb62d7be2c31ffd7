"""The kinds of owed work. A task carries only an identity; its job reads the rest when it runs."""

from enum import StrEnum


class Lane(StrEnum):
    """Reviews take minutes, so they have runners of their own and hold up nothing else."""

    QUICK = "quick"
    REVIEW = "review"


class Task(StrEnum):
    SWEEP = "sweep"  # ()
    INSTALLATIONS = "installations"  # ()
    POLL = "poll"  # (repository id)
    SURVEY = "survey"  # (repository id)
    SYNC = "sync"  # (repository id, pull request number)
    COMMIT = "commit"  # (repository id, sha): an event that names a commit but no pull request
    REVIEW = "review"  # (pass id)
    EXPIRE = "expire"  # (pass id)
    POST = "post"  # (subject id)
    CHECK = "check"  # (repository id, sha)
    SUMMARY = "summary"  # (subject id)

    @property
    def lane(self) -> Lane:
        return Lane.REVIEW if self is Task.REVIEW else Lane.QUICK
