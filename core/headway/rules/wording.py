"""A review comment reduced to what it says: weighted terms, and the names of the code it is about."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache

# A comment states its problem first, so reading only its start bounds the work and loses little.
_MAX_CHARACTERS = 8000
_MAX_WORDS = 150
_STEM_LENGTH = 6
_REVIEW_WORD_WEIGHT = 0.6

_FUNCTION_WORDS = """
    about above after again all already also although always an and another any are aren as at be because
    been before being below between both but by can cannot could did didn do does doesn doing don done due
    during each either else etc even ever every for from further had has have having here how however if in
    instead into is isn it its itself just like may might more most much must neither never no nor not now
    of off on once one only or other otherwise our out over per rather same shall should since so some still
    such than that the their them then there therefore these they this those though through thus to too
    under unless until up upon us very via was we were what when whenever where whereas whether which while
    who whose why will with within without won would yet you your
"""
# Words that any review comment might use, whatever it is about.
_REVIEW_WORDS = """
    actual add allow appear avoid behavior behaviour break broken bug call case cause change check class code
    consider contain correct current ensure error exist expect fail failure file fix function happen
    incorrect intend issue lead likely line logic make mean method miss need new occur pass possible possibly
    potential prevent problem proper raise result return risk run runtime seem set suggest throw unexpected
    use value variable wrong
"""
_SUFFIXES = ("ation", "ing", "ion", "ed", "ly", "ment", "ency", "ent", "ate", "er", "al")

_BOILERPLATE = re.compile(
    r"""
      <!--.*?(?:-->|\Z)
    | <details\b.*?(?:</details>|\Z)
    | ```.*?(?:```|\Z)                  # two bugs in one function quote the same code
    | !\[[^\]\n]{0,200}\]
    | https?://[^\s)]+
    | \blines?\ \d+(?:-\d+)?            # lines move between pushes
    | ^(?:                              # labels such as "**Major:**" or "[P1]"
        (?:[^\w\n]|_){0,12}
        (?:severity|blocker|critical|major|minor|high|medium|low|nit|nitpick|p\d|potential\ issue)
        [*_ ]{0,3}(?:[\]:|]|$)
      )+
    """,
    re.DOTALL | re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
# Chinese and Japanese put no spaces between words; overlapping pairs of characters stand in for them.
_UNSPACED_RUN = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff]+")
_WORD = re.compile(r"\w+")
_WORD_PART = re.compile(r"[A-Z]+s?(?![^\W\d_A-Z])|[A-Z]?[^\W\d_A-Z]+|\d+")
_QUOTED = re.compile(r"""`[^`\n]+`|(?<!\w)['"][\w.]+['"]""")
_DOTTED_WORD = re.compile(r"\w+(?:\.\w+)*\(?")
_LOOKS_LIKE_CODE = re.compile(r"[a-z][A-Z]|_|\w\w\.[A-Za-z]\w|\($")
# Written as code, but these say what goes wrong, not where.
_SYMPTOM = re.compile(r"\w*(?:error|exception)|none|null|nil|undefined|nan|true|false|\d*")


@dataclass(frozen=True)
class Wording:
    terms: dict[str, float]
    """A unit vector over everything that the comment says."""
    prose: dict[str, float]
    """A unit vector over what it says besides the names: what is wrong, but not where."""
    names: frozenset[str]
    """The words that are written as code."""
    words: frozenset[str]
    """Every word, spelt as in `names`, since another comment may give a name no backticks."""


def read_wording(comment: str) -> Wording:
    comment = comment[:_MAX_CHARACTERS]
    text = _BOILERPLATE.sub(" ", comment)
    if not _WORD.search(text):
        text = comment
    text = _UNSPACED_RUN.sub(lambda run: _character_pairs(run[0]), text)
    words = _WORD.findall(text)[:_MAX_WORDS]
    spellings = frozenset(map(_spelling, words))
    names = _names(text) & spellings
    return Wording(
        terms=_unit_vector(words),
        prose=_unit_vector([word for word in words if _spelling(word) not in names]),
        names=names,
        words=spellings,
    )


def _character_pairs(run: str) -> str:
    return "".join(f" {run[start : start + 2]} " for start in range(max(len(run) - 1, 1)))


def _spelling(word: str) -> str:
    return word.lower().replace("_", "")


def _names(text: str) -> frozenset[str]:
    code = _QUOTED.findall(text) + list(filter(_LOOKS_LIKE_CODE.search, _DOTTED_WORD.findall(text)))
    spellings = map(_spelling, _WORD.findall(" ".join(code)))
    return frozenset(word for word in spellings if not _SYMPTOM.fullmatch(word))


def _unit_vector(words: list[str]) -> dict[str, float]:
    mentions: defaultdict[str, list[float]] = defaultdict(list)
    for word in words:
        for term, weight in _terms(word[:80]):
            mentions[term].append(weight)
    vector = {term: max(weights) * (1 + math.log(len(weights))) for term, weights in mentions.items()}
    length = math.hypot(*vector.values())
    return {term: weight / length for term, weight in vector.items()}


@lru_cache(maxsize=4096)
def _terms(word: str) -> tuple[tuple[str, float], ...]:
    """`retryCount` gives itself, `retry` and `count`, so that it also meets "the count of retries"."""
    parts = [part.lower() for part in _WORD_PART.findall(word)]
    terms = [(f"`{_spelling(word)}`", 1.0)] if len(parts) > 1 else []
    for part in parts:
        if part not in _IGNORED and (len(part) > 1 or part.isdigit()):
            stem = _stem(part)
            weight = _REVIEW_WORD_WEIGHT if stem in _REVIEW_STEMS else 1.0
            # The parts share one word's weight, or a long name would outweigh all that is said about it.
            terms.append((stem[:_STEM_LENGTH], weight / math.sqrt(len(parts))))
    return tuple(terms)


def _stem(word: str) -> str:
    if len(word) > 4 and word.endswith(("ies", "ied")):
        word = word[:-3] + "y"
    elif len(word) > 2 and not word.endswith(("ss", "us", "is")):
        word = word.removesuffix("s")
    for suffix in _SUFFIXES:
        shortest_stem = 2 if suffix in ("ing", "ed") else 4
        if word.endswith(suffix) and len(word) - len(suffix) >= shortest_stem:
            word = word.removesuffix(suffix)
            break
    if len(word) > 5:
        word = word.removesuffix("at")  # "validated" meets "validation"
    if len(word) > 2:
        word = word.removesuffix("e")
    return word[:-1] if len(word) > 3 and word[-1] == word[-2] else word


_IGNORED = frozenset(_FUNCTION_WORDS.split())
_REVIEW_STEMS = frozenset(map(_stem, _REVIEW_WORDS.split()))
