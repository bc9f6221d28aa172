"""IPTC 7901, the teletype format of European agencies."""

import re

from lstc.formats.markup import tidy
from lstc.formats.teletype.advisories import embargo_in, is_note, order_in
from lstc.formats.teletype.embargo_times import time_sent
from lstc.formats.wire.records import WireItem, fingerprint

_HEADER = re.compile(
    r"(?P<id>[A-Za-z]{1,5} ?\d{2,5}) +(?P<priority>\d) +(?P<category>\S{1,4})[^\n]*(?P<slug>.*)",
    re.DOTALL,
)
_SENT = re.compile(r"(\d\d)(\d{4}) *(?:([A-Za-z]{2,4}) +)?([^\W\d]{3}) *(\d{2,4})")
_END_OF_COPY = re.compile(
    r"^\W*(\w+ NOTEBOOK|Notizblock|The following information is not (intended )?for publication"
    r"|(Die )?folgenden? Informationen sind nicht zur Ver\w+ bestimmt|not for publication\W*$)",
    re.I | re.M,
)
# A line above the headline that gives its version or kind: "2ND LEAD", "(Zusammenfassung 1530)".
_LABEL = re.compile(r"(?i)\(.*\)|(\d+\w\w )?(lead|roundup|update|writethru|urgent)( \d+)?")
_BYLINE = re.compile(r"(By|Von|Par|Por|Di) (our |unser|[A-ZÀ-Þ]\S* (\w+ )?[A-ZÀ-Þ])")


def read(header: str, text: str, trailer: str, time_zone: str | None) -> WireItem | None:
    if not (head := _HEADER.fullmatch(header)):
        return None
    end = _END_OF_COPY.search(text)
    copy, notebook = (text[: end.start()], text[end.start() :]) if end else (text, "")
    if (above := re.match(r"\s*\(.*\) *\n", copy)) and is_note(tidy(above[0])):
        copy = f"{above[0]}\n{copy[above.end() :]}"  # It is no part of the headline below it.
    # Lines are wrapped; a paragraph is indented, and a headline ends with "=".
    blocks = re.split(r"\n(?=[ \t\n])|(?<==) *\n", copy)
    paragraphs = [words for block in blocks if (words := tidy(block))]
    notes = [it.rstrip("= ") for it in paragraphs[:4] if is_note(it)]
    # A headline that opens with its embargo is still the headline.
    marked = [it for it in paragraphs[:4] if it.endswith("=")]
    headline = marked if len(marked) == 1 and marked[0] == paragraphs[0] else []
    paragraphs = [it for it in paragraphs if it in headline or it.rstrip("= ") not in notes]
    has_headline = len(paragraphs) > 1 or any(it.endswith("=") for it in paragraphs)
    heading = paragraphs.pop(0) if has_headline else ""
    written = next((it for it in blocks if tidy(it) == heading), "").rstrip("= ")
    labels, title, byline = _headline([it for it in map(tidy, written.split("\n")) if it])
    slug, sent = tidy(head["slug"]), _SENT.search(trailer)
    day = " ".join(sent.group(1, 4, 5)) if sent else ""
    advice = [*notes, *map(tidy, notebook.splitlines())]
    when = time_sent(sent[5], sent[4], sent[1], sent[2], sent[3] or "") if sent else None
    return WireItem(
        source=f"iptc-7901 {day}".strip(),
        id=head["id"],
        # The counter may come round within a day. Keywords are too broad to name a story alone.
        shared_id=f"{head['id']} {slug if day and slug else fingerprint(text)}",
        title=title,
        body="\n\n".join(paragraphs),
        topics=[head["category"]],
        status=order_in(slug, [*labels, title, heading]),
        embargo=embargo_in(slug, [heading.rstrip("= "), title], advice, when, time_zone),
        notes=[*labels, *notes],
        meta={"byline": byline, "slug": slug, "urgency": head["priority"]},
    )


def _headline(lines: list[str]) -> tuple[list[str], str, str]:
    """The labels above it, the headline, which may be wrapped, and the byline below it."""
    end = next((at for at, line in enumerate(lines) if at and _BYLINE.match(line)), len(lines))
    has_case = not "".join(lines[:end]).isupper()  # Else a short line of capitals says nothing.
    labels = [_LABEL.fullmatch(it) or (has_case and it.isupper() and len(it) < 30) for it in lines]
    start = next((at for at in range(end) if not labels[at]), 0)
    if start and lines[start].split()[0].islower():  # It goes on from the line above.
        start -= 1
    return lines[:start], " ".join(lines[start:end]), " ".join(lines[end:])
