"""NewsML-G2."""

import base64
from collections.abc import Iterator

from lstc.data.story import WireRules
from lstc.formats.markup import (
    Element,
    any_text,
    attribute,
    content,
    field,
    find,
    find_all,
    language_in,
    line,
    name,
)
from lstc.formats.wire import nitf
from lstc.formats.wire.records import Item, WireItem, issuer, last_part, strictest, to_item, topic

ITEMS = ("newsItem", "packageItem", "conceptItem", "knowledgeItem", "planningItem", "catalogItem")
_NAMED_THINGS = {"person", "organisation", "geoarea", "poi", "object", "event"}


def items(item: Element) -> Iterator[Item]:
    about, management = find(item, "contentMeta"), find(item, "itemMeta")
    guid, inline = attribute(item, "guid"), find(item, "contentSet/inlineXML")
    title, body = _headline(about) or nitf.headline(inline), _body(item)
    status = find(management, "pubStatus")
    embargo = strictest([_embargo(item), nitf.embargo(inline), *map(_embargo, _packages(item))])
    yield to_item(
        WireItem(
            source=issuer(guid) or _code(find(management, "provider")) or "newsml-g2",
            id=guid,
            kind=_kind(item, body),
            title=title or ("" if body else field(management, "title")),
            body=body or ("" if title else field(about, "description")),
            topics=map(_topic, find_all(about, "subject")),
            version=attribute(item, "version"),
            implied_version="1",
            status=_code(status) or line(status),
            embargo=embargo,
            rules=WireRules(lifts_embargo=embargo is None or None),
            language=attribute(find(about, "language"), "tag") or language_in(item),
            published=field(management, "versionCreated"),
            meta={
                "byline": field(about, "by"),
                "slug": field(about, "slugline"),
                "urgency": field(about, "urgency"),
                "note": " ".join(filter(None, _notes(item))),
            },
        )
    )


def _code(element: Element | None) -> str:
    return attribute(element, "qcode", "uri", "literal")


def _kind(item: Element, body: str) -> str:
    if name(item) != "newsItem":
        return name(item).removesuffix("Item")
    # Providers choose their own alias for the scheme: ninat:text, icls:text.
    kind = last_part(_code(find(item, "itemMeta/itemClass"))).lower() or "text"
    return "text" if kind == "composite" and body else kind


def _headline(about: Element | None) -> str:
    def is_secondary(headline: Element) -> bool:
        return last_part(attribute(headline, "role")).lower() not in ("", "main", "headline")

    headlines = sorted(find_all(about, "headline"), key=is_secondary)
    return next(filter(None, map(line, headlines)), "")


def _body(item: Element) -> str:
    """The parts of a content set are renditions of one text, so the first will do."""
    texts = [
        *map(nitf.body, find_all(item, "contentSet/inlineXML")),
        *map(_inline_data, find_all(item, "contentSet/inlineData")),
    ]
    return next(filter(None, texts), "")


def _inline_data(data: Element) -> str:
    media_type = attribute(data, "contenttype") or "text/plain"
    if not (media_type.startswith("text/") or media_type.endswith("xml")):
        return ""
    if "base64" not in attribute(data, "encoding", "encodinguri").lower():
        return content(data)
    try:
        return any_text(base64.b64decode(data.text or "").decode())
    except ValueError:
        return ""


def _notes(item: Element) -> list[str]:
    return [line(it) for tag in ("edNote", "ednote") for it in find_all(item, f"itemMeta/{tag}")]


def _packages(item: Element) -> list[Element]:
    """Those in its message that hold it, however deep. One that names no items holds them all."""
    others = [it for it in find_all(item.getparent(), "packageItem") if it is not item]
    found = [item]
    for held in found:
        guid = attribute(held, "guid")
        for package in others:
            named = {attribute(it, "residref", "guidref") for it in find_all(package, ".//itemRef")}
            if package not in found and (guid in named or not any(named)):
                found.append(package)
    return found[1:]


def _embargo(item: Element) -> str | None:
    """An empty element is an embargo whose end an editor's note gives in words."""
    embargoed, notes = find(item, "itemMeta/embargoed"), _notes(item)
    if embargoed is None:
        return None
    # With the note blank too, both are the unfilled fields of a template.
    return line(embargoed) or (None if notes and not any(notes) else "")


def _topic(subject: Element) -> str:
    if last_part(attribute(subject, "type", "typeuri")).lower() in _NAMED_THINGS:
        return ""
    concepts = [subject, *find_all(subject, "sameAs")]
    return topic(map(_code, concepts), field(subject, "name"))
