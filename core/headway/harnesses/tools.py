"""What the built-in agent can do: read git objects of the change, and nothing else."""

from functools import cached_property

from headway import process
from headway.git.repository import GitError, Repository
from headway.model.change import Change
from headway.model.diff import decode, split_lines
from headway.rules.text import cut, visible

_MAX_ROWS = 400
_MAX_ROW_LENGTH = 400


class RepositoryTools:
    def __init__(self, repository: Repository, change: Change) -> None:
        self._repository = repository
        self._change = change

    def read_file(self, path: str, start_line: int, old: bool) -> str:
        commit = self._change.merge_base if old else self._change.head
        path = path.removeprefix("./")
        content = self._repository.files(commit, [path]).get(path)
        if content is None:
            return "There is no such file, or it is too large to read."
        lines = split_lines(decode(content).replace("\r\n", "\n"))
        start = max(start_line, 1)
        return _listing([f"{number} {line}" for number, line in enumerate(lines[start - 1 :], start)])

    def search(self, pattern: str, path: str) -> str:
        try:
            return _listing(self._repository.search(self._change.head, pattern, path.strip("/")))
        except (GitError, ValueError) as error:
            return f"The search failed: {error}"
        except process.TooMuchOutput:
            return "Far too many lines match."

    def list_files(self, folder: str) -> str:
        prefix = "" if folder in ("", ".", "./", "/") else f"{folder.removeprefix('./').strip('/')}/"
        inside = (path.removeprefix(prefix).partition("/") for path in self._paths if path.startswith(prefix))
        return _listing(list(dict.fromkeys(name + slash for name, slash, _ in inside)))

    @cached_property
    def _paths(self) -> list[str]:
        return self._repository.paths(self._change.head)


def _listing(rows: list[str]) -> str:
    shown = [cut(row, _MAX_ROW_LENGTH) for row in rows[:_MAX_ROWS]]
    if len(rows) > _MAX_ROWS:
        shown.append(f"[{len(rows) - _MAX_ROWS} more lines]")
    return visible("\n".join(shown)) or "Nothing."
