"""Prints what arrived on the pull request."""

import re
from typing import Any

from rich.console import Console, Group, RenderableType
from rich.markdown import Markdown
from rich.panel import Panel
from rich.text import Text

_CONTROL = re.compile(r"[\0-\x08\x0b-\x1f\x7f-\x9f]")
_TAGS = re.compile(r"(?<!\\)</?(?:details|summary|sub)>")  # a terminal would drop what they hold


def show_arrivals(console: Console, arrivals: dict[str, Any]) -> None:
    for review in arrivals["reviews"]:
        console.print(_panel("Review", "blue", _markdown(review["body"])))
    for comment in arrivals["comments"]:
        show_comment(console, comment)
    for run in sorted(arrivals["check_runs"], key=lambda run: run["name"], reverse=True):
        title = f"{run['name']}: {run['conclusion'] or run['status']}"
        body = _markdown(f"**{run['output']['title']}**\n\n{run['output']['summary']}")
        console.print(_panel(title, "green" if run["conclusion"] == "success" else "red", body))
    console.print(f"Headway made {arrivals['api_calls']} requests to GitHub's API for this review.")


def show_comment(console: Console, comment: dict[str, Any]) -> None:
    last_lines = [line for line in comment["diff_hunk"].split("\n")[-3:] if not line.startswith("@@")]
    code = [
        Text(_CONTROL.sub("", line), style={"+": "green", "-": "red"}.get(line[:1], "dim"), no_wrap=True)
        for line in last_lines
    ]
    place = f"{comment['path']}:{comment.get('line')}"
    console.print(_panel(place, "yellow", Group(*code, Text(), _markdown(comment["body"]))))


def check_line(run: dict[str, Any]) -> Text:
    sign = {"success": ("✓", "green"), None: ("…", "yellow")}.get(run["conclusion"], ("✗", "red"))
    return Text.assemble("  ", sign, (f" {run['name']:<16}", "bold"), run["output"]["title"])


def _panel(title: str, colour: str, content: RenderableType) -> Panel:
    return Panel(content, title=Text(_CONTROL.sub("", title), style="bold"), title_align="left", border_style=colour)


def _markdown(text: str) -> Markdown:
    return Markdown(_TAGS.sub("", re.sub(r"\s*<!-- headway:\S+ -->\Z", "", text)))
