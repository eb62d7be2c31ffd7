"""What a benchmark reports, and the table that shows it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import median

from rich import box
from rich.console import Console
from rich.table import Column, Table

SECONDS = "{:.2f} s"
COUNT = "{:,.0f}"
RATIO = "{:.2f}"


class Unsound(Exception):
    """The service did not do the work that was to be measured, so a figure would mislead."""


@dataclass(frozen=True)
class Figure:
    key: str  # its name in the JSON
    label: str
    value: float
    form: str  # a template for `str.format`
    at_most: float | None = None
    at_least: float | None = None

    def target_and_verdict(self) -> tuple[str, str]:
        if self.at_most is not None:
            return f"at most {self.form.format(self.at_most)}", _verdict(self.value <= self.at_most)
        if self.at_least is not None:
            return f"at least {self.form.format(self.at_least)}", _verdict(self.value >= self.at_least)
        return "", ""


def median_and_worst(key: str, label: str, seconds: Sequence[float], at_most: float | None = None) -> list[Figure]:
    """The target is for the median."""
    return [
        Figure(key, label, median(seconds), SECONDS, at_most),
        Figure(f"{key}_worst", f"  worst of {len(seconds)}", max(seconds), SECONDS),
    ]


def print_table(figures: Iterable[Figure]) -> None:
    table = Table("Figure", Column("Measured", justify="right"), "Target", "Met", box=box.MARKDOWN)
    for figure in figures:
        table.add_row(figure.label, figure.form.format(figure.value), *figure.target_and_verdict())
    Console(width=120).print(table)


def _verdict(is_met: bool) -> str:
    return "[green]yes" if is_met else "[red]NO"
