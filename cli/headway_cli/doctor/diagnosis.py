"""What one check has found."""

from dataclasses import dataclass
from typing import Literal

Status = Literal["ok", "warning", "failed", "skipped"]


@dataclass(frozen=True)
class Diagnosis:
    status: Status
    detail: str
    remedy: str | None = None


def ok(detail: str) -> Diagnosis:
    return Diagnosis("ok", detail)


def warning(detail: str, remedy: str) -> Diagnosis:
    return Diagnosis("warning", detail, remedy)


def failed(detail: str, remedy: str) -> Diagnosis:
    return Diagnosis("failed", detail, remedy)


def skipped(detail: str) -> Diagnosis:
    return Diagnosis("skipped", detail)
