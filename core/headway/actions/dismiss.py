"""A maintainer rules a finding out."""

from headway.actions.publish import show_standing
from headway.actions.rights import Refused, require
from headway.model.actor import Actor, Right
from headway.model.finding import FindingStatus
from headway.render.markdown import code
from headway.rules.secrets import redact
from headway.store.audit import audit
from headway.store.database import Transaction
from headway.store.findings import FindingRow
from headway.store.subjects import PullRow

_MAX_REASON = 500


def dismiss(tx: Transaction, actor: Actor, pull: PullRow, finding_id: str, reason: str) -> None:
    require(actor, Right.DISMISS)
    finding = tx.get(FindingRow, (pull.id, finding_id))
    if finding is None:
        named = f"{code(finding_id[:40])} is not the id of a finding here. " if finding_id else ""
        raise Refused(f"{named}Give an id from the check before the reason, or dismiss the finding in its thread.")
    if finding.status is not FindingStatus.OPEN:
        raise Refused(f"Finding `{finding.id}` is already {finding.status}.")
    if not reason:
        raise Refused(f"A dismissal needs a reason on the same line, as in `dismiss {finding.id} REASON`.")
    finding.status = FindingStatus.DISMISSED
    finding.dismissed_by, finding.dismissal_reason = actor.name, redact(reason)[:_MAX_REASON]
    audit(tx, actor.name, "dismiss", pull.id, f"{finding.id}: {finding.dismissal_reason}")
    show_standing(tx, pull)
