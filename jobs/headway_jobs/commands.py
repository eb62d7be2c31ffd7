"""Turns comments, the label and buttons into actions, once each, and answers whoever asked."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from headway.actions.dismiss import dismiss
from headway.actions.publish import findings_by_thread
from headway.actions.request_review import cancel_review, put_label_on, request_review
from headway.actions.rights import NotAllowed, Refused, require_maintainer
from headway.config.operator import OperatorConfig
from headway.model.posts import Reaction, Reply
from headway.model.snapshot import Actor, Comment, Snapshot, Thread
from headway.render import replies
from headway.render.markdown import code
from headway.rules.commands import Command, parse_command
from headway.store.audit import audit
from headway.store.database import Transaction
from headway.store.deliveries import HintRow
from headway.store.findings import FindingRow
from headway.store.posts import owe_post
from headway.store.subjects import CommandRow, PullRow

_LABEL = Command("the label")  # with a space, so that no comment can spell it


@dataclass(frozen=True)
class Order:
    key: str
    login: str
    command: Command
    comment: Comment | None = None
    thread: Thread | None = None


def new_orders(
    snapshot: Snapshot, hints: Sequence[HintRow], handled: Collection[str], since: float, app_slug: str
) -> list[Order]:
    orders = sorted(
        _written(snapshot, hints, since, app_slug),
        key=lambda order: order.comment.created_at if order.comment else 0,
    )
    if snapshot.labelling:
        orders.append(Order(f"label:{snapshot.labelling.id}", snapshot.labelling.actor.login, _LABEL))
    orders += [
        Order(f"button:{row.guid}", row.hint.rerun_pressed_by, Command("review", "--rerun"))
        for row in hints
        if row.hint.rerun_pressed_by and row.sha == snapshot.glance.head
    ]
    return [order for order in orders if order.key not in handled]


def _written(snapshot: Snapshot, hints: Sequence[HintRow], since: float, app_slug: str) -> Iterator[Order]:
    announced = {row.hint.new_comment for row in hints}  # these count whatever our clock says
    places: list[tuple[Comment, Thread | None]] = [(comment, None) for comment in snapshot.comments]
    places += [(comment, thread) for thread in snapshot.threads for comment in thread.comments]
    for comment, thread in places:
        is_new = comment.created_at >= since or comment.id in announced
        if not is_new or comment.author.is_bot or comment.edited_by_other:
            continue
        if command := parse_command(comment.body, app_slug):
            key = f"{'thread-' if thread else ''}comment:{comment.id}"
            yield Order(key, comment.author.login, command, comment, thread)


def carry_out(tx: Transaction, config: OperatorConfig, pull: PullRow, order: Order, actor: Actor) -> None:
    tx.add(CommandRow(subject_id=pull.id, key=order.key))
    answer_key = f"answer:{order.key}"
    try:
        answer = _act(tx, config, pull, order, actor)
        if order.comment and not answer:
            reaction = Reaction(
                order.comment.id, bool(order.thread), "eyes" if order.command.name == "review" else "+1"
            )
            owe_post(tx, pull.id, f"reaction:{order.key}", reaction)
    except Refused as refusal:
        answer = str(refusal)
        if isinstance(refusal, NotAllowed):  # told once, or a stranger could make Headway post without end
            answer_key = f"not-allowed:{actor.login}"
            audit(tx, actor.login, "refused", pull.id, order.command.name[:40])
    if answer:
        owe_post(tx, pull.id, answer_key, Reply(answer, order.thread.comments[0].id if order.thread else None))


def _act(tx: Transaction, config: OperatorConfig, pull: PullRow, order: Order, actor: Actor) -> str | None:
    """Returns the answer, if one is needed."""
    command = order.command
    match command.name:
        case _LABEL.name:
            put_label_on(tx, config, actor, pull)
        case "review":
            if unknown := [
                word for word in command.words if word.startswith("-") and word not in ("--rerun", "-", "--")
            ]:
                require_maintainer(actor)
                raise Refused(f"{code(unknown[0][:40])} is not an option of `/headway review`, which has `--rerun`.")
            request_review(tx, config, actor, pull, rerun="--rerun" in command.words)
        case "cancel":
            cancel_review(tx, actor, pull)
        case "dismiss":
            dismiss(tx, actor, pull, *_finding_and_reason(tx, pull, order))
        case name:
            require_maintainer(actor)
            return replies.HELP if name in ("help", "") else replies.unknown_command(name)
    return None


def _finding_and_reason(tx: Transaction, pull: PullRow, order: Order) -> tuple[str, str]:
    first, *rest = order.command.text.split(maxsplit=1) or [""]
    named = first.strip("`:,").lower()
    finding = findings_by_thread(tx, pull, [order.thread]).get(order.thread.id) if order.thread else None
    if finding and tx.get(FindingRow, (pull.id, named)) is None:
        return finding.id, order.command.text
    return named, "".join(rest)
