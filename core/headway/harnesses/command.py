"""Runs any program as a reviewer: the prompt on standard input, JSON or SARIF on standard output."""

import threading
from pathlib import Path
from tempfile import mkdtemp

from pydantic import ValidationError
from pydantic_core import from_json

from headway import process
from headway.config.reviewers import CommandReviewer
from headway.harnesses import sandbox
from headway.harnesses.checkout import prepare_checkout
from headway.harnesses.sarif import read_sarif
from headway.model.review import ReviewFailed
from headway.review.answer import Answer, Result
from headway.review.assignment import Assignment, Prompt

_ADVICE = "Headway's operator should check the reviewer's `argv` and its output."


class CommandHarness:
    reads_prompt = True

    def __init__(self, reviewer: CommandReviewer, assignment: Assignment) -> None:
        self._reviewer = reviewer
        self._assignment = assignment
        self._checkout: Path | None = None
        self._lock = threading.Lock()

    def review(self, prompt: Prompt) -> Result:
        reviewer = self._reviewer
        if (program := sandbox.find_program(reviewer.argv[0])) is None:
            raise ReviewFailed(f"The program `{Path(reviewer.argv[0]).name}` was not found. {_ADVICE}")
        with self._lock:
            checkout = self._checkout = self._checkout or prepare_checkout(self._assignment)
        argv = [program, *reviewer.argv[1:]]
        if reviewer.sandbox == "none":
            root = str(checkout)
            env = {**process.inherited("PATH"), "HOME": mkdtemp(dir=self._assignment.scratch)}
        else:
            root = sandbox.CHECKOUT
            env = {"PATH": f"{Path(program).parent}:{sandbox.SYSTEM_PATH}", "HOME": sandbox.HOME}
            argv = sandbox.confined(
                argv,
                checkout=checkout,
                mounts=reviewer.mounts,
                hidden=self._assignment.hidden,
                network=reviewer.network,
            )
        env |= {
            "LANG": "C.UTF-8",
            # Without this, `python -m tool` would import a pull request's `tool.py`.
            "PYTHONSAFEPATH": "1" if "-m" in reviewer.argv or "-c" in reviewer.argv else "",
            **(process.network_variables() if reviewer.network or reviewer.sandbox == "none" else {}),
            **process.inherited(*reviewer.pass_env),
            **reviewer.env,
        }
        try:
            finished = process.run(
                argv, env=env, cwd=checkout, stdin=str(prompt).encode(), leash=self._assignment.leash
            )
        except process.TooMuchOutput:
            raise ReviewFailed(f"The reviewer printed over {process.MAX_OUTPUT >> 20} MB. {_ADVICE}") from None
        except OSError as error:
            raise ReviewFailed(f"The reviewer could not be started: {error.strerror}. {_ADVICE}") from None
        return self._read(finished, root)

    def _read(self, finished: process.Finished, root: str) -> Result:
        output = finished.stdout.decode("utf-8-sig", errors="replace")
        try:
            document = from_json(output)
            if isinstance(document, dict) and "runs" in document:
                return read_sarif(document, self._assignment.diff, root, exit_status=finished.status)
            answer = Answer.model_validate(document)
        except ValidationError as error:
            detail = error.errors()[0]
            where = ".".join(map(str, detail["loc"])) or "the top level"
            raise _failure(finished, f"printed JSON that is no review (`{where}`: {detail['msg']})") from None
        except ValueError:
            raise _failure(
                finished, "printed neither JSON nor SARIF" if output.strip() else "printed nothing"
            ) from None
        # Linters exit with 1 for "found something". With no findings it can only mean trouble.
        if finished.status and (finished.status != 1 or not answer.findings):
            raise _failure(finished, "may not have finished")
        for finding in answer.findings:
            finding.path = finding.path and finding.path.removeprefix(f"{root}/")
        return Result(answer)


def _failure(finished: process.Finished, what: str) -> ReviewFailed:
    said = f"\n\nIts last words:\n\n````\n{finished.stderr}\n````" if finished.stderr else ""
    return ReviewFailed(f"The reviewer exited with status {finished.status} and {what}. {_ADVICE}{said}")
