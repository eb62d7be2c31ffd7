"""The settings of one repository: the keys of `.github/headway.yml`."""

from typing import Annotated

from pathspec import GitIgnoreSpec
from pydantic import AfterValidator, Field

from headway.config.yaml_file import Section

POLICY_FILES = (".github/headway.yml", ".github/headway.yaml")


def _valid_pattern(pattern: str) -> str:
    try:
        GitIgnoreSpec.from_lines([pattern])
    except ValueError:
        raise ValueError(f"has `{pattern}`, which is not a valid pattern") from None
    return pattern


Pattern = Annotated[str, Field(min_length=1), AfterValidator(_valid_pattern)]


class PathInstructions(Section):
    paths: tuple[Pattern, ...] = Field(min_length=1)
    """Patterns as in .gitignore."""
    instructions: str
    """What a reviewer should know when it reads those files."""


class Policy(Section):
    """Headway's settings for one repository."""

    reviewers: tuple[str, ...] = ()
    """The required reviewers, among those that the operator has defined."""
    auto_review: bool = False
    """Review each new head of a maintainer's pull request without being asked."""
    max_rounds: int = Field(default=5, ge=1, le=100)
    """How many automatic passes may run before a person has to ask again."""
    trusted_authors: tuple[str, ...] = ()
    """Logins whose pull requests are treated like a maintainer's."""
    include: tuple[Pattern, ...] = ()
    """If given, only matching files are reviewed. Patterns as in .gitignore."""
    exclude: tuple[Pattern, ...] = ()
    """Files to leave out. A pattern that starts with ! brings back a lock file or a generated file."""
    path_instructions: tuple[PathInstructions, ...] = ()
    """Instructions for parts of the repository."""
    guidelines: tuple[str, ...] = ("AGENTS.md", "CLAUDE.md", "REVIEW.md")
    """Names of the files, in any folder above a changed file, that reviewers are given."""
    no_ci: bool = False
    """The repository has no CI. It has no effect on reviews."""

    def trusts(self, login: str) -> bool:
        return login.casefold() in {name.casefold().removeprefix("@") for name in self.trusted_authors}
