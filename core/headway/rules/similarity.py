"""Whether two review comments describe the same problem, judged from their words alone."""

import math
import re
from collections.abc import Sequence
from itertools import combinations

_WORD = re.compile(r"[A-Z]?[a-z]{3,}")


def same_issue_pairs(texts: Sequence[str]) -> dict[tuple[int, int], float]:
    """The pairs (i < j) among one pull request's findings that describe the same problem, with how
    alike they are (higher is closer)."""
    terms = [{word.lower() for word in _WORD.findall(text[:2000])} for text in texts]
    scores = {
        (i, j): len(terms[i] & terms[j]) / math.sqrt(len(terms[i]) * len(terms[j]) or 1)
        for i, j in combinations(range(len(texts)), 2)
    }
    return {pair: score for pair, score in scores.items() if score >= 0.35}
