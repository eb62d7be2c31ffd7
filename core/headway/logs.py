"""Structured logs, with secrets taken out."""

import logging
import sys
from collections.abc import Callable, Iterable
from typing import Any

import structlog

from headway.rules.secrets import redact


def configure_logs(level: str, secrets: Callable[[], Iterable[str]]) -> None:
    """Readable on a terminal, and JSON anywhere else."""

    def scrub(_logger: Any, _method: str, line: Any) -> str:
        return redact(line, secrets())

    renderer = structlog.dev.ConsoleRenderer(exception_formatter=structlog.dev.plain_traceback)
    structlog.configure(
        processors=[
            structlog.contextvars.merge_contextvars,
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso"),
            *(
                [renderer]
                if sys.stderr.isatty()
                else [structlog.processors.format_exc_info, structlog.processors.JSONRenderer()]
            ),
            scrub,
        ],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.PrintLoggerFactory(sys.stderr),
        cache_logger_on_first_use=True,
    )
    logging.basicConfig(level=logging.WARNING)
