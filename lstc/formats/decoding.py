"""Which encoding a file is in: one rule for every format."""

import codecs
import itertools
import json
import re

import webencodings

from lstc.errors import StoryError

_UNICODE = re.compile(rb"\xef\xbb\xbf|\xff\xfe|\xfe\xff|[\0\s]*<\0")
# Only markup declares one, though a site's "Warning: ..." may come first. A comment declares none.
_DECLARED = re.compile(
    rb"(?is)(?=[\s\xef\xbb\xbf]*(?:<|[\w ]+: ))(?><!--.*?(?:-->|\Z)|.)*?"
    rb"""(?:(?<!CDATA\[)(<\?xml)[^<>]+encoding|<meta\s[^<>]*charset)\s*=[\s"']*([\w.:-]+)"""
)
# Where Python's codec of that name differs from the WHATWG Encoding Standard's.
_CODECS = {"gbk": "gb18030", "euc-jp": "euc_jis_2004", "iso-2022-jp": "iso2022_jp_ext"}
# Their supersets give a few marks other code points, which would change a story's digest.
_SUPERSETS = {
    "shift_jis": ("cp932", str.maketrans("\uff5e∥\uff0d￠￡￢", "〜‖−¢£¬")),
    "gb2312": ("gb18030", str.maketrans("·—", "・―")),
}


def encoding_of(head: bytes, named: str | None, file: str) -> str:
    """Evident Unicode outranks a declaration, which editors leave as it was when they save."""
    if _UNICODE.match(head):
        return json.detect_encoding(head).removesuffix("-sig")
    if named:
        return named
    match = _DECLARED.match(head, 0, 1 << 16)
    declared = match and codec_for(match[2].decode())
    if match and match[1] and not declared:
        raise StoryError(f"{file}: XML in {match[2].decode():.40} cannot be decoded; use UTF-8.")
    if head.isascii() or (declared and declared.startswith("utf")):
        return declared if declared and not declared.startswith("utf") else "utf-8"
    import ftfy

    runs = itertools.islice(re.finditer(rb"[\x80-\xff]+", head), 100 if declared else 1)
    guess = ftfy.guess_bytes(b" ".join(run[0] for run in runs))[1]
    return "utf-8" if guess.startswith("utf") else declared or guess


def codec_for(label: str) -> str | None:
    """As browsers read the label; or else as Python does, if it names a codec for text."""
    try:
        own = codecs.lookup(label).name if "a".encode(label) else None
    except (LookupError, ValueError):
        own = None
    known = webencodings.lookup(label)
    if own in _SUPERSETS or not known or known.name == "replacement":
        return own
    return _CODECS.get(known.name, str(known.codec_info.name))


def superset(codec: str) -> tuple[str, dict[int, int]]:
    """The codec to decode with, and the translation that gives back the first one's marks."""
    return _SUPERSETS.get(codec, (codec, {}))
