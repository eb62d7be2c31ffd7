"""What each lane would tell a worker now. A lane that is left out is unknown, and stays as it is."""

from collections.abc import Mapping, Sequence

from headway.model.feedback import Content, Draft, Entries, FailedCheck, FailureDetails, Kind
from headway.model.review import PassState, ReviewPass, Standing, Verdict
from headway.model.snapshot import Health
from headway.rules.feedback import OpenItem

Lanes = dict[str, Draft | None]

_ROUND = "round"


def health_lanes(head: str, base_branch: str, health: Health, details: Mapping[str, FailureDetails]) -> Lanes:
    lanes: Lanes = {}
    failed = [check for check in health.checks or () if check.state == "failed"]
    if health.checks is not None and all(check.attempt in details for check in failed):
        checks = tuple(
            FailedCheck(one.name, one.url, one.summary, details[one.attempt].annotations, details[one.attempt].log_tail)
            for one in failed
        )
        entries = {check.attempt: head for check in failed}
        lanes[Kind.CI_FAILED] = Draft(Content(Kind.CI_FAILED, head, checks=checks), entries) if failed else None
    if health.has_conflict is not None:
        for kind, holds in (
            (Kind.MERGE_CONFLICT, health.has_conflict),
            (Kind.BEHIND_BASE, health.merge_state == "BEHIND"),
        ):
            lanes[kind] = Draft(Content(kind, head, base_branch), {kind: head}) if holds else None
    return lanes


def review_lanes(
    head: str, standing: Standing, items: Sequence[OpenItem], ledger: Entries, abandoned: ReviewPass | None
) -> Lanes:
    """The feedback, and how the review ended unless the feedback says so.

    `abandoned` is a pass that was cancelled on an earlier change, when none will follow it.
    """
    entries = {key: version for one in items for key, version in one.entries.items()}
    version = f"{standing.verdict}:{[one.id for one in standing.passes]}:{standing.problem}"
    findings = tuple(one.item for one in items if one.item.kind == "finding")
    report: Content | None = None
    match standing.verdict:
        case Verdict.CHANGES_REQUESTED if any(item.remarks[0].is_new for item in findings):
            entries[_ROUND] = version
        case Verdict.CHANGES_REQUESTED if ledger.get(_ROUND) != version:
            withheld = len(standing.blocking) - len(findings)
            detail = f"Withheld until a person forwards them: {withheld}. Wait for that." if withheld else ""
            report = Content(Kind.REVIEW_CHANGES_REQUESTED, head, detail, findings)
        case Verdict.APPROVED:
            report = Content(Kind.REVIEW_APPROVED, head)
        case Verdict.PAUSED:
            report, version = Content(Kind.REVIEW_PAUSED, head), str(Verdict.PAUSED)
        case Verdict.FAILED | Verdict.CANCELLED | Verdict.INCOMPLETE | Verdict.NO_REVIEWER:
            report = Content(Kind.REVIEW_FAILED, head, _cause(standing))
        case Verdict.UNREVIEWED if abandoned:
            report, version = Content(Kind.REVIEW_FAILED, head, abandoned.note), f"abandoned:{abandoned.id}"
    feedback = Content(Kind.FEEDBACK, head, items=tuple(one.item for one in items))
    return {
        Kind.FEEDBACK: Draft(feedback, entries) if items else None,
        "review": Draft(report, {_ROUND: version}) if report else None,
    }


def _cause(standing: Standing) -> str:
    causes = [standing.problem, *(one.note for one in standing.passes if one.state is not PassState.FINISHED)]
    causes += [f"Not read ({why}): {path}" for one in standing.passes for path, why in one.coverage.unread.items()][:20]
    if not standing.can_approve:
        causes.append("No reviewer is configured, so nothing can approve the change.")
    return "\n".join(filter(None, causes))
