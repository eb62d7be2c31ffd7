"""Pull requests, their files, reviews and review comments."""

from urllib.parse import quote

from headway_simulator.git.diff import FileDiff
from headway_simulator.model.nodes import Json
from headway_simulator.model.pulls import PullRequest, Review, ReviewComment
from headway_simulator.model.repositories import Repository
from headway_simulator.shapes.accounts import user_json
from headway_simulator.shapes.issues import issue_basics_json, post_json, reaction_counts_json
from headway_simulator.shapes.repositories import repository_json


def pull_summary_json(pull: PullRequest) -> Json:
    links = {
        "self": pull.url,
        "html": pull.html_url,
        "issue": pull.issue_url,
        "comments": f"{pull.issue_url}/comments",
        "commits": f"{pull.url}/commits",
        "review_comments": f"{pull.url}/comments",
        "review_comment": f"{pull.repository.url}/pulls/comments{{/number}}",
        "statuses": f"{pull.repository.url}/statuses/{pull.head_sha}",
    }
    return {
        **issue_basics_json(pull),
        "url": pull.url,
        "diff_url": f"{pull.html_url}.diff",
        "patch_url": f"{pull.html_url}.patch",
        **{f"{name}_url": url for name, url in links.items() if name != "self"},
        "_links": _links(**links),
        "draft": pull.draft,
        "head": _branch_json(pull.head_repository, pull.head_branch, pull.head_sha),
        "base": _branch_json(pull.repository, pull.base_branch, pull.base_sha),
        "merged_at": pull.merged_at,
        "merge_commit_sha": pull.merge_commit_sha,
        "auto_merge": None,
        "requested_reviewers": [],
        "requested_teams": [],
    }


def pull_json(pull: PullRequest) -> Json:
    """With mergeability unknown, as it is in a webhook."""
    files = pull.diff().files.values()
    return {
        **pull_summary_json(pull),
        "merged": pull.merged_at is not None,
        "merged_by": user_json(pull.merged_by) if pull.merged_by else None,
        "mergeable": None,
        "mergeable_state": "unknown",
        "maintainer_can_modify": False,
        "comments": len(pull.comments),
        "review_comments": len(pull.review_comments),
        "commits": len(pull.commits),
        "additions": sum(file.additions for file in files),
        "deletions": sum(file.deletions for file in files),
        "changed_files": len(files),
    }


def file_json(pull: PullRequest, file: FileDiff) -> Json:
    path = quote(file.path, safe="")
    additions, deletions = (0, 0) if file.too_large else (file.additions, file.deletions)
    return {
        "sha": file.blob,
        "filename": file.path,
        **({"previous_filename": file.previous_path} if file.previous_path else {}),
        "status": file.status,
        "additions": additions,
        "deletions": deletions,
        "changes": additions + deletions,
        "blob_url": f"{pull.repository.html_url}/blob/{pull.head_sha}/{path}",
        "raw_url": f"{pull.repository.html_url}/raw/{pull.head_sha}/{path}",
        "contents_url": f"{pull.repository.url}/contents/{path}?ref={pull.head_sha}",
        **({"patch": file.patch} if file.hunks and not file.too_large else {}),
    }


def review_json(review: Review) -> Json:
    return {
        **post_json(review),
        "state": review.state,
        "commit_id": review.commit,
        "html_url": review.html_url,
        "pull_request_url": review.pull.url,
        "_links": _links(html=review.html_url, pull_request=review.pull.url),
        **({"submitted_at": review.submitted_at} if review.submitted_at else {}),
    }


def review_comment_json(comment: ReviewComment) -> Json:
    thread = comment.thread
    original, current, first = thread.original, thread.current, thread.comments[0]
    url = f"{comment.repository.url}/pulls/comments/{comment.id}"
    return {
        **post_json(comment),
        "url": url,
        "html_url": comment.html_url,
        "pull_request_url": thread.pull.url,
        "_links": _links(self=url, html=comment.html_url, pull_request=thread.pull.url),
        "pull_request_review_id": comment.review.id,
        **({} if comment is first else {"in_reply_to_id": first.id}),
        "path": original.path,
        "diff_hunk": thread.diff_hunk,
        "subject_type": "file" if original.line is None else "line",
        "commit_id": thread.commit,
        "original_commit_id": thread.original_commit,
        "side": original.side,
        "start_side": original.start_side,
        # GitHub puts a comment about a whole file on line 1.
        "line": (current.line or 1) if current else None,
        "original_line": original.line or 1,
        "start_line": current.start_line if current else None,
        "original_start_line": original.start_line,
        "position": current.position if current else None,
        "original_position": original.position,
        "created_at": comment.created_at,
        "updated_at": comment.updated_at,
        "reactions": reaction_counts_json(url, comment.reactions),
    }


def _branch_json(repository: Repository, branch: str, sha: str) -> Json:
    return {
        "label": f"{repository.owner.login}:{branch}",
        "ref": branch,
        "sha": sha,
        "user": user_json(repository.owner),
        "repo": repository_json(repository),
    }


def _links(**urls: str) -> Json:
    return {name: {"href": url} for name, url in urls.items()}
