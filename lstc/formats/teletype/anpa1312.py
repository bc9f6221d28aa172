"""ANPA-1312, the teletype format of North American agencies."""

import re

from lstc.formats.markup import tidy
from lstc.formats.teletype.advisories import ORDER, embargo_in, is_note, order_in
from lstc.formats.teletype.embargo_times import time_sent
from lstc.formats.wire.records import WireItem, fingerprint, is_notice

_HEADER = re.compile(
    r"(?P<id>[A-Za-z]\d{3,5})[^\n]*\n\s*(?P<priority>[A-Za-z]) (?P<category>[A-Za-z])"
    r"(?:\x13?[\x11\x12]|\x13)?(?P<slug>.*?)(?:(?P<day>\d\d-\d\d)(?: +\d+)?)? *",
    re.DOTALL,
)
_SENT = re.compile(r"(\d\d-\d\d)-(\d\d) +(\d{4}) ?([A-Z]*)")
# What follows the keyword: which version of the story this is.
_VERSION = re.compile(
    r"[ ,]+(?=\d+(?:st|nd|rd|th|d)[ -]?(?i:ld|lead|add)|(?i:writethru|adv\d\d)"
    r"|(?:BULLETIN )?(?:KILL|WITHHOLD|ELIMINATION|CORRECTION|CORRECTIVE|HFR)\b)|,"
)
_ENDS_IN_ORDER = rf"(?<!BULLETIN)(?<!,)%s+(?={ORDER}(?:,|$))"
# These name a kind of message, which many stories share. "Amber-Alert" names a story.
_GENERIC = re.compile(
    r"(?:(?:BC|AM|PM)-+)?(?:\w+--|[A-Z]{2}-)?(?:AP)?[ -]?(?:News)?[ -]?"
    r"(?:Alert|Advisory|Bulletin|Flash|Urgent|Briefs?)"
    r"|.*(?:News[ -]?Alert|Digest|News[ -]?Advisory|Coverage[ -]Advisory|In[ -]Brief|Briefs)",
    re.I,
)
_TYPESETTING = re.compile(r"\^\*\d+< *")
_LEAD = re.compile(r"(\d+)(?:st|nd|rd|th|d)[ -]?(?:ld|lead)", re.I)
_ADD = re.compile(r"\d+(?:st|nd|rd|th|d)[ -]?add|take ?\d+", re.I)


def read(header: str, text: str, trailer: str, time_zone: str | None) -> WireItem | None:
    if not (head := _HEADER.fullmatch(header)):
        return None
    keyword, *versions = _VERSION.split(tidy(head["slug"]))
    lines, paragraphs = _split(_marked(text, keyword))
    slug = ", ".join([keyword, *versions])
    if lines and (re.match("(BC|AM|PM)-", lines[0]) or (keyword and lines[0].startswith(keyword))):
        # The header cuts the keyword at 24 characters; this line has all of it.
        written = _order_apart(re.sub(r", ?\d+$", "", lines.pop(0)))
        keyword = _VERSION.split(written)[0]
        slug = written if written != keyword else ", ".join([keyword, *versions])
    else:
        slug = _order_apart(slug)
        keyword = _VERSION.split(slug)[0]
    bylines = [line for line in lines if re.match("(By|BY) ", line) and line != lines[0]]
    notes = [line for line in (*lines, *paragraphs[:2]) if is_note(line)]
    title = next((line for line in lines if line not in notes), "")
    # A digest is all display lines.
    body = "\n\n".join(it for it in paragraphs or lines if it not in (*notes, title))
    sent, lead, add = _SENT.search(trailer), _LEAD.search(slug), _ADD.search(slug)
    day = f"{sent[2]}-{head['day'] or sent[1]}" if sent else head["day"]
    # The counter is new with each version. The keyword is kept, but comes back on other days.
    shared = f"{keyword} {add[0]}" if add else keyword
    when = time_sent(sent[2], sent[1][:2], sent[1][3:], sent[3], sent[4]) if sent else None
    headlines = [title, *(line for line in lines if line not in (title, *notes))]
    whole_slug = ", ".join([slug, *(it for it in versions if it not in slug)])
    status = order_in(whole_slug, [title])
    # An advisory about a story must not replace it.
    is_aside = re.search(r", *advisory\b", slug, re.I) and not is_notice(status)
    is_named = day and keyword and not (_GENERIC.fullmatch(keyword) or is_aside)
    # "notice" sorts after "lead", so a withhold outranks the leads of its own minute.
    rank = "notice" if is_notice(status) else f"lead {lead[1]}" if lead else ""
    return WireItem(
        source=f"anpa-1312 {day or ''}".strip(),
        id=head["id"],
        shared_id=shared if is_named else f"{head['id']} {fingerprint(text)}",
        title=title,
        body=body,
        topics=[head["category"]],
        version_time=f"{sent[2]}-{sent[1]} {sent[3]} {rank}".strip() if sent else "",
        implied_version=rank,
        status=status,
        embargo=embargo_in(whole_slug, headlines, notes, when, time_zone),
        notes=notes,
        meta={"byline": " ".join(bylines), "slug": slug, "urgency": head["priority"]},
    )


def _order_apart(slug: str) -> str:
    """Capitals mark the order in "Mayor-Arrest-KILL", but say nothing in "FISH-KILL"."""
    return re.sub(_ENDS_IN_ORDER % (" " if slug.isupper() else "[ -]"), ", ", slug)


def _marked(text: str, keyword: str) -> str:
    """Where an agency marks no display lines, they are those before the first indented one."""
    top = re.match(r"\s*?((?:[^\s^<][^\n^<]*\n+){1,6})(?=[\t ]+\S)", text)
    if not top or top[1].rstrip().rstrip("'\"").endswith((".", "=")):  # That is a paragraph.
        return text
    slug = rf"\A((?:BC-|AM-|PM-|{re.escape(keyword or 'BC-')}(?! [a-z])).*)\n"
    lines = re.sub(r"\+ *\n|\n(?=B[yY] [A-Z]|\(?Eds?\b)|\n\Z", "<\n", top[1])
    return re.sub(slug, r"\1<\n", lines) + text[top.end() :]


def _split(text: str) -> tuple[list[str], list[str]]:
    """The display lines that come first, and the paragraphs, each of which is indented."""
    lines: list[str] = []
    paragraphs: list[str] = []
    for block in re.split(r"(?<=[<=]) *\n|\n(?=[\t ^\n])", _TYPESETTING.sub("", text)):
        is_closed = block.rstrip().endswith(("<", "=")) and not block.startswith(("\t", " "))
        is_display = is_closed or (block.startswith("^") and len(lines) < 2)
        if words := _typeset(tidy(block).lstrip("^").rstrip("<= ")):
            (lines if is_display and not paragraphs else paragraphs).append(words)
    return lines, paragraphs


def _typeset(words: str) -> str:
    """The wire has no dash and no quotation marks. A row of underscores is a rule."""
    return "" if not words.strip("_") else re.sub("``|''", '"', words).replace(" _ ", " — ")
