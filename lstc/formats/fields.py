"""Apply a Layout to the fields of an archive's record, before it is admitted."""

import ast
import contextlib
import json
import re
import warnings
from collections.abc import Mapping
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from lstc.data.field_names import field_keys, field_named, plain_name, term_named
from lstc.errors import AmbiguousLabelsError, StoryError
from lstc.formats.dates import in_zone
from lstc.formats.intake import as_text
from lstc.formats.layout import Layout

LABELS = "source_topics"
ONE_LABEL = "none"

# No label has one of these in it, whereas "arts, culture and entertainment" is one label.
_BETWEEN_LABELS = re.compile(r"[|;\n]")


def chosen_names(layout: Layout) -> dict[str, str]:
    """For each of the story's fields that the user has placed, the name that they gave."""
    return {LABELS if field == "topics" else field: name for field, name in layout.columns.items()}


def field_of(name: str, layout: Layout) -> str | None:
    """A field that the user has placed answers to none of its usual names."""
    chosen = chosen_names(layout)
    for field, given in chosen.items():
        if given and plain_name(given) == plain_name(name):
            return field
    return None if (usual := field_named(name)) in chosen else usual


def renamed(record: dict[str, Any], layout: Layout) -> dict[str, Any]:
    """An object with the keys that the user named under the story's names for them."""
    if not (chosen := chosen_names(layout)):
        return record
    fields: dict[str, Any] = {}
    displaced: dict[str, Any] = {}
    for key, value in record.items():
        if (field := field_of(key, layout)) in chosen:
            fields[field] = as_text(key, value)
        else:
            (displaced if (term_named(key) or field_named(key)) in chosen else fields)[key] = value
    # A misspelt key would otherwise pass unseen. A kill has no need of text.
    if str(fields.get(field_keys(fields).get("status", "")) or "usable").lower() == "usable":
        for field in ("id", "title", "body"):
            if chosen.get(field) and field not in fields:
                raise StoryError(f"the record has no key {chosen[field]!r}; check --column")
    if displaced and isinstance(meta := fields.get("meta") or {}, dict):
        fields["meta"] = meta | displaced
    return fields


def interpreted(record: Mapping[str, Any], layout: Layout) -> dict[str, Any]:
    """With a text of labels as a list, and the embargo in a time zone."""
    keys, changed = field_keys(record), dict(record)
    if (key := keys.get(LABELS)) and isinstance(record[key], str):
        changed[key] = labels_in(record[key], layout.label_separator)
    if (key := keys.get("embargo")) and isinstance(record[key], str):
        changed[key] = _in_zone(record[key], layout.time_zone)
    return changed


def labels_in(cell: str, separator: str | None) -> list[Any]:
    if separator == ONE_LABEL:
        return [cell]
    if (listed := _list_in(cell.strip())) is not None:
        return listed
    if separator:
        return cell.split(separator)
    labels = _BETWEEN_LABELS.split(cell)
    if len(labels) == 1 and "," in cell.strip(", "):
        raise AmbiguousLabelsError(
            f"{cell!r:.80} may be one label or several; "
            f"say which with --label-separator , or --label-separator {ONE_LABEL}"
        )
    return [label.strip(", ") for label in labels]


def _list_in(cell: str) -> list[Any] | None:
    """Data frames save a list as JSON, as Python's ['a', 'b'] or as NumPy's ['a' 'b']."""
    if not (cell.startswith("[") and cell.endswith("]")):
        return None
    with contextlib.suppress(ValueError, RecursionError):
        return list(json.loads(cell))
    with (
        contextlib.suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError),
        warnings.catch_warnings(action="ignore"),
    ):
        return list(ast.literal_eval(re.sub(r"""(?<=['"])\s+(?=['"])""", ",", cell)))
    return [label.strip() for label in cell[1:-1].split(",")] if "," in cell else None


def _in_zone(embargo: str, zone: str | None) -> str:
    try:
        moment = datetime.fromisoformat(embargo.strip())
    except ValueError:
        return embargo  # Admission says what is wrong with it.
    if moment.tzinfo:
        return embargo
    if zone is None:
        raise StoryError(
            f"the embargo {embargo!r} has no time zone; "
            "add one, as in 2030-01-31T09:00:00Z, or give --time-zone"
        )
    return in_zone(moment, ZoneInfo(zone)).isoformat()
