"""The review that a round posts."""

from collections.abc import Callable, Sequence

from headway.model.finding import Finding, worst_first
from headway.model.posts import InlineComment, ReviewPost
from headway.render.findings import finding_list, inline_body
from headway.render.markdown import MAX_BYTES, plural, size

MAX_INLINE = 30


def render_review(
    post: ReviewPost, findings: Sequence[Finding], repository_url: str, can_anchor: Callable[[Finding], bool]
) -> tuple[str, list[InlineComment]]:
    """The body and the inline comments. Whatever cannot go inline is in the body."""
    comments: list[InlineComment] = []
    required, optional = [], []
    for finding in sorted(findings, key=worst_first):
        anchor, span = finding.anchor, finding.inline
        if not finding.required:
            optional.append(finding)
        elif anchor and span and len(comments) < MAX_INLINE and can_anchor(finding):
            comments.append(InlineComment(anchor.path, anchor.side, span, inline_body(finding)))
        else:
            required.append(finding)
    body = post.headline
    if required:
        heading = "Also required" if comments else "Required"
        body += f"\n\n#### {heading}\n\n{finding_list(required, repository_url, MAX_BYTES - size(body) - 1_000)}"
    if optional:
        listed = finding_list(optional, repository_url, MAX_BYTES - size(body) - 200)
        body += f"\n\n<details><summary>{plural(len(optional), 'optional finding')}</summary>\n\n{listed}\n\n</details>"
    return body, comments
