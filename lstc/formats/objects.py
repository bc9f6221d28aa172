"""The stories in a JSON value: itself, or those in the array that it wraps."""

from collections.abc import Iterator
from typing import Any

from lstc.data.field_names import plain_name
from lstc.data.limits import MAX_NESTING
from lstc.errors import StoryError
from lstc.formats import jsontext
from lstc.formats.fields import field_of, interpreted, renamed
from lstc.formats.layout import Layout
from lstc.formats.stream import InputStream, Placed
from lstc.formats.wire.documents import json_items

_WRAPPERS = {
    *("stories", "articles", "items", "data", "results", "records", "rows"),
    *("documents", "docs", "entries", "posts", "news", "response"),
}


def records(source: InputStream, layout: Layout) -> Placed:
    sliced = found = False
    for place, value in jsontext.records(source):
        sliced = sliced or isinstance(value, jsontext.Slice)
        for within, record in _unwrapped(value, layout):
            found = True
            numbered = within and not isinstance(value, jsontext.Slice)
            yield f"{place} ({within})" if numbered else place, record
    if sliced and not found:
        raise StoryError(f"{source.name}: no array holds stories; name the text with --column.")


def _unwrapped(value: object, layout: Layout) -> Iterator[tuple[str, object]]:
    if not isinstance(value, dict):
        yield "", value
    elif not _has_named_key(value, layout) and (items := json_items(value)) is not None:
        yield from (("", item) for item in items)
    elif arrays := _arrays(value, layout):
        if len(arrays) > 1:
            names = " and ".join(map(repr, arrays))
            yield "", StoryError(f"{names} may each hold the stories; save one array alone")
            return
        (array,) = arrays.values()
        for number, element in enumerate(array, start=1):
            yield from ((f"item {number}", it) for _, it in _unwrapped(element, layout))
    elif not isinstance(value, jsontext.Slice):  # That would be of the wrapper's other arrays.
        try:
            yield "", interpreted(renamed(value, layout), layout)
        except StoryError as error:
            yield "", error


def _has_named_key(record: dict[str, Any], layout: Layout) -> bool:
    """Then it is the user's own kind of record, however much it looks like ninjs."""
    if not layout.columns:
        return False
    return not set(map(plain_name, layout.columns.values())).isdisjoint(map(plain_name, record))


def _arrays(wrapper: dict[str, Any], layout: Layout, depth: int = 0) -> dict[str, list[Any]]:
    """Those that may hold its stories. A story's own arrays, of links or names, are not such."""
    if not layout.columns and isinstance(wrapper.get("body"), str):
        return {}  # The same answer, sooner.
    own = {field_of(key, layout) for key, value in wrapper.items() if isinstance(value, str)}
    if "body" in own or "event" in wrapper or depth > MAX_NESTING:
        return {}
    arrays: dict[str, list[Any]] = {}
    keys = [key for key in wrapper if plain_name(key) in _WRAPPERS]
    if not keys and not any(field_of(key, layout) in ("id", "title") for key in wrapper):
        keys = list(wrapper)
    for key in keys:
        if isinstance(value := wrapper[key], dict):
            inner = _arrays(value, layout, depth + 1)
            arrays |= {f"{key}.{name}": array for name, array in inner.items()}
        elif isinstance(value, list) and (
            any(_is_story(element, layout) for element in value)
            or (not value and "title" not in own and plain_name(key) in _WRAPPERS)
        ):
            arrays[key] = value
    return {key: array for key, array in arrays.items() if array} or dict([*arrays.items()][:1])


def _is_story(element: object, layout: Layout) -> bool:
    return isinstance(element, dict) and (
        any(field_of(key, layout) in ("title", "body", "status") for key in element)
        or json_items(element) is not None
    )
