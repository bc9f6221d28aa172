"""Tell a file's format by its first bytes and its name, and hand it to that format's reader."""

import functools
import mimetypes
import re

from lstc.errors import StoryError
from lstc.formats import markup, objects, plain
from lstc.formats.layout import InputFormat, Layout
from lstc.formats.stream import InputStream, Placed
from lstc.formats.tables import columns, table, workbook
from lstc.formats.teletype.messages import is_teletype, teletype_items
from lstc.formats.wire.documents import xml_items
from lstc.formats.wire.records import NotAStory

_BY_SUFFIX: dict[str, InputFormat] = {
    **dict.fromkeys([".json", ".jsonl", ".ndjson"], "json"),
    **dict.fromkeys([".csv", ".tsv", ".tab"], "csv"),
    **dict.fromkeys([".xlsx", ".xlsm"], "xlsx"),
    **dict.fromkeys([".xml", ".rss", ".atom", ".rdf"], "xml"),
    **dict.fromkeys([".html", ".htm", ".xhtml"], "html"),
}
_MAY_BE_EMPTY = ("", ".jsonl", ".ndjson")
_FOREIGN = {
    rb"\xd0\xcf\x11\xe0": "an old or encrypted Office file; save it as .xlsx or CSV",
    rb"%PDF-": "a PDF; save its text",
    rb"\{\\rtf": "rich text; save it as plain text",
    rb"PAR1": "Parquet; save it as JSON Lines or CSV",
    rb"\xfd7zXZ|BZh9|\x28\xb5\x2f\xfd": "compressed with xz, bzip2 or zstd; unpack it",
    rb"(?s).{257}ustar": "a tar archive; unpack it, and name the folder",
}

_PROLOGUE = r"(?:[\s\ufeff]|<\?[^>]*>|<!--(?s:.*?)-->)*+"
_HTML = re.compile(rf"(?i){_PROLOGUE}<(?:!doctype\s+html|html|head|body|article|div|h1|p)[\s>]")
_XML = re.compile(rf"\s*<\?xml|{_PROLOGUE}<(?:!DOCTYPE|[\w:.-]+\s[^<>]*=|NewsML|nitf|news[IM])")
# A site's software may print its warnings above the declaration.
_FEED = re.compile(rf"(?s)(?:.{{0,4000}}?[\n>](?=<\?xml\s))??{_PROLOGUE}<(?:rss|feed|rdf:RDF)[\s>]")
_JSON = re.compile(r'\s*(?:\[\s*)?(?:\{\s*(?:["}]|\Z)|\[\s*\]?\s*\Z)')
_JSON_LINE = re.compile(r'(?m)^\{".*\}$')


def records(source: InputStream, layout: Layout) -> Placed:
    """A fault that ends the file is raised, and one that spoils a record takes its place."""
    if not source.head.strip():
        if source.suffix not in _MAY_BE_EMPTY:
            raise StoryError(f"{source.name}: the file is empty; copy it again, or remove it.")
        return
    name_of = functools.partial(columns.column_field, layout=layout)
    match chosen := layout.input_format or _format_of(source, layout, name_of):
        case "json":
            yield from objects.records(source, layout)
        case "csv" | "tsv":
            rows = table.in_text(source, name_of, tabs=chosen == "tsv")
            yield from columns.records(source, rows, layout, even_rows=True)
        case "xlsx":
            rows = table.in_workbook(source, name_of, layout.sheet)
            yield from columns.records(source, rows, layout, even_rows=False)
        case "fasttext":
            yield from plain.fasttext_records(source)
        case "xml":
            items = xml_items(source.pieces(), layout.time_zone)
            yield from ((source.name, item) for item in items)
        case "teletype":
            items = teletype_items("".join(source.pieces()), layout.time_zone)
            yield from ((source.name, item) for item in items)
        case "html" | "text" if source.is_download and not layout.input_format:
            # It is far more often a login page or an apology than a story.
            raise StoryError(
                f"{source.name}: this is a page, not a feed; give the feed's address, "
                f"or to take the page as one story, --input-format {chosen}."
            )
        case "html":
            yield source.name, markup.html_record(plain.whole_text(source, source.pieces()))
        case "text":
            yield source.name, plain.text_record(source)
        case None:
            yield source.name, NotAStory(_medium(source))


def _format_of(source: InputStream, layout: Layout, name_of: table.NameOf) -> InputFormat | None:
    """None for a picture, a sound or a video."""
    if _medium(source):
        return None
    for magic, what in _FOREIGN.items():
        if re.match(magic, source.head):
            raise StoryError(f"{source.name}: this is {what}.")
    if workbook.is_workbook(source.head):
        return "xlsx"
    named, text = _BY_SUFFIX.get(source.suffix), source.beginning
    if is_teletype(text):
        return "teletype"
    # A server may give a feed from an address that ends as a page's does.
    if _FEED.match(text) and (named in (None, "html") or text.lstrip().startswith("<")):
        return "xml"
    if named is None and (_HTML.match(text) or _XML.match(text)):
        return "html" if _HTML.match(text) else "xml"
    if named or _JSON.match(text) or _JSON_LINE.search(text):
        return named or "json"
    if plain.FASTTEXT_LABEL.search(text.lstrip().partition("\n")[0]):
        return "fasttext"
    return "csv" if _is_table(text, name_of) or (layout.columns and not source.suffix) else "text"


def _medium(source: InputStream) -> str:
    kind = mimetypes.types_map.get(source.suffix, "").partition("/")[0]
    return {"image": "picture", "audio": "audio", "video": "video"}.get(kind, "")


def _is_table(text: str, name_of: table.NameOf) -> bool:
    """Even one with unknown columns, which had better be refused than be taken for one story."""
    delimiter, seen = table.preview(text, name_of)
    if seen.known > 1:
        return True
    rows = [cells for _, cells in seen.rows][:10]
    first = text.lstrip().partition("\n")[0]
    if seen.columns and len(seen.columns) == 1:
        return name_of(first) in ("title", "body") and first.islower()  # "Summary" is a headline.
    if seen.columns:
        return bool(rows) and len(table.trimmed(rows[0])) <= len(seen.columns) <= len(rows[0])
    if len(rows) < 2 or len({len(cells) for cells in rows}) > 1:
        return False
    # Prose has a space after its commas, and two of its lines may have as many by chance.
    is_packed = re.search(rf'\S{delimiter}[^\s\d]|"{delimiter}', first)
    return bool(is_packed) and (len(rows) > 2 or all(it.count(" ") < 3 for it in rows[0]))
