"""Teletype formats have no field for a kill or an embargo, so editors say it in words."""

import re
from collections.abc import Iterable

_ORDERS = {
    "canceled": "KILL|ELIMINATION|CANCEL(?:L?ED|LATION)?|WITHDRAWN|WITHDRAWAL|ANNULATION",
    "withheld": "WITHHOLD|WITHHELD",
}
_EMBARGO = (
    # The word alone may be the news: "Embargoed oil reaches port", "Cuba/Embargo/".
    r"(?:embargo(?:ed)?(?= ?:| - | until| till| to \d| \d)|embargoed(?= for| *[,./)]| *$)"
    r"|(?-i:EMBARGO)(?= *[,)]| *$)|hold for release|hfr\b|adv\d\d|advance for (?:use|release)"
    r"|for release (?:at|on|after|\d)|sperrfrist|sous embargo)"
)
_NOTE = re.compile(
    r"[(\[]?(eds?|editors?|editor'?s'? note|note to editors|attn|attention|achtung)( ?:| [-—] )",
    re.I,
)
_OPENS_WITH_EMBARGO = re.compile(rf"\W*{_EMBARGO}", re.I)


def is_note(paragraph: str) -> bool:
    """Whether it speaks to editors and not to readers."""
    return bool(_NOTE.match(paragraph) or _OPENS_WITH_EMBARGO.match(paragraph))


def status_in(slug: str, headline: str, notes: Iterable[str]) -> str:
    """An order stands alone and in capitals, unlike the verb in 'FLOODS KILL 20'."""
    for status, words in _ORDERS.items():
        in_slug = rf"(^|[,/(]) *(?:{words}) *($|[,/)])"
        in_headline = rf"\W*(BULLETIN )?(?:{words})( (?:{words}))*($|:| ?[-–—] | ?[)=])"
        if re.search(in_slug, slug) or re.match(in_headline, headline):
            return status
    is_embargoed = (
        re.search(rf"[,/(] *{_EMBARGO}", slug, re.I)
        or _OPENS_WITH_EMBARGO.match(headline)
        or any(re.search(rf"\b(embargoed|{_EMBARGO})", note, re.I) for note in notes)
    )
    return "embargoed" if is_embargoed else ""
