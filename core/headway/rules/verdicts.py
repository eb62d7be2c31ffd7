"""The verdict, computed from passes and findings and never read from prose."""

from collections.abc import Iterable, Sequence

from headway.model.change import Change
from headway.model.finding import Finding, worst_first
from headway.model.review import PassState, ReviewPass, Standing, Verdict


def current_passes(
    passes: Sequence[ReviewPass], change: Change | None, epoch: int, filters: str
) -> dict[str, ReviewPass]:
    """The pass that speaks for each reviewer on the present change.

    A verdict from an earlier visit to the change still holds, unless the reviewer has since finished
    a pass on other code, which may have found what the earlier one missed.
    """
    current: dict[str, ReviewPass] = {}
    for one in sorted(passes, key=lambda one: one.id):
        finished = one.state is PassState.FINISHED
        if (one.change, one.filters) == (change, filters) and (finished or one.epoch == epoch):
            current[one.reviewer] = one
        elif finished:
            current.pop(one.reviewer, None)
    return current


def judge(
    current: dict[str, ReviewPass],
    findings: Iterable[Finding],
    *,
    required: Sequence[str],
    problem: str | None = None,
    is_posting: bool = False,
    is_paused: bool = False,
) -> Standing:
    """With no required reviewer, whoever ran is heard, but nobody can approve.

    A reviewer that is not required is waited for, and its findings count, but its failure does not.
    """
    ordered = tuple(sorted(findings, key=worst_first))
    passes = [current.get(name) for name in required or current] or [None]
    states = {one.state for one in passes if one}
    if problem:
        verdict = Verdict.FAILED
    elif is_posting or any(one.state.is_active for one in current.values()):
        verdict = Verdict.RUNNING
    elif is_paused and (None in passes or states != {PassState.FINISHED} or any(one.blocks for one in ordered)):
        verdict = Verdict.PAUSED
    elif PassState.FAILED in states:
        verdict = Verdict.FAILED
    elif PassState.CANCELLED in states:
        verdict = Verdict.CANCELLED
    elif None in passes:
        verdict = Verdict.UNREVIEWED
    elif any(finding.blocks for finding in ordered):
        verdict = Verdict.CHANGES_REQUESTED
    elif any(one and one.coverage.unread for one in passes):
        verdict = Verdict.INCOMPLETE
    else:
        verdict = Verdict.APPROVED if required else Verdict.NO_REVIEWER
    return Standing(verdict, tuple(current.values()), ordered, problem, can_approve=bool(required))


def badness(verdict: Verdict) -> int:
    """A key for `max`."""
    return -list(Verdict).index(verdict)
