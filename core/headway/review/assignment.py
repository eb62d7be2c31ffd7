"""What the engine gives a harness, and what it expects of one."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from headway.git.repository import Repository
from headway.model.change import Change
from headway.model.diff import Diff
from headway.process import Leash
from headway.review.answer import Answer, Result


@dataclass(frozen=True)
class Prompt:
    instructions: str  # the same for every part, so that a provider can cache it
    task: str

    def __str__(self) -> str:
        return f"{self.instructions}\n\n{self.task}"


@dataclass(frozen=True)
class Assignment:
    repository: Repository
    change: Change
    diff: Diff  # the files under review, in full
    trusted_commit: str
    scratch: Path  # removed when the pass ends
    hidden: Sequence[Path]  # the service's own files
    leash: Leash
    outside_answer: Answer | None


class Harness(Protocol):
    """Made for one pass. `review` may be called from several threads at once."""

    reads_prompt: bool

    def review(self, prompt: Prompt) -> Result: ...
