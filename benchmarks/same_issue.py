"""Score the matching of findings against labelled review comments. See docs/matching.md.

FILE is a JSON list of {"pull_request": URL, "comments": [{"tool", "text", "issues": [ID, ...]}]}. Two
comments by different tools on one pull request are the same issue when their `issues` overlap.
The last line printed is the score of the shipped settings.
"""

import argparse
import json
import random
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations
from pathlib import Path

from headway.rules.similarity import same_issue_pairs

Matcher = Callable[[Sequence[str]], Mapping[tuple[int, int], float]]

THRESHOLDS = [hundredths / 100 for hundredths in range(15, 46)]
F1_TOLERANCE = 0.01


@dataclass(frozen=True)
class Comment:
    tool: str
    text: str
    issues: frozenset[object]


@dataclass(frozen=True)
class PullRequest:
    repository: str
    comments: Sequence[Comment]


@dataclass(frozen=True)
class Tally:
    right: int = 0
    wrong: int = 0
    missed: int = 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.right + other.right, self.wrong + other.wrong, self.missed + other.missed)

    @property
    def f1(self) -> float:
        return 2 * self.right / (2 * self.right + self.wrong + self.missed or 1)

    def __str__(self) -> str:
        return json.dumps(
            {
                "precision": round(self.right / (self.right + self.wrong or 1), 4),
                "recall": round(self.right / (self.right + self.missed or 1), 4),
                "f1": round(self.f1, 4),
            }
        )


def load(path: Path) -> list[PullRequest]:
    return [
        PullRequest(
            repository_of(entry["pull_request"]),
            [Comment(each["tool"], each["text"], frozenset(each["issues"])) for each in entry["comments"]],
        )
        for entry in json.loads(path.read_text(encoding="utf-8"))
    ]


def repository_of(url: str) -> str:
    """A copy such as `sentry-greptile` holds its original's code, so the two are left out together."""
    return url.partition("/pull/")[0].rpartition("/")[2].partition("-")[0]


def score(pull_requests: Iterable[PullRequest], match: Matcher = same_issue_pairs) -> Tally:
    right = wrong = missed = 0
    for pull_request in pull_requests:
        matched = match([comment.text for comment in pull_request.comments])
        for (i, first), (j, second) in combinations(enumerate(pull_request.comments), 2):
            if first.tool != second.tool:
                same, found = bool(first.issues & second.issues), (i, j) in matched
                right += same and found
                wrong += found and not same
                missed += same and not found
    return Tally(right, wrong, missed)


def in_pairs(pull_requests: Iterable[PullRequest]) -> list[PullRequest]:
    return [
        replace(pull_request, comments=pair)
        for pull_request in pull_requests
        for pair in combinations(pull_request.comments, 2)
    ]


def in_fives(pull_requests: Iterable[PullRequest]) -> list[PullRequest]:
    """Samples of five, so many that each pull request keeps about its share of the pairs."""
    sampler = random.Random(0)
    return [
        replace(pull_request, comments=sampler.sample(pull_request.comments, 5))
        for pull_request in pull_requests
        if len(pull_request.comments) >= 5
        for _ in range(len(pull_request.comments) * (len(pull_request.comments) - 1) // 4)
    ]


def tune(pull_requests: list[PullRequest]) -> float:
    """The strictest threshold with nearly the best F1, because a wrong match costs more than a miss."""
    f1 = {each: score(pull_requests, partial(same_issue_pairs, threshold=each)).f1 for each in THRESHOLDS}
    return max(each for each in THRESHOLDS if f1[each] >= max(f1.values()) - F1_TOLERANCE)


def cross_validate(pull_requests: list[PullRequest]) -> None:
    whole = fives = pairs = Tally()
    for repository in sorted({each.repository for each in pull_requests}):
        threshold = tune([each for each in pull_requests if each.repository != repository])
        match = partial(same_issue_pairs, threshold=threshold)
        left_out = [each for each in pull_requests if each.repository == repository]
        tally = score(left_out, match)
        print(f"{repository} left out, threshold {threshold}: {tally}")
        whole += tally
        fives += score(in_fives(left_out), match)
        pairs += score(in_pairs(left_out), match)
    print(f"cross-validated, two texts alone: {pairs}")
    print(f"cross-validated, five texts: {fives}")
    print(f"cross-validated, whole pull requests: {whole}")
    print(f"threshold tuned on every repository: {tune(pull_requests)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument(
        "--cross-validate",
        action="store_true",
        help="also tune with one repository left out at a time, and score sets of two and five texts",
    )
    arguments = parser.parse_args()
    pull_requests = load(arguments.file)
    if arguments.cross_validate:
        if len({each.repository for each in pull_requests}) < 2:
            parser.error("cross-validation needs pull requests from at least two repositories")
        cross_validate(pull_requests)
        print(f"shipped, two texts alone: {score(in_pairs(pull_requests))}")
        print(f"shipped, five texts: {score(in_fives(pull_requests))}")
    print(score(pull_requests))


if __name__ == "__main__":
    main()
