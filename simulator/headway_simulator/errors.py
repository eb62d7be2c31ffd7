"""GitHub's ways of saying no."""

from collections.abc import Mapping, Sequence

from headway_simulator.model.nodes import Json


class Refusal(Exception):
    def __init__(
        self,
        status: int,
        message: str,
        errors: Sequence[str | Json] = (),
        headers: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(message)
        self.status = status
        self.message = message
        self.errors = list(errors)
        self.headers = dict(headers or {})

    @property
    def body(self) -> Json:
        return {
            "message": self.message,
            **({"errors": self.errors} if self.errors else {}),
            "documentation_url": "https://docs.github.com/rest",
            "status": str(self.status),
        }


def not_found(message: str = "Not Found") -> Refusal:
    return Refusal(404, message)


def invalid(resource: str, field: str, message: str | None = None, code: str = "invalid") -> Refusal:
    """The usual 422, whose `errors` are objects."""
    detail = {"code": "custom", "message": message} if message else {"code": code}
    return Refusal(422, "Validation Failed", [{"resource": resource, "field": field, **detail}])


def unprocessable(message: str) -> Refusal:
    """The 422 of the review routes, whose `errors` are strings."""
    return Refusal(422, "Unprocessable Entity", [message])
