"""When a pass starts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from headway.model.review import PassState, ReviewPass


@dataclass(frozen=True, slots=True)
class RequestDecision:
    start: tuple[str, ...]
    running: tuple[str, ...]
    judged: tuple[str, ...]


def decide_request(reviewers: Sequence[str], current: Mapping[str, ReviewPass], rerun: bool) -> RequestDecision:
    """Someone asked. A pass that failed or was cancelled is simply run again."""
    states = {} if rerun else {name: current[name].state for name in reviewers if name in current}
    running = tuple(name for name, state in states.items() if state.is_active)
    judged = tuple(name for name, state in states.items() if state is PassState.FINISHED)
    return RequestDecision(tuple(name for name in reviewers if name not in running + judged), running, judged)


@dataclass(frozen=True, slots=True)
class Circumstances:
    is_draft: bool
    is_labelled: bool  # by a maintainer
    auto_review: bool
    author_is_trusted: bool
    rounds: int  # automatic ones, since a person last asked or a trusted author's change was approved
    max_rounds: int


class Automatic(Enum):
    NO = auto()
    START = auto()
    PAUSE = auto()


def decide_automatic(facts: Circumstances) -> Automatic:
    """Nobody asked for this change in particular, and no pass has been tried on it."""
    if facts.is_labelled and facts.author_is_trusted:
        return Automatic.START
    if facts.is_labelled or (facts.auto_review and facts.author_is_trusted and not facts.is_draft):
        return Automatic.START if facts.rounds < facts.max_rounds else Automatic.PAUSE
    return Automatic.NO
