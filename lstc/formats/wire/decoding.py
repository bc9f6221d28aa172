"""What to do with bytes that are not in the encoding that they should be in."""

import codecs

AS_WINDOWS_1252 = "lstc-windows-1252"
"""An error handler. In what claims to be UTF-8, that is nearly always what such bytes are."""


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeDecodeError) or error.encoding not in ("utf-8", "charmap"):
        raise error
    byte = error.object[error.start : error.start + 1]
    # Its five unassigned bytes are kept, since mending mojibake needs them.
    return byte.decode("cp1252", errors="ignore") or byte.decode("latin-1"), error.start + 1


codecs.register_error(AS_WINDOWS_1252, _as_windows_1252)
