"""A subscription's own wording of a story: Jinja, with no loops, calls or arithmetic.

Jinja's sandbox keeps a template from Python's objects, but not from using all the memory or time of
the one process that serves everybody. Without those three, its work is bounded by its length.
"""

import functools
from collections.abc import Mapping

import jinja2
from jinja2 import nodes
from jinja2.sandbox import SandboxedEnvironment

FIELDS = ("subscription", "id", "source", "event", "title", "passage", "body", "topics", "link")
_FILTERS = ("upper", "lower", "title", "trim", "truncate", "default")
_PLAIN_NODES = (
    *(nodes.Output, nodes.TemplateData, nodes.Const, nodes.If, nodes.CondExpr),
    *(nodes.Compare, nodes.Operand, nodes.And, nodes.Or, nodes.Not),
)
_MAX_FIELD, _MAX_FILLED, _MAX_NODES = 5_000, 10_000, 200
_FAULTS = (jinja2.TemplateError, TypeError, AttributeError, AssertionError, RecursionError)
_environment = SandboxedEnvironment()


def check_template(text: str) -> None:
    try:
        for count, node in enumerate(_environment.parse(text).find_all(nodes.Node)):
            _check_node(node)
            if count == _MAX_NODES:
                raise ValueError("has too many fields, filters and conditions; use fewer")
        _compiled(text).render(dict.fromkeys(FIELDS, "A sample."))
    except _FAULTS as error:
        raise ValueError(f"cannot be read ({error}); write it as in {{{{ title }}}}") from None


def fill_template(text: str, fields: Mapping[str, str]) -> str | None:
    """None if it fails on these fields, as a branch that the check did not take can."""
    try:
        filled = _compiled(text).render({name: it[:_MAX_FIELD] for name, it in fields.items()})
    except _FAULTS:
        return None
    return filled[:_MAX_FILLED]


def _check_node(node: nodes.Node) -> None:
    if isinstance(node, nodes.Name):
        if node.name not in FIELDS:
            raise ValueError(f"has no field {node.name!r:.60}; choose from {', '.join(FIELDS)}")
    elif not _is_plain(node):
        raise ValueError(f"may have only fields, conditions and the filters {', '.join(_FILTERS)}")


def _is_plain(node: nodes.Node) -> bool:
    if isinstance(node, nodes.Filter):
        return node.name in _FILTERS
    return isinstance(node, _PLAIN_NODES)


@functools.lru_cache(1_000)
def _compiled(text: str) -> jinja2.Template:
    return _environment.from_string(text)
