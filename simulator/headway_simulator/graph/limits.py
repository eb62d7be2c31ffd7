"""GitHub's limits on paging, checked on the query alone, so that an empty result hides no mistake."""

from typing import Any

from graphql import (
    DocumentNode,
    FieldNode,
    FragmentDefinitionNode,
    FragmentSpreadNode,
    GraphQLSchema,
    InlineFragmentNode,
    SelectionNode,
    SelectionSetNode,
    get_named_type,
    get_operation_ast,
    value_from_ast_untyped,
)

from headway_simulator.model.nodes import Json

MAX_PAGE = 100
MAX_NODES = 500_000


class LimitExceeded(Exception):
    def __init__(self, error_type: str, message: str) -> None:
        super().__init__(message)
        self.type = error_type


def check_limits(schema: GraphQLSchema, document: DocumentNode, operation_name: str | None, given: Json) -> None:
    operation = get_operation_ast(document, operation_name)
    if operation is None:
        return
    fragments = {each.name.value: each for each in document.definitions if isinstance(each, FragmentDefinitionNode)}
    defaults = {
        definition.variable.name.value: value_from_ast_untyped(definition.default_value)
        for definition in operation.variable_definitions or ()
        if definition.default_value
    }
    variables = defaults | given

    def count_nodes(selections: SelectionSetNode, parent: Any) -> int:
        # What is left out costs no nodes, but its paging must still be right.
        costs = [(each, count_selection(each, parent)) for each in selections.selections]
        return sum(cost for each, cost in costs if _is_included(each, variables))

    def count_selection(selection: SelectionNode, parent: Any) -> int:
        if isinstance(selection, FragmentSpreadNode | InlineFragmentNode):
            fragment = selection if isinstance(selection, InlineFragmentNode) else fragments[selection.name.value]
            condition = fragment.type_condition
            return count_nodes(fragment.selection_set, schema.type_map[condition.name.value] if condition else parent)
        if not isinstance(selection, FieldNode) or not selection.selection_set:
            return 0
        field = schema.get_field(parent, selection.name.value)
        assert field, "the document was validated"
        child = get_named_type(field.type)
        below = count_nodes(selection.selection_set, child)
        return _page_size(selection, variables) * (1 + below) if child.name.endswith("Connection") else below

    nodes = count_nodes(operation.selection_set, schema.get_root_type(operation.operation))
    if nodes > MAX_NODES:
        message = f"This query requests up to {nodes:,} possible nodes which exceeds the limit of {MAX_NODES:,}."
        raise LimitExceeded("MAX_NODE_LIMIT_EXCEEDED", message)


def _is_included(selection: SelectionNode, variables: Json) -> bool:
    conditions = {
        directive.name.value: value_from_ast_untyped(argument.value, variables)
        for directive in selection.directives or ()
        for argument in directive.arguments or ()
    }
    return conditions.get("include") is not False and conditions.get("skip") is not True


def _page_size(field: FieldNode, variables: Json) -> int:
    bounds = [each.value for each in field.arguments or () if each.name.value in ("first", "last")]
    values = [value_from_ast_untyped(bound, variables) for bound in bounds]
    sizes = [value for value in values if isinstance(value, int)]
    name = field.name.value
    if len(sizes) != 1:
        message = f"You must provide either a `first` or a `last` value to paginate the `{name}` connection."
        raise LimitExceeded("MISSING_PAGINATION_BOUNDARIES", message)
    if not 1 <= sizes[0] <= MAX_PAGE:
        message = f"Requesting {sizes[0]} records of `{name}` is outside the limits, 1 to {MAX_PAGE}."
        raise LimitExceeded("EXCESSIVE_PAGINATION", message)
    return sizes[0]
