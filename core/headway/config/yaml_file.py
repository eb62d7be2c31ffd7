"""Reads a YAML file into a model, and words each mistake with its line."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, Generic, TypeVar, get_args

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

MAX_BYTES = 256 * 1024
MAX_DEPTH = 20
MAX_VALUES = 20_000  # with aliases written out

Location = Sequence[str | int]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)


SectionT = TypeVar("SectionT", bound=Section)


@dataclass(frozen=True)
class Mistake:
    line: int
    message: str


class ConfigError(Exception):
    def __init__(self, file: str, mistakes: Sequence[Mistake]) -> None:
        super().__init__("\n".join(f"{file}:{mistake.line}: {mistake.message}" for mistake in mistakes))
        self.file = file
        self.mistakes = mistakes


@dataclass(frozen=True)
class Parsed(Generic[SectionT]):
    value: SectionT
    root: yaml.Node | None

    def mistake(self, location: Location, message: str) -> Mistake:
        return Mistake(_locate(self.root, location)[0], message)


def parse(model: type[SectionT], content: bytes, file: str) -> Parsed[SectionT]:
    if len(content) > MAX_BYTES:
        raise ConfigError(file, [Mistake(1, f"the file is over the limit of {MAX_BYTES // 1024} KB")])
    try:
        loader = yaml.SafeLoader(content)
        root = loader.get_single_node()
        if mistakes := list(_structural_mistakes(root)):
            raise ConfigError(file, mistakes)
        data = loader.construct_document(root) if root else None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        tab = "; indent with spaces, not tabs" if "'\\t'" in str(error.problem) else ""
        raise ConfigError(file, [Mistake(line, f"this is not valid YAML: {error.problem}{tab}")]) from None
    except yaml.reader.ReaderError as error:
        line = content[: error.position].count(b"\n") + 1
        raise ConfigError(file, [Mistake(line, f"{error.reason}; save the file as UTF-8")]) from None
    except RecursionError:
        raise ConfigError(file, [Mistake(1, f"it is nested more than {MAX_DEPTH} deep")]) from None
    except ValueError as error:  # such as a date that does not exist
        raise ConfigError(file, [Mistake(1, f"this is not valid YAML: {error}")]) from None
    try:
        return Parsed(model.model_validate(_without_blanks(data) or {}), root)
    except ValidationError as error:
        raise ConfigError(file, [_explain(model, root, detail) for detail in error.errors()]) from None


def nearest(word: str, choices: Sequence[str]) -> str:
    """The end of a sentence about a word that is not among the choices."""
    close = get_close_matches(word.lower().replace("-", "_"), choices, n=1, cutoff=0.5)
    if close:
        return f"did you mean `{close[0]}`?"
    return "choose from " + ", ".join(f"`{choice}`" for choice in choices) if choices else "there are none"


def _without_blanks(data: Any) -> Any:
    """A key whose entries are all commented out means the same as no key."""
    if isinstance(data, dict):
        return {key: _without_blanks(value) for key, value in data.items() if value is not None}
    return data


def _structural_mistakes(root: yaml.Node | None) -> Iterator[Mistake]:
    """What PyYAML would let through: a key given twice, and aliases that loop or explode."""
    pending = [(root, 0)] if root else []
    for _ in range(MAX_VALUES):
        if not pending:
            return
        node, depth = pending.pop()
        if depth > MAX_DEPTH:
            yield Mistake(node.start_mark.line + 1, f"it is nested more than {MAX_DEPTH} deep")
            return
        if isinstance(node, yaml.SequenceNode):
            pending += [(item, depth + 1) for item in node.value]
        elif isinstance(node, yaml.MappingNode):
            first_lines: dict[str, int] = {}
            for key, value in node.value:
                line = key.start_mark.line + 1
                if not isinstance(key, yaml.ScalarNode):
                    yield Mistake(line, "a key must be a plain word")
                elif key.value in first_lines:
                    yield Mistake(line, f"`{key.value}` is given twice, first on line {first_lines[key.value]}")
                else:
                    first_lines[key.value] = line
                pending.append((value, depth + 1))
    yield Mistake(1, f"it holds more than {MAX_VALUES:,} values")


def _locate(root: yaml.Node | None, location: Location) -> tuple[int, str]:
    """The line and the dotted name of the deepest part of the location that the file has."""
    node, line, names = root, root.start_mark.line if root else 0, []
    for step in location:
        if isinstance(node, yaml.MappingNode):
            for key, value in node.value:
                if key.value == str(step):
                    node, line = value, key.start_mark.line
                    names.append(str(step))
                    break
        elif isinstance(node, yaml.SequenceNode) and isinstance(step, int) and step < len(node.value):
            node = node.value[step]
            line = node.start_mark.line
    return line + 1, ".".join(names)


def _explain(model: type[Section], root: yaml.Node | None, detail: ErrorDetails) -> Mistake:
    location = detail["loc"]
    line, name = _locate(root, location)
    subject = f"`{name}`" if name else "the file"
    match detail["type"]:
        case "extra_forbidden" | "invalid_key":
            key = str(location[-1])
            return Mistake(line, f"`{key}` is not a key; {nearest(key, _keys_at(model, location[:-1]))}")
        case "missing":
            return Mistake(line, f"{subject} needs `{location[-1]}`")
        case "union_tag_not_found":
            return Mistake(line, f"{subject} needs `harness`")
        case "union_tag_invalid":
            tag, tags = detail["ctx"]["tag"], detail["ctx"]["expected_tags"].replace("'", "").split(", ")
            return Mistake(_locate(root, [*location, "harness"])[0], f"`{tag}` is no harness; {nearest(tag, tags)}")
        case "model_type" | "dict_type" | "model_attributes_type":
            return Mistake(line, f"{subject} should hold lines of the form `key: value`")
        case "tuple_type":
            return Mistake(line, f"{subject} should be a list, such as `[one, two]`")
    problem = detail["msg"].removeprefix("Value error, ").removeprefix("Input ")
    return Mistake(line, f"{subject} {problem[:1].lower()}{problem[1:]}")


def _keys_at(model: type[Section], location: Location) -> list[str]:
    candidates = [model]
    for step in map(str, location):
        if len(candidates) > 1:  # in a tagged union, pydantic names the member by its tag
            tagged = [one for one in candidates if step in get_args(one.model_fields["harness"].annotation)]
            candidates = tagged or candidates
        elif step in candidates[0].model_fields:
            candidates = list(_sections_in(candidates[0].model_fields[step].annotation)) or candidates
    return list(candidates[0].model_fields)


def _sections_in(annotation: Any) -> Iterator[type[Section]]:
    if arguments := get_args(annotation):
        for argument in arguments:
            yield from _sections_in(argument)
    elif isinstance(annotation, type) and issubclass(annotation, Section):
        yield annotation
