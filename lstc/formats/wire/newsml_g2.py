"""NewsML-G2."""

from collections.abc import Iterator

from lstc.data.story import WireRules
from lstc.formats.markup import Element, any_text, content, from_base64, line, name, title_text
from lstc.formats.wire import nitf
from lstc.formats.wire.lookups import field, fields, find, find_all, language_in
from lstc.formats.wire.records import Read, WireItem, issuer, kind_of, last_part, strictest, topic

ITEMS = ("newsItem", "packageItem", "conceptItem", "knowledgeItem", "planningItem", "catalogItem")
_OWNERS = ("Notice", "Holder", "Holder@literal")
_NAMED_THINGS = {"person", "organisation", "geoarea", "poi", "object", "event"}


def items(item: Element) -> Iterator[Read]:
    about, management = find(item, "contentMeta"), find(item, "itemMeta")
    guid, inline = field(item, "@guid"), find(item, "contentSet/inlineXML")
    embargo = strictest([_embargo(item), nitf.embargo(inline), *map(_embargo, _packages(item))])
    status = _code(find(management, "pubStatus")) or field(management, "pubStatus")
    for restricted in item.findall("*/*[@pubconstraint]") if name(item) == "newsItem" else ():
        restricted.clear()
    title, body = _headline(about) or nitf.headline(inline), _body(item)
    # Providers choose their own alias for the scheme: ninat:text, icls:text.
    kind = kind_of(last_part(_code(find(management, "itemClass"))).lower(), body)
    yield WireItem(
        source=issuer(guid) or _code(find(management, "provider")) or "newsml-g2",
        id=guid,
        kind=kind if name(item) == "newsItem" else name(item).removesuffix("Item"),
        title=title or ("" if body else field(management, "title")),
        body=body,
        summary=field(about, "description"),
        topics=map(_topic, find_all(about, "subject")),
        version=field(item, "@version"),
        implied_version="1",
        status=status,
        embargo=embargo,
        rules=WireRules(lifts_embargo=embargo is None or None),
        language=field(about, "language@tag") or language_in(item),
        published=field(management, "versionCreated"),
        notes=_notes(item),
        copyright=field(item, *(f"rightsInfo/copyright{it}" for it in _OWNERS)),
        usage_terms=fields(item, "rightsInfo/usageTerms", "rightsInfo/link@href"),
        meta={
            "byline": field(about, "by"),
            "slug": field(about, "slugline"),
            "urgency": field(about, "urgency"),
        },
    )


def _code(element: Element | None) -> str:
    return field(element, "@qcode", "@uri", "@literal")


def _headline(about: Element | None) -> str:
    def is_secondary(headline: Element) -> bool:
        return last_part(field(headline, "@role")).lower() not in ("", "main", "headline")

    headlines = sorted(find_all(about, "headline"), key=is_secondary)
    return title_text(next(filter(None, map(line, headlines)), ""))


def _body(item: Element) -> str:
    """The parts of a content set are renditions of one text, so the first will do."""
    texts = [
        *map(nitf.body, find_all(item, "contentSet/inlineXML")),
        *map(_inline_data, find_all(item, "contentSet/inlineData")),
    ]
    return next(filter(None, texts), "")


def _inline_data(data: Element) -> str:
    media_type = field(data, "@contenttype") or "text/plain"
    if not (media_type.startswith("text/") or media_type.endswith("xml")):
        return ""
    is_encoded = "base64" in field(data, "@encoding", "@encodinguri").lower()
    return any_text(from_base64(data.text)) if is_encoded else content(data)


def _notes(item: Element) -> list[str]:
    return [line(it) for it in find_all(item, "itemMeta/edNote", "itemMeta/ednote")]


def _packages(item: Element) -> list[Element]:
    """Those in its message that hold it, however deep. One that names no items holds them all."""
    others = [it for it in find_all(item.getparent(), "packageItem") if it is not item]
    found = [item]
    for held in found:
        guid = field(held, "@guid")
        for package in others:
            named = set(fields(package, ".//itemRef@residref", ".//itemRef@guidref"))
            if package not in found and (guid in named or not named):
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
    if last_part(field(subject, "@type", "@typeuri")).lower() in _NAMED_THINGS:
        return ""
    concepts = [subject, *find_all(subject, "sameAs")]
    return topic(map(_code, concepts), field(subject, "name"))
