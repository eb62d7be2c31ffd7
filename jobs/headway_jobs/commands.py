"""Turns comments, the label and buttons into actions, once each, and answers whoever asked."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from headway.actions.dismiss import dismiss
from headway.actions.forward import forward
from headway.actions.request_review import Request, cancel_review, put_label_on, request_review
from headway.actions.rights import NotAllowed, Refused, github_actor, require
from headway.config.operator import OperatorConfig
from headway.model.actor import Actor, Right, Role
from headway.model.feedback import Entries
from headway.model.finding import Finding
from headway.model.posts import Reaction, Reply
from headway.model.snapshot import Comment, Snapshot, Thread
from headway.render import replies
from headway.render.markdown import code
from headway.rules.commands import Command, parse_command
from headway.rules.feedback import findings_by_thread
from headway.rules.hearing import as_it_stood
from headway.store.audit import audit
from headway.store.database import Transaction
from headway.store.deliveries import HintRow
from headway.store.findings import FindingRow, findings_of
from headway.store.observations import hearing_of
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

    @property
    def needs_observation(self) -> bool:
        return self.command.name == "forward"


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
    places: list[tuple[Comment, Thread | None]] = [(comment, None) for comment in snapshot.discussion.comments]
    places += [(comment, thread) for thread in snapshot.discussion.threads for comment in thread.comments]
    for comment, thread in places:
        is_new = comment.created_at >= since or comment.id in announced
        if not is_new or comment.author.is_bot or comment.edited_by_other:
            continue
        if command := parse_command(comment.body, app_slug):
            yield Order(comment.key, comment.author.login, command, comment, thread)


def carry_out(
    tx: Transaction, config: OperatorConfig, pull: PullRow, order: Order, role: Role, seen_before: Entries
) -> None:
    """`seen_before` is what had been said at the last read, which did not show this order yet."""
    actor = github_actor(tx, pull.repository_id, order.login, role)
    tx.add(CommandRow(subject_id=pull.id, key=order.key))
    answer_key = f"answer:{order.key}"
    try:
        answer = _act(tx, config, pull, order, actor, seen_before)
        if order.comment and not answer:
            reaction = Reaction(
                order.comment.id, bool(order.thread), "eyes" if order.command.name == "review" else "+1"
            )
            owe_post(tx, pull.id, f"reaction:{order.key}", reaction)
    except Refused as refusal:
        answer = str(refusal)
        if isinstance(refusal, NotAllowed):  # told once, or a stranger could make Headway post without end
            answer_key = f"not-allowed:{actor.name}"
            audit(tx, actor.name, "refused", pull.id, order.command.name[:40])
    if answer:
        owe_post(tx, pull.id, answer_key, Reply(answer, order.thread.comments[0].id if order.thread else None))


def _act(
    tx: Transaction, config: OperatorConfig, pull: PullRow, order: Order, actor: Actor, seen_before: Entries
) -> str | None:
    """Returns the answer, if one is needed."""
    command = order.command
    match command.name:
        case _LABEL.name:
            put_label_on(tx, config, actor, pull)
        case "review":
            if unknown := [
                word for word in command.words if word.startswith("-") and word not in ("--rerun", "-", "--")
            ]:
                require(actor, Right.REVIEW)
                raise Refused(f"{code(unknown[0][:40])} is not an option of `/headway review`, which has `--rerun`.")
            request_review(tx, config, actor, pull, Request(rerun="--rerun" in command.words))
        case "cancel":
            cancel_review(tx, actor, pull)
        case "dismiss":
            dismiss(tx, actor, pull, *_finding_and_reason(tx, pull, order))
        case "forward" if order.comment:
            require(actor, Right.FORWARD)
            held = [one for one in hearing_of(tx, pull).held() if not order.thread or one in order.thread.comments]
            finding = _finding_of_thread(tx, pull, order)
            finding_ids = ([finding.id] if finding else []) if order.thread else None
            forward(tx, actor, pull, as_it_stood(held, order.comment, seen_before), finding_ids)
        case name:
            require(actor, Right.REVIEW)
            return replies.HELP if name in ("help", "") else replies.unknown_command(name)
    return None


def _finding_and_reason(tx: Transaction, pull: PullRow, order: Order) -> tuple[str, str]:
    first, *rest = order.command.text.split(maxsplit=1) or [""]
    named = first.strip("`:,").lower()
    finding = _finding_of_thread(tx, pull, order)
    if finding and tx.get(FindingRow, (pull.id, named)) is None:
        return finding.id, order.command.text
    return named, "".join(rest)


def _finding_of_thread(tx: Transaction, pull: PullRow, order: Order) -> Finding | None:
    threads = [order.thread] if order.thread else []
    return next(iter(findings_by_thread(threads, findings_of(tx, pull.id)).values()), None)
