"""An admin lets one change go without a review."""

from headway.actions.publish import show_standing
from headway.actions.rights import Refused, require
from headway.model.actor import Actor, Right
from headway.model.merging import Waiver
from headway.rules.secrets import redact
from headway.store.audit import audit
from headway.store.database import Transaction
from headway.store.subjects import PullRow

_MAX_REASON = 500


def waive(tx: Transaction, actor: Actor, pull: PullRow, reason: str) -> None:
    require(actor, Right.WAIVE)
    if not reason:
        raise Refused("A waiver needs a reason: `/headway waive REASON`.")
    if not pull.is_open or pull.change is None or not pull.is_change_known:
        raise Refused("There is no change to waive: the pull request is closed, or its commits could not be read.")
    pull.waiver = Waiver(pull.change, actor.name, redact(reason)[:_MAX_REASON])
    audit(tx, actor.name, "waive", pull.id, f"{pull.head}: {pull.waiver.reason}")
    show_standing(tx, pull)
