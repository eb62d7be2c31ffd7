"""A JSON reply that remembers its document, so that the record need not parse it again."""

import json
from collections.abc import Mapping
from typing import Any

from werkzeug import Response


class JsonResponse(Response):
    def __init__(self, document: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> None:
        text = json.dumps(document, separators=(",", ":"))
        super().__init__(text, status, headers, content_type="application/json; charset=utf-8")
        self.document = document
