"""Checks that need no model: ruff's correctness rules, leaked credentials and conflict markers."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ruff import find_ruff_bin

from headway import process
from headway.model.diff import SUBMODULE_MODE, SYMLINK_MODE, FileDiff, decode, split_lines
from headway.model.review import ReviewFailed
from headway.review.answer import MAX_FINDINGS, Answer, Reported, Result
from headway.review.assignment import Assignment, Prompt
from headway.rules.secrets import secrets_in

SUMMARY = (
    "No model read this change. Its added lines were checked for errors that ruff can prove in Python, "
    "leaked credentials and conflict markers."
)
# Code that cannot do what it says, whatever the project's style.
_MAJOR_RULES = ("E9", "F50", "F52", "F60", "F62", "F63", "F7", "F82", "B002", "B003", "B016", "B030", "PLE")
_MINOR_RULES = ("B006", "B012", "B015", "B023", "B025", "F504", "F522", "F523", "F811")
_CONFLICT_START = re.compile(r"<{7}( |\r?$)")
_CONFLICT_END = re.compile(r">{7} \S")
_SUPPRESSION = re.compile(r"#\s*noqa", re.IGNORECASE)


class StaticHarness:
    reads_prompt = False

    def __init__(self, assignment: Assignment) -> None:
        self._assignment = assignment

    def review(self, prompt: Prompt) -> Result:
        files = self._assignment.diff.files
        conflicts = [finding for file in files for finding in _conflict_markers(file)]
        conflicted = {finding.path for finding in conflicts}  # ruff would only add syntax errors
        findings = [
            *conflicts,
            *(finding for file in files for finding in _credentials(file)),
            *self._ruff([file for file in files if _is_python(file) and file.path not in conflicted]),
        ]
        findings.sort(key=lambda finding: finding.severity)  # blocker, major, minor
        return Result(Answer(summary=SUMMARY, findings=findings[:MAX_FINDINGS]), exhaustive=True)

    def _ruff(self, files: list[FileDiff]) -> Iterator[Reported]:
        if not files:
            return
        contents = self._assignment.repository.blobs(file.new_blob for file in files)
        # Each file gets a folder and a name of our own, so nothing of the pull request's can be loaded.
        for index, file in enumerate(files):
            folder = self._assignment.scratch / str(index)
            folder.mkdir()
            name = "__init__" if Path(file.path).stem == "__init__" else "module"
            # Ruff takes only UTF-8, and counts a lone CR as a line, which git does not.
            text = re.sub(r"\r(?!\n)", " ", decode(contents[file.new_blob]))
            (folder / f"{name}{Path(file.path).suffix}").write_bytes(text.encode())
        argv = [find_ruff_bin(), "check", "--isolated", "--no-cache", "--ignore-noqa", "--exit-zero"]
        argv += ["--no-respect-gitignore", "--target-version=py314", "--output-format=json"]
        argv += [f"--select={','.join(_MAJOR_RULES + _MINOR_RULES)}", "."]
        finished = process.run(argv, env={}, cwd=self._assignment.scratch, leash=self._assignment.leash)
        if finished.status:
            raise ReviewFailed(f"ruff exited with status {finished.status}: {finished.stderr}")
        by_file: dict[int, list[dict[str, Any]]] = {}
        for diagnostic in json.loads(finished.stdout):
            by_file.setdefault(int(Path(diagnostic["filename"]).parent.name), []).append(diagnostic)
        for index, diagnostics in by_file.items():
            yield from _on_added_lines(files[index], diagnostics, decode(contents[files[index].new_blob]))


def _on_added_lines(file: FileDiff, diagnostics: list[dict[str, Any]], text: str) -> Iterator[Reported]:
    added, lines = file.added_lines(), split_lines(text)
    # What follows a first syntax error is noise.
    broken = [one for one in diagnostics if one["code"] in (None, "invalid-syntax")][:1]
    for diagnostic in broken or diagnostics:
        row = min(diagnostic["location"]["row"], len(lines))
        if row not in added:
            continue
        # The author's `noqa` is not obeyed in silence: the finding is shown, but does not block.
        is_minor = not broken and (diagnostic["code"] in _MINOR_RULES or _SUPPRESSION.search(added[row]))
        yield Reported(
            path=file.path,
            line=row,
            severity="minor" if is_minor else "major",
            title=f"Syntax error: {diagnostic['message']}" if broken else diagnostic["message"],
            body="Python cannot parse this file."
            if broken
            else f"Ruff's rule {diagnostic['code']}: {diagnostic['url']}",
        )


def _is_python(file: FileDiff) -> bool:
    is_text = file.new_mode not in (SYMLINK_MODE, SUBMODULE_MODE)
    return is_text and file.path.endswith((".py", ".pyi")) and bool(file.added_lines())


def _credentials(file: FileDiff) -> Iterator[Reported]:
    for number, text in file.added_lines().items():
        for kind in dict.fromkeys(secrets_in(text)):
            yield Reported(
                path=file.path,
                line=number,
                severity="blocker",
                title=f"Committed {kind}",
                body="Revoke it: removing the line leaves it in the history. Read its successor from the environment.",
            )


def _conflict_markers(file: FileDiff) -> Iterator[Reported]:
    inside = False
    for number, text in file.added_lines().items():
        starts, ends = _CONFLICT_START.match(text), _CONFLICT_END.match(text)
        if starts or (ends and not inside):
            yield Reported(
                path=file.path,
                line=number,
                severity="blocker",
                title="Unresolved merge conflict",
                body="A conflict marker was committed. Choose the right version and remove the markers.",
            )
        inside = bool(starts) or (inside and not ends)
