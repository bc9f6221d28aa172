"""Teletype formats have no field for a kill or an embargo, so editors say it in words."""

import re
import unicodedata
from collections.abc import Sequence
from datetime import datetime

from lstc.formats.teletype.embargo_times import CLOCK, WHEN, release_time

_OTHER_KILLS = (
    "INTREKKING|ZUR(?:Ü|UE?)CK(?:ZIEHUNG|GEZOGEN)|ANNULLIER(?:UNG|T)|ANNUL(?:ATION|[ÉE]E?)"
    "|ANULA(?:CI[ÓO]N|D[AO]|[ÇC][ÃA]O)|ANNULLA(?:MENTO|T[AO])"
)
# No headline in mixed case opens with one of these in capitals, as one may with "KILL Bill".
_OPENS_WITH_KILL = re.compile(rf"\W*(?:{_OTHER_KILLS})\W+[A-ZÀ-Þ]?[a-zß-ÿ]")
_ORDERS = {
    "canceled": f"KILL|ELIMINATION|CANCEL(?:L?ED|LATION)?|WITHDRAWN|WITHDRAWAL|{_OTHER_KILLS}",
    "withheld": "WITHHOLD|WITHHELD",
}
ORDER = rf"(?:BULLETIN[ -])?(?:{'|'.join(_ORDERS.values())})(?:[ -]BULLETIN)?"
_HOLD = (
    r"hold for release|sperrfrist|sous embargo"
    r"|(?:not for|do not|not to be) (?:releas|publi|us|broadcast)\w*(?: or \w+)? (?:before|until)"
)
_EMBARGO = (
    # The word alone may be the news: "Embargoed oil reaches port", "Embargo: Cuba marks 60 years".
    r"(?:(?:under |strictly |strict )?(?:embargo(?:ed)?(?= until| till| to \d| \d)"
    rf"|embargo(?=(?: ?:| - ) *(?:$|until|till|.*{WHEN})| {WHEN})"
    rf"|embargoed(?= ?:| - | for| *[,./)\]]| *$| {WHEN})|(?-i:EMBARGO)(?= *[,:)\]]| - | *$))"
    rf"|{_HOLD}|hfr\b|adv\d\d|advance for (?:use|release)|for release(?= (?:at|on|after|\d)))"
)
_NOTE = re.compile(
    r"[(\[]?(eds?|editors?|editor'?s'? note|note to editors|attn|attention|achtung)( ?:| [-—] )",
    re.I,
)
_OPENS_WITH_EMBARGO = re.compile(rf"\W*{_EMBARGO}", re.I)
_TIMED = rf"\b(?:embargo(?:ed)?\b(?! lifted)|{_HOLD})(?=.{{0,40}}{CLOCK})"
_IN_SLUG = re.compile(rf"[,/(] *{_EMBARGO}|^\W*(?:{_HOLD})|{_TIMED}", re.I)
_IN_HEADLINE = re.compile(rf"(?:^\W*|[(\[/*+] *| [-–—] ){_EMBARGO}|{_TIMED}", re.I)
_IN_NOTE = re.compile(
    rf"\b{_EMBARGO}|{_TIMED}|(?:\b(?:is|are|remains?|still|strictly)|:) (?:embargoed|under embargo)"
    # Before any other noun, as in "embargoed oil", it tells of the news.
    r"|\bembargoed(?! \w)|\bembargoed(?= (?:by|at|to|in|on|and|through|pending|before|story|copy"
    r"|item|material|text|report|study|release|content|information|details|data|figures|version"
    r"|speech|remarks|quotes)\b)",
    re.I,
)


def is_note(paragraph: str) -> bool:
    """Whether it speaks to editors and not to readers."""
    return bool(_NOTE.match(paragraph) or _OPENS_WITH_EMBARGO.match(paragraph))


def embargo_in(
    slug: str,
    headlines: Sequence[str],
    notes: Sequence[str],
    sent: datetime | None,
    time_zone: str | None,
) -> str | None:
    """When it ends; empty if that is not clear."""
    places = [(_IN_SLUG, [slug]), (_IN_HEADLINE, headlines), (_IN_NOTE, notes)]
    found = [match for pattern, lines in places for it in lines if (match := pattern.search(it))]
    if not found:
        return None
    before = [_IN_SLUG.split(slug)[0], *(_IN_NOTE.split(note)[0] for note in notes)]
    context = " ".join([*before, *re.findall(r"(?i)\badv\d\d", " ".join([slug, *notes]))])
    wordings = (match.string[match.end() :] for match in found)
    release = release_time(wordings, context, sent, time_zone)
    return release.isoformat() if release else ""


def order_in(slug: str, headlines: Sequence[str]) -> str:
    """An order stands alone and in capitals, unlike the verb in 'FLOODS KILL 20'."""
    slug, *headlines = (unicodedata.normalize("NFC", it) for it in (slug, *headlines))
    if any(map(_OPENS_WITH_KILL.match, headlines)):
        return "canceled"
    for status, words in _ORDERS.items():
        order = rf"(BULLETIN[ -])?(?:{words})([ -](?:{words}|BULLETIN))*"
        in_slug = rf"(^|[,/(]) *{order} *($|[,/)])"
        in_headline = rf"\W*{order}($|:| ?[-–—] | ?[)\]=]| ?[+*]{{2}})"
        if re.search(in_slug, slug) or any(re.match(in_headline, it) for it in headlines):
            return status
    return ""
