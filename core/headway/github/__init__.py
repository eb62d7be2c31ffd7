"""GitHub's API, in the model's types."""

import sys

# githubkit's HTTP cache, which Headway switches off, loads redis if it can: 11 MB and 40 ms for nothing.
if "redis" not in sys.modules:
    sys.modules["redis"] = None  # type: ignore[assignment]
    try:
        import githubkit  # noqa: F401
    finally:
        del sys.modules["redis"]
