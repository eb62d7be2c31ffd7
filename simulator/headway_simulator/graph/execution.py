"""Runs a GraphQL request. Objects are dictionaries, whose costly fields are functions of their arguments."""

import functools
from importlib.resources import files
from typing import Any

from graphql import (
    DocumentNode,
    GraphQLError,
    GraphQLResolveInfo,
    build_schema,
    execute_sync,
    parse,
    validate,
)
from werkzeug import Response

from headway_simulator.access import Caller
from headway_simulator.errors import Refusal
from headway_simulator.graph.limits import LimitExceeded, check_limits
from headway_simulator.graph.mutations import mutation_fields
from headway_simulator.graph.queries import query_fields
from headway_simulator.graph.viewer import Viewer
from headway_simulator.model.nodes import Json
from headway_simulator.replies import JsonResponse
from headway_simulator.world import World

SCHEMA = build_schema(files(__package__).joinpath("schema.graphql").read_text())
_ERROR_TYPES = {403: "FORBIDDEN", 404: "NOT_FOUND"}


def serve_graphql(world: World, caller: Caller, body: Any) -> Response:
    if caller.account is None or (caller.app and not caller.token):
        raise Refusal(401, "This endpoint requires you to be authenticated.")
    if not isinstance(body, dict) or not isinstance(body.get("query"), str):
        return JsonResponse({"errors": [{"message": "A query attribute must be specified and must be a string."}]})
    document = _prepare(body["query"])
    if not isinstance(document, DocumentNode):
        return JsonResponse({"errors": [error.formatted for error in document]})
    variables, operation = body.get("variables") or {}, body.get("operationName")
    try:
        check_limits(SCHEMA, document, operation, variables)
    except LimitExceeded as error:
        return JsonResponse({"errors": [{"type": error.type, "message": str(error)}]})
    viewer = Viewer(world, caller)
    result = execute_sync(
        SCHEMA,
        document,
        root_value={**query_fields(viewer), **mutation_fields(viewer)},
        variable_values=variables,
        operation_name=operation,
        field_resolver=_resolve,
    )
    errors = {"errors": [_error_json(error) for error in result.errors]} if result.errors else {}
    return JsonResponse({"data": result.data, **errors})


@functools.lru_cache(256)
def _prepare(query: str) -> DocumentNode | list[GraphQLError]:
    try:
        document = parse(query)
    except GraphQLError as error:
        return [error]
    return validate(SCHEMA, document) or document


def _resolve(source: Json, info: GraphQLResolveInfo[None], **arguments: Any) -> Any:
    value = source[info.field_name]
    return value(arguments) if callable(value) else value


def _error_json(error: GraphQLError) -> Json:
    cause = error.original_error
    if isinstance(cause, Refusal):
        return {"type": _ERROR_TYPES.get(cause.status, "UNPROCESSABLE"), **error.formatted}
    if cause is not None and error.path is not None:
        raise cause  # A fault of the simulator must not pass for one of GitHub's answers.
    return dict(error.formatted)
