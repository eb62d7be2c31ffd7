"""Turns comments, the label and buttons into actions, once each, and answers whoever asked."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from headway.actions.dismiss import dismiss
from headway.actions.forward import forward
from headway.actions.merge import request_merge
from headway.actions.request_review import Request, cancel_review, put_label_on, request_review
from headway.actions.rights import NotAllowed, Refused, github_actor, require
from headway.actions.waive import waive
from headway.config.operator import OperatorConfig
from headway.model.actor import Actor, Right, Role
from headway.model.feedback import Entries
from headway.model.finding import Finding
from headway.model.merging import MergeMethod, MergeOrder, Occasion
from headway.model.posts import MERGE_BUTTON, RERUN_BUTTON, Reaction, Reply
from headway.model.snapshot import Comment, Snapshot, Thread
from headway.render import replies
from headway.render.markdown import code
from headway.rules.commands import Command, split_commands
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
_BUTTONS = {RERUN_BUTTON: Command("review", "--rerun"), MERGE_BUTTON: Command("merge")}
_METHODS: dict[str, MergeMethod] = {"--merge": "merge", "--squash": "squash", "--rebase": "rebase"}


@dataclass(frozen=True)
class Earlier:
    """What the last read showed, when the orders had not been given yet."""

    said: Entries
    had_this_change: bool


@dataclass(frozen=True)
class Order:
    key: str
    login: str
    command: Command
    comment: Comment | None = None
    thread: Thread | None = None

    @property
    def needs_observation(self) -> bool:
        return self.command.name in ("forward", "merge", "land", "waive")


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
        Order(f"button:{row.guid}", row.hint.pressed_by, _BUTTONS[row.hint.button])
        for row in hints
        if row.hint.button and row.hint.pressed_by and row.sha == snapshot.glance.head
    ]
    return [order for order in orders if order.key not in handled]


def _written(snapshot: Snapshot, hints: Sequence[HintRow], since: float, app_slug: str) -> Iterator[Order]:
    announced = {row.hint.new_comment for row in hints}  # these count whatever our clock says
    places: list[tuple[Comment, Thread | None]] = [(comment, None) for comment in snapshot.discussion.comments]
    places += [(comment, thread) for thread in snapshot.discussion.threads for comment in thread.comments]
    places += [(review.comment, None) for review in snapshot.discussion.reviews]
    for comment, thread in places:
        is_new = comment.created_at >= since or comment.id in announced
        if is_new and not comment.author.is_bot and not comment.edited_by_other:
            for index, command in enumerate(split_commands(comment.body, app_slug)[0]):
                yield Order(f"{comment.key}:{index}", comment.author.login, command, comment, thread)


def carry_out(
    tx: Transaction, config: OperatorConfig, pull: PullRow, order: Order, role: Role, earlier: Earlier
) -> None:
    actor = github_actor(tx, pull.repository_id, order.login, role)
    tx.add(CommandRow(subject_id=pull.id, key=order.key))
    answer_key = f"answer:{order.key}"
    try:
        answer = _act(tx, config, pull, order, actor, earlier)
        if order.comment and order.comment.kind != "review" and not answer:  # REST has no reactions on reviews
            reaction = Reaction(
                order.comment.id, bool(order.thread), "eyes" if order.command.name == "review" else "+1"
            )
            owe_post(tx, pull.id, f"reaction:{order.comment.key}", reaction)
    except Refused as refusal:
        answer = str(refusal)
        if isinstance(refusal, NotAllowed):  # told once, or a stranger could make Headway post without end
            answer_key = f"not-allowed:{actor.name}"
            audit(tx, actor.name, "refused", pull.id, order.command.name[:40])
    if answer:
        owe_post(tx, pull.id, answer_key, Reply(answer, order.thread.comments[0].id if order.thread else None))


def _act(
    tx: Transaction, config: OperatorConfig, pull: PullRow, order: Order, actor: Actor, earlier: Earlier
) -> str | None:
    """Returns the answer, if one is needed."""
    command = order.command
    match command.name:
        case _LABEL.name:
            put_label_on(tx, config, actor, pull)
        case "review":
            require(actor, Right.REVIEW)
            _require_known_options(command, ["--rerun"], or_prose=True)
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
            forward(tx, actor, pull, as_it_stood(held, order.comment, earlier.said), finding_ids)
        case "merge" | "land":
            require(actor, Right.MERGE)
            _require_known_options(
                command, [*_METHODS, "--delete-branch", "--dry-run", "--release-worker"], or_prose=False
            )
            _require_seen(earlier)
            request_merge(tx, actor, pull, _merge_order(command), on_github=True)
        case "waive":
            require(actor, Right.WAIVE)
            _require_seen(earlier)
            waive(tx, actor, pull, command.text)
        case name:
            require(actor, Right.REVIEW)
            return replies.HELP if name in ("help", "") else replies.unknown_command(name)
    return None


def _require_known_options(command: Command, options: Sequence[str], *, or_prose: bool) -> None:
    """Words after `merge`, such as "once CI passes", would be a condition that Headway cannot honour."""
    for word in command.words:
        is_prose = not word.startswith("-") or not word.strip("-")
        if word not in options and not (is_prose and or_prose):
            listed = ", ".join(f"`{option}`" for option in options)
            raise Refused(f"{code(word[:40])} is not an option of `/headway {command.name}`, which has {listed}.")


def _require_seen(earlier: Earlier) -> None:
    """A comment names no commit and a click no base, so they count only for a change that was there before."""
    if not earlier.had_this_change:
        raise Refused("The head or the base may have changed since that was asked. Look again, and ask again.")


def _merge_order(command: Command) -> MergeOrder:
    words = command.words
    return MergeOrder(
        occasion=Occasion(command.name),
        method=next((_METHODS[word] for word in words if word in _METHODS), None),
        delete_branch="--delete-branch" in words,
        release_worker="--release-worker" in words,
        dry_run="--dry-run" in words,
    )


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
