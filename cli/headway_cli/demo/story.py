"""`headway demo --story`: the whole loop, from a finding to the merge, through the real commands."""

import re
import shlex
import subprocess
import sys
from dataclasses import dataclass
from typing import Any

from rich.console import Console
from rich.padding import Padding
from rich.syntax import Syntax
from rich.text import Text

from headway.process import inherited
from headway_cli.demo.person import git
from headway_cli.demo.show import check_line, show_comment
from headway_cli.demo.source import Source, commit_scripted_fix
from headway_cli.demo.stage import Stage
from headway_cli.failure import Failure

CONFIG = "defaults:\n  reviewers: [static]\n  no_ci: true\n"
_PATIENCE = 60
_COMMIT = re.compile(r"\b([0-9a-f]{7})[0-9a-f]{33}\b")


@dataclass
class _Teller:
    stage: Stage
    console: Console
    root: str
    chapters: int = 0

    def chapter(self, title: str, words: str) -> None:
        self.chapters += 1
        self.console.print()
        self.console.rule(Text(f"{self.chapters}. {title}", style="bold"), align="left", style="dim")
        self.console.print(f"{words}\n")

    def run(self, who: str, token: str, command: str, *, expect: int = 0, lines: int | None = None) -> str:
        """Shows the first `lines` of what it prints, and returns all of it."""
        env = {**inherited("PATH", "PYTHONPATH", "LANG"), "HEADWAY_URL": self.stage.service.url, "HEADWAY_TOKEN": token}
        argv = [sys.executable, "-P", "-m", "headway_cli", *shlex.split(command)]
        finished = subprocess.run(argv, env=env, capture_output=True, text=True, check=False)
        if finished.returncode != expect:
            raise Failure(
                f"`headway {command}` exited with {finished.returncode}: {finished.stderr or finished.stdout}"
            )
        self.stage.wait_until_quiet(_PATIENCE)
        if lines != 0:
            self.console.print(Text.assemble((f"{who} $ ", "dim"), (f"headway {command}", "bold cyan")))
            shown = "\n".join(finished.stdout.splitlines()[:lines])
            self.console.print(Padding(Text(_COMMIT.sub(r"\1", shown)), (0, 0, 1, 2), expand=False))
        return finished.stdout

    def take_message(self, token: str, lines: int | None) -> None:
        text = self.run("agent", token, "feedback wait --timeout 30", lines=lines)
        self.run("agent", token, re.findall(r"feedback ack \w+", text)[-1], lines=0)

    def show_checks(self, sha: str) -> None:
        runs = self.stage.maintainer.listing(f"{self.root}/commits/{sha}/check-runs", "check_runs")
        for run in sorted(runs, key=lambda run: run["name"], reverse=True):
            self.console.print(check_line(run))


def tell_story(stage: Stage, source: Source, console: Console, full_name: str, pull: dict[str, Any]) -> None:
    root, name = f"/repos/{full_name}", f"{full_name}#{pull['number']}"
    teller, admin = _Teller(stage, console, root), stage.service.admin_token
    console.print("The real service, on a simulated GitHub. The reviewer is `static`, so no model and no key is used.")

    teller.chapter(
        "A pull request", f"An agent opens {name}, {pull['title']!r}. There is no CI, so Headway is the gate."
    )
    agent = re.findall(
        r"HEADWAY_TOKEN=(\S+)", teller.run("admin", admin, f"worker add agent --repo {full_name}", lines=0)
    )[0]
    teller.show_checks(source.head)

    teller.chapter("The review", "The agent claims it by asking for a review.")
    teller.run("agent", agent, f"review trigger {name}")
    for comment in stage.maintainer.listing(f"{root}/pulls/{pull['number']}/comments"):
        show_comment(console, comment)
    teller.show_checks(source.head)

    teller.chapter("Feedback", "The findings reach their owner once, as text that is ready for its conversation.")
    teller.take_message(agent, None)

    teller.chapter("The fix (scripted)", "No agent runs here. The demo pushes a fix that it has prepared.")
    head = commit_scripted_fix(source)
    patch = git(source.folder, "show", "--format=", "--unified=0")
    changed = "\n".join(line for line in patch.split("\n") if re.match(r"[-+](?![-+])", line))
    console.print(Padding(Syntax(changed, "diff", theme="ansi_dark", background_color="default"), (0, 2), expand=False))
    git(source.folder, "push", "--quiet", stage.clone_url(full_name, stage.maintainer), f"HEAD:{pull['head']['ref']}")

    teller.chapter("The second review", "Headway rechecks each finding, and answers in its thread.")
    teller.run("agent", agent, "review trigger", lines=0)
    teller.run("agent", agent, "review wait")
    for comment in stage.maintainer.listing(f"{root}/pulls/{pull['number']}/comments"):
        if comment.get("in_reply_to_id"):
            console.print(Text.assemble((f"  {comment['path']}  ", "yellow"), comment["body"].partition("\n")[0]))
    console.print()
    teller.show_checks(head)

    teller.chapter("Ready", "The agent is told. Headway never merges by itself.")
    for _ in ("review_approved", "merge_ready"):
        teller.take_message(agent, 1)

    teller.chapter("The merge", "A person lands it, pinned to the head that was approved.")
    teller.run("admin", admin, f"pr land {name} --delete-branch")
    merged = stage.maintainer.call("GET", f"{root}/pulls/{pull['number']}")
    console.print(f"GitHub now says: state {merged['state']}, merged {str(merged['merged']).lower()}.")
    console.print("Next, `make run` sets Headway up on your own repository.")
