"""The reviewers that an operator can define, one class a harness."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, field_validator

from headway.config.yaml_file import Section
from headway.model.finding import Severity


def _as_text(value: Any) -> Any:
    """YAML reads the 5 of `[lint, --jobs, 5]` as a number."""
    return str(value) if type(value) is int else value


Word = Annotated[str, BeforeValidator(_as_text)]


class BaseReviewer(Section):
    fail_on: Severity = Severity.MAJOR
    """Findings this severe or worse are required."""
    deadline_minutes: float = Field(default=45, gt=0, le=24 * 60)
    part_size: int = Field(default=120_000, ge=2_000)
    """The most characters of diff in one prompt."""
    parallel_parts: int = Field(default=4, ge=1, le=32)


class BuiltinReviewer(BaseReviewer):
    harness: Literal["builtin"]
    model: str
    effort: Literal["minimal", "low", "medium", "high", "xhigh", "max"] | None = None
    base_url: str | None = None
    api_key_env: str | None = None
    """The variable that holds the key, if not the provider's usual one."""
    max_requests: int = Field(default=40, ge=1)
    """The most model requests for one part."""

    @field_validator("model")
    @classmethod
    def _names_its_provider(cls, model: str) -> str:
        provider, _, name = model.partition(":")
        if not provider or not name:
            raise ValueError("should be `PROVIDER:MODEL`, with a provider such as anthropic, openai or ollama")
        return model


class CommandReviewer(BaseReviewer):
    harness: Literal["command"]
    argv: tuple[Word, ...] = Field(min_length=1)
    sandbox: Literal["bubblewrap", "none"] = "bubblewrap"
    network: bool = False
    mounts: tuple[str, ...] = ()
    """More paths that the sandbox shows, read-only."""
    env: dict[str, Word] = Field(default_factory=dict)
    pass_env: tuple[str, ...] = ()
    """Variables of the service that the program gets too."""


class StaticReviewer(BaseReviewer):
    harness: Literal["static"]


Reviewer = Annotated[BuiltinReviewer | CommandReviewer | StaticReviewer, Field(discriminator="harness")]


def model_of(reviewer: Reviewer) -> str | None:
    return reviewer.model if isinstance(reviewer, BuiltinReviewer) else None
