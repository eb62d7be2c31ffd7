"""Whether review comments describe the same problem, judged from their words alone.

docs/matching.md has the method and its measured figures.
"""

import heapq
from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations

from headway.rules.wording import Wording, read_wording

THRESHOLD = 0.29  # one step stricter than `benchmarks/same_issue.py --cross-validate` picks

_PROSE_SHARE = 0.3
_NAMES_ONLY_WEIGHT = 0.25  # under the threshold: such a pair matches only through other comments
_OTHER_NAMES_PENALTY = 0.3
_SAME_SENTENCE = 0.75

Matrix = list[list[float]]


def same_issue_pairs(texts: Sequence[str], *, threshold: float = THRESHOLD) -> dict[tuple[int, int], float]:
    """The pairs (i < j) among one pull request's findings that describe the same problem, with how
    alike they are (higher is closer, 1 at most)."""
    likeness = _likeness_matrix([read_wording(text) for text in texts])
    return {
        (i, j): min(likeness[i][j], 1.0)
        for group in _groups(likeness, threshold)
        for i, j in combinations(sorted(group), 2)
        if likeness[i][j]  # a group does not overrule a pair that was ruled out
    }


def _likeness_matrix(comments: list[Wording]) -> Matrix:
    overall = _cosines([comment.terms for comment in comments])
    prose = _cosines([comment.prose for comment in comments])
    likeness = [[0.0] * len(comments) for _ in comments]
    for i, j in combinations(range(len(comments)), 2):
        if overall[j][i]:
            likeness[i][j] = likeness[j][i] = _likeness(comments[i], comments[j], overall[j][i], prose[j][i])
    return likeness


def _likeness(first: Wording, second: Wording, overall: float, prose: float) -> float:
    # Naming more than the other comment is only detail; it is a conflict when both do.
    conflict = min(_share_of_names_missing(first, second), _share_of_names_missing(second, first))
    if conflict and prose > _SAME_SENTENCE:
        return 0.0  # the same complaint about other code
    if first.prose and second.prose:
        if not prose:
            return overall * _NAMES_ONLY_WEIGHT  # the same code, with another complaint
        overall -= _PROSE_SHARE * max(overall - prose, 0.0)
    return overall * (1 - _OTHER_NAMES_PENALTY * conflict)


def _share_of_names_missing(comment: Wording, other: Wording) -> float:
    return len(comment.names - other.words) / len(comment.names) if comment.names else 0.0


def _cosines(vectors: list[dict[str, float]]) -> Matrix:
    """Row j holds vector j's cosine with each earlier vector."""
    users: defaultdict[str, list[tuple[int, float]]] = defaultdict(list)
    rows = []
    for j, vector in enumerate(vectors):
        row = [0.0] * j
        for term, weight in vector.items():
            for i, earlier_weight in users[term]:
                row[i] += weight * earlier_weight
            users[term].append((j, weight))
        rows.append(row)
    return rows


def _groups(likeness: Matrix, threshold: float) -> list[list[int]]:
    """Average-link clustering: one vague comment cannot chain two problems together."""
    groups = {i: [i] for i in range(len(likeness))}
    totals = [row.copy() for row in likeness]
    queue = [(-totals[i][j], i, j) for i, j in combinations(groups, 2) if totals[i][j] >= threshold]
    heapq.heapify(queue)

    def average(i: int, j: int) -> float:
        return totals[i][j] / (len(groups[i]) * len(groups[j]))

    while queue and len(groups) > 1:
        negated, kept, absorbed = heapq.heappop(queue)
        if kept not in groups or absorbed not in groups or average(kept, absorbed) != -negated:
            continue  # queued before one of the two took part in a merge
        groups[kept] += groups.pop(absorbed)
        for other in groups.keys() - {kept}:
            totals[kept][other] = totals[other][kept] = totals[kept][other] + totals[absorbed][other]
            if (merged := average(kept, other)) >= threshold:
                heapq.heappush(queue, (-merged, kept, other))
    return list(groups.values())
