"""Where a review comment may sit in a diff, and where it sits after later pushes."""

from dataclasses import replace

from headway_simulator.git.diff import Diff, FileDiff, Row
from headway_simulator.model.pulls import Anchor, PullRequest, Thread


class BadAnchor(Exception):
    def __init__(self, field: str, problem: str) -> None:
        super().__init__(f"{field} {problem}")
        self.field = field


def place(diff: Diff, anchor: Anchor) -> tuple[Anchor, str]:
    """The anchor with its position in the diff, and its hunk down to the commented line."""
    file = _file(diff, anchor.path)
    if anchor.line is None:
        return anchor, ""
    end = _row(file, anchor.side, anchor.line, "line")
    if anchor.start_line is not None:
        start = _row(file, anchor.start_side or "RIGHT", anchor.start_line, "start_line")
        if start.hunk_position != end.hunk_position:
            raise BadAnchor("start_line", "must be part of the same hunk as the line")
        if start.position >= end.position:
            raise BadAnchor("start_line", "must precede the end line")
    return replace(anchor, position=end.position), "\n".join(file.lines[end.hunk_position : end.position + 1])


def anchor_at_position(diff: Diff, path: str, position: int) -> Anchor:
    row = next((row for row in _file(diff, path).rows if row.position == position), None)
    if row is None:
        raise BadAnchor("position", "is invalid")
    return Anchor(path, row.old, "LEFT") if row.new is None else Anchor(path, row.new, "RIGHT")


def follow_threads(pull: PullRequest) -> None:
    for thread in pull.threads:
        follow_thread(thread)


def follow_thread(thread: Thread) -> None:
    """Move a thread to the present head, or mark it outdated if its lines changed or left the diff."""
    original = thread.original
    try:
        moved = original
        if original.line is not None:
            moved = replace(moved, line=_follow_lines(thread, original.side, original.line, original.line))
        if original.line is not None and original.start_line is not None:
            side = original.start_side or "RIGHT"
            last = original.line if side == original.side else original.start_line
            moved = replace(moved, start_line=_follow_lines(thread, side, original.start_line, last))
        thread.current, _ = place(thread.pull.diff(), moved)
        thread.commit = thread.pull.head_sha
    except BadAnchor:
        thread.current = None


def _follow_lines(thread: Thread, side: str, first: int, last: int) -> int:
    """The new number of `first`, provided that all lines up to `last` moved together and unchanged."""
    pull = thread.pull
    if side == "LEFT":
        since = pull.repository.git.diff(thread.original_merge_base, pull.merge_base())
    else:
        since = pull.repository.git.diff(thread.original_commit, pull.head_sha)
    file = since.files.get(thread.original.path)
    if file is None:
        return first
    start = file.follow(first)
    if start is None or any(file.follow(line) != start + line - first for line in range(first, last + 1)):
        raise BadAnchor("line", "was changed")
    return start


def _file(diff: Diff, path: str) -> FileDiff:
    if path not in diff.files:
        raise BadAnchor("path", "could not be resolved")
    return diff.files[path]


def _row(file: FileDiff, side: str, line: int, field: str) -> Row:
    if file.too_large:
        raise BadAnchor("path", "diff too large")
    row = file.row_at(side, line)
    if row is None:
        raise BadAnchor(field, "must be part of the diff")
    return row
