"""NewsML 1.0 to 1.2."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime

from lstc.errors import StoryError
from lstc.formats.markup import Element, title_text
from lstc.formats.wire import nitf, records
from lstc.formats.wire.lookups import field, fields, find, find_all, language_in
from lstc.formats.wire.records import Read, WireItem, is_notice, status_of, strictest, topic

_BODY_ROLES = {"body", "main", "maintext", "mainbody", "article", "story", "text", "principal"}
_OTHER_ROLES = re.compile(
    "stylesheet|headline|title|logo|contact|caption|thumbnail|preview|quicklook|note"
)
_KINDS = {"photo": "picture", "image": "picture", "application": "data"}


def items(item: Element) -> Iterator[Read]:
    naming, management = find(item, "Identification/NewsIdentifier"), find(item, "NewsManagement")
    revision = field(naming, "RevisionId")
    identifier, shared = _identifiers(naming, revision)
    status, embargo = _terms(management)
    if is_notice(instruction := _formal(management, "Instruction")) and not is_notice(status):
        status = instruction
    if find(item, "Update") is not None and not is_notice(status):
        yield StoryError(
            f"{identifier!r:.100} holds only changes to an earlier revision; "
            "ask the provider for whole revisions"
        )
        return
    parts = _text_parts(item)
    body = "\n\n".join(filter(None, map(nitf.body, parts)))
    # The lines nearest to the text are its own; others may be a picture's.
    scopes = [*(parts[0].iterancestors("{*}NewsComponent") if parts else ()), *_components(item)]

    def nearest(*paths: str) -> str:
        return next(filter(None, (field(scope, *paths) for scope in scopes)), "")

    yield WireItem(
        source=records.issuer(identifier) or field(naming, "ProviderId") or "newsml",
        id=identifier,
        shared_id=shared,
        kind="text" if parts else _kind(item),
        title=title_text(nearest("NewsLines/HeadLine"))
        or nitf.headline(parts[0] if parts else None),
        body=body,
        topics=_topics(item),
        version=revision,
        status=status,
        embargo=strictest([embargo, *map(nitf.embargo, parts)]),
        language=nearest("DescriptiveMetadata/Language@FormalName")
        or language_in((parts or [item])[0]),
        published=field(management, "ThisRevisionCreated"),
        notes=dict.fromkeys(_notes(scopes)),
        copyright=nearest("NewsLines/CopyrightLine", "RightsMetadata/Copyright"),
        usage_terms=[nearest("NewsLines/RightsLine"), nearest("RightsMetadata/UsageRights")],
        meta={
            "byline": nearest("NewsLines/ByLine"),
            "slug": nearest("NewsLines/SlugLine") or field(item, "Identification/NameLabel"),
            "urgency": _formal(management, "Urgency"),
        },
    )


def _formal(element: Element | None, path: str) -> str:
    return field(element, f"{path}@FormalName")


def _identifiers(naming: Element | None, revision: str) -> tuple[str, str]:
    """The id of this revision, and the part of it that all revisions share."""
    parts = [field(naming, tag) for tag in ("ProviderId", "DateId", "NewsItemId")]
    built = ":".join(["urn:newsml", *parts, revision or "1"]) if parts[-1] else ""
    public = field(naming, "PublicIdentifier") or built
    # Some leave the revision out, and then a number at the end is the item's own.
    ending = r"\d+" if public.count(":") >= 5 else re.escape(revision)
    return public, re.sub(rf":{ending}[AUN]?$", "", public)


def _terms(management: Element | None) -> tuple[str, str | None]:
    """The status and the embargo. Each change takes effect at its time, so the last decides."""
    status = _formal(management, "Status")
    changes = {
        field(it, "DateAndTime"): _formal(it, "FutureStatus")
        for it in find_all(management, "StatusWillChange")
    }
    release = strictest(time for time, it in changes.items() if status_of(it) == "usable")
    # A withdrawal that is still to come is not scheduled, and so must hide no earlier change.
    now, end_of = datetime.now(UTC), records.end_of
    last = strictest(it for it in changes if it == release or not now < end_of(it) < records.NEVER)
    if last is None or last == release or status_of(status) == "canceled":
        return status, release
    if end_of(last) <= now:
        return changes[last], None
    return status, last  # Which is in doubt, and so lets nothing out.


def _components(parent: Element) -> Iterator[Element]:
    """Not those of a nested NewsItem, which is read for itself."""
    for component in find_all(parent, "NewsComponent"):
        yield component
        yield from _components(component)


def _role(component: Element) -> str:
    return _formal(component, "Role").lower().replace(" ", "")


def _medium(content: Element) -> str:
    mime_type = _formal(content, "MimeType").lower()
    by_type = "text" if mime_type.endswith("xml") else mime_type.partition("/")[0]
    medium = _formal(content, "MediaType").lower().replace("complexdata", "") or by_type or "text"
    return _KINDS.get(medium, medium)


def _text_parts(item: Element) -> list[Element]:
    """The data of the body: of the components that are called so, if any are."""
    parts: dict[Element, Element] = {}
    for component in _components(item):
        lineage = [component, *component.iterancestors("{*}NewsComponent")]
        if any(_OTHER_ROLES.search(_role(it)) for it in lineage):
            continue
        texts = (it for it in find_all(component, "ContentItem") if _medium(it) == "text")
        data = (it for text in texts for it in find_all(text, "DataContent") if nitf.body(it))
        # Several in one component are formats of the same text.
        if (first := next(data, None)) is not None:
            parts[component] = first
    chosen = [it for it in parts if _role(it) in _BODY_ROLES] or [*parts][:1]
    parent = chosen[0].getparent() if chosen else None
    if field(parent, "@EquivalentsList") == "yes":
        return [parts[chosen[0]]]
    leads = [it for it in parts if _role(it) == "lead" and it not in chosen]
    return [parts[it] for it in (*leads, *chosen) if it.getparent() is parent]


def _kind(item: Element) -> str:
    """Of an item with no body. It may still be a flash, which is all headline."""
    media = (_medium(it) for part in _components(item) for it in find_all(part, "ContentItem"))
    if other := next((medium for medium in media if medium != "text"), None):
        return other
    if find(item, "TopicSet") is not None:
        return "concept"
    links = (find(part, "NewsItemRef", "NewsItem") for part in _components(item))
    return "package" if any(link is not None for link in links) else "text"


def _topics(item: Element) -> Iterator[str]:
    for component in _components(item):
        for code in find_all(component, "DescriptiveMetadata/SubjectCode"):
            subjects = code.iterchildren("{*}Subject", "{*}SubjectMatter", "{*}SubjectDetail")
            yield from (
                topic(fields(it, "@FormalName"), "", it.get("Scheme", "")) for it in subjects
            )


def _notes(scopes: list[Element]) -> Iterator[str]:
    for scope in scopes:
        for line in find_all(scope, "NewsLines/NewsLine"):
            if re.search("advisory|note", _formal(line, "NewsLineType"), re.I):
                yield field(line, "NewsLineText")
