"""The check run `Headway ready`."""

from collections.abc import Sequence

from headway.model.merging import Reason
from headway.model.posts import MERGE_BUTTON, CheckReport
from headway.render.markdown import clean_line


def reason_list(reasons: Sequence[Reason]) -> str:
    return "\n".join(f"- `{reason.code}`: {clean_line(reason.message)}" for reason in reasons)


def render_readiness(reasons: Sequence[Reason], excuse: str | None, preface: str, *, can_merge: bool) -> CheckReport:
    note = f"\n\n{clean_line(excuse)}" if excuse else ""
    if not reasons:
        summary = f"{preface}Nothing stands in the way. Headway merges only when it is asked to.{note}"
        return CheckReport("completed", "success", "Ready to merge", summary, MERGE_BUTTON if can_merge else None)
    causes = ", ".join(dict.fromkeys(reason.code.replace("_", " ").replace("ci ", "CI ") for reason in reasons))
    summary = f"{preface}{reason_list(reasons)}{note}"
    if all(reason.is_under_way for reason in reasons):
        return CheckReport("in_progress", None, f"Waiting: {causes}", summary)
    return CheckReport("completed", "action_required", f"Not ready: {causes}", summary)
