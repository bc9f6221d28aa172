"""A subscription's own wording of a story: Jinja, with no loops, calls or arithmetic.

Jinja's sandbox keeps a template from Python's objects, but not from using all the memory or time of
the one process that serves everybody. Without those three, its output is bounded by its length.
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
_MAX_FIELD = 5_000
_environment = SandboxedEnvironment()


def check_template(text: str) -> None:
    try:
        for node in _environment.parse(text).find_all(nodes.Node):
            _check_node(node)
        fill_template(text, dict.fromkeys(FIELDS, "A sample."))
    except (jinja2.TemplateError, TypeError, AssertionError, RecursionError) as error:
        raise ValueError(f"cannot be read ({error}); write it as in {{{{ title }}}}") from None


def fill_template(text: str, fields: Mapping[str, str]) -> str:
    return _compiled(text).render({name: it[:_MAX_FIELD] for name, it in fields.items()})


def _check_node(node: nodes.Node) -> None:
    if isinstance(node, nodes.Name):
        if node.name not in FIELDS:
            raise ValueError(f"has no field {node.name!r:.60}; choose from {', '.join(FIELDS)}")
    elif not (node.name in _FILTERS if isinstance(node, nodes.Filter) else _is_plain(node)):
        raise ValueError(f"may have only fields, conditions and the filters {', '.join(_FILTERS)}")


def _is_plain(node: nodes.Node) -> bool:
    return isinstance(node, _PLAIN_NODES)


@functools.lru_cache(1_000)
def _compiled(text: str) -> jinja2.Template:
    return _environment.from_string(text)
