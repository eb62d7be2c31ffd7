"""What to do when a write may or may not have reached GitHub."""

import time
from collections.abc import Callable

from headway_jobs.job import Job, PutOff


def find_earlier_write(job: Job, attempted_at: float | None, look: Callable[[], int | None]) -> int | None:
    """Its id, or None once it is certain that it did not happen. Until then the job is put off."""
    if attempted_at is None:
        return None
    # Taken before looking: only a look that began after the request's deadline proves anything.
    remaining = attempted_at + job.runtime.settings.github_timeout_seconds - time.time()
    found = look()
    if found is None and remaining > 0:
        raise PutOff(remaining)
    return found
