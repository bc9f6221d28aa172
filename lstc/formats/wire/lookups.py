"""Look-ups in XML, in any namespace, and in JSON, where any value may be of any type."""

from collections.abc import Iterator
from typing import Any

from lstc.formats.markup import Element, line, tidy

_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"


def find_all(element: Element | None, *paths: str) -> Iterator[Element]:
    """Follow paths such as 'head/title' or './/hl1' in whichever namespace."""
    if element is not None:
        for path in paths:
            steps = (step if step in ("", ".") else f"{{*}}{step}" for step in path.split("/"))
            yield from element.iterfind("/".join(steps))


def find(element: Element | None, *paths: str) -> Element | None:
    return next(find_all(element, *paths), None)


def fields(element: Element | None, *paths: str) -> Iterator[str]:
    """The texts that the paths lead to, each on one line. 'doc-id@regsrc' is an attribute."""
    for path, _, key in (it.partition("@") for it in paths):
        for found in find_all(element, path or "."):
            if text := tidy(found.get(key, "")) if key else line(found):
                yield text


def field(element: Element | None, *paths: str) -> str:
    return next(fields(element, *paths), "")


def language_in(element: Element) -> str:
    """xml:lang is inherited."""
    tags = (tidy(it.get(_XML_LANG, "")) for it in (element, *element.iterancestors()))
    return next(filter(None, tags), "")


def text(value: object) -> str:
    return str(value) if isinstance(value, str | int | float) and value is not False else ""


def first(parent: dict[str, Any], *keys: str) -> str:
    """The first of these keys that has a value, on one line."""
    return next(filter(None, (tidy(text(parent.get(key))) for key in keys)), "")


def listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]
