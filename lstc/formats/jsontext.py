"""JSON a record at a time, whether it comes one a line, in an array, or one after another."""

import itertools
import json
import re
from collections.abc import Iterator

from lstc.errors import StoryError
from lstc.formats.stream import MAX_LINE, TOO_LONG, InputStream, Placed

_DECODER = json.JSONDecoder(strict=False)
_SPACE = re.compile(r"\s*")
_CHUNK = 1 << 16
_LARGE = object()
_TOO_DEEP = "the JSON is nested too deeply or has too long a number; simplify it"


class Slice(dict[str, object]):
    """One element of one array in a large object, inside what is known of that object."""


def records(source: InputStream) -> Placed:
    """A bad line of JSON Lines spoils only itself. Any other JSON ends at its first fault."""
    lines, ahead = itertools.tee(source.lines())
    filled = filter(None, map(str.strip, ahead))
    opening = next(filled, "")
    one_a_line = not opening.startswith(("[", "{")) or isinstance(_parsed(opening), dict)
    if not one_a_line and opening.startswith("{") and not opening.endswith(("[", "{")):
        # The second line tells a bad first one from the start of a document.
        one_a_line = isinstance(_parsed(next(filled, "")), dict)
    return _by_line(source, lines) if one_a_line else _Document(source, lines).records()


def _by_line(source: InputStream, lines: Iterator[str]) -> Placed:
    for number, line in enumerate(lines, start=1):
        place = f"{source.name}:{number}"
        if len(line) == MAX_LINE and not line.endswith("\n"):
            yield place, StoryError(f"the line is {TOO_LONG}; write one story a line")
            while line and not line.endswith("\n"):
                line = next(lines, "")
        elif line := line.strip():
            yield place, source.fault_in(line, "line") or _parsed(line)


def _parsed(line: str) -> object:
    try:
        return _DECODER.decode(line)
    except json.JSONDecodeError as error:
        cause = f"not JSON at column {error.colno} ({_cause(error)})"
        return StoryError(f"{cause}; write one JSON object on each line")
    except (RecursionError, ValueError):
        return StoryError(_TOO_DEEP)


def _cause(error: json.JSONDecodeError) -> str:
    return error.msg.removesuffix(" at").lower()


class _Document:
    """Walks the outer brackets, and leaves each record to the standard decoder."""

    def __init__(self, source: InputStream, lines: Iterator[str]) -> None:
        self._source, self._lines = source, lines
        self._text, self._at, self._line = "", 0, 1

    def records(self) -> Placed:
        while opening := self._peek():
            place = self._place()
            if opening == "[":
                yield from self._elements()
            elif (value := self._value(may_be_large=opening == "{")) is _LARGE:
                yield from self._members()
            else:
                yield place, value

    def _elements(self) -> Placed:
        for number in self._parts("[", "]"):
            yield f"{self._place()} (item {number})", self._value()

    def _members(self) -> Placed:
        """An object too large to hold, as many Slices of it."""
        members: dict[str, object] = {}
        place, sliced = self._place(), False
        for _ in self._parts("{", "}"):
            key = str(self._value())
            self._take(":")
            is_array = (opening := self._peek()) == "["
            if is_array or (value := self._value(may_be_large=opening == "{")) is _LARGE:
                for within, part in self._elements() if is_array else self._members():
                    sliced = True
                    whole = Slice({**members, key: [part] if is_array else part})
                    yield within, part if isinstance(part, StoryError) else whole
            else:
                members[key] = value
        if not sliced:
            yield place, StoryError(f"the object is {TOO_LONG}; put the stories in an array")

    def _parts(self, opening: str, closing: str) -> Iterator[int]:
        """Stops at each part between the brackets, for the caller to read it."""
        self._take(opening)
        for number in itertools.count(1):
            if self._peek() == closing:
                self._take(closing)
                return
            yield number
            if self._take(",", closing) == closing:
                return

    def _value(self, may_be_large: bool = False) -> object:
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                is_large = len(self._text) - self._at >= MAX_LINE
                if is_large and may_be_large:
                    return _LARGE
                if not is_large and self._read_more():
                    continue
                self._line += self._text.count("\n", self._at, error.pos)
                raise self._broken(_cause(error)) from None
            except (RecursionError, ValueError):
                raise StoryError(f"{self._place()}: {_TOO_DEEP}.") from None
            # A number at the end of what has been read may have more digits to come.
            if end < len(self._text) or not self._read_more():
                return self._source.fault_in(self._pass(end), "record") or value

    def _take(self, *expected: str) -> str:
        if self._peek() not in expected:
            raise self._broken(f"expecting {' or '.join(map(repr, expected))}")
        return self._pass(self._at + 1)

    def _peek(self) -> str:
        """The next character that is not a space; "" at the end."""
        while True:
            spaces = _SPACE.match(self._text, self._at)
            self._pass(spaces.end() if spaces else self._at)
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def _pass(self, end: int) -> str:
        passed, self._at = self._text[self._at : end], end
        self._line += passed.count("\n")
        return passed

    def _read_more(self) -> bool:
        """It doubles what is held, so that a long record is not decoded again for each line."""
        held = [self._text[self._at :]]
        wanted = max(len(held[0]), _CHUNK)
        while wanted > 0 and (line := next(self._lines, "")):
            held.append(line)
            wanted -= len(line)
        if len(held) > 1:
            self._text, self._at = "".join(held), 0
        return len(held) > 1

    def _place(self) -> str:
        return f"{self._source.name}:{self._line}"

    def _broken(self, cause: str) -> StoryError:
        return StoryError(
            f"{self._place()}: the JSON is cut short or broken ({cause}); "
            "correct it, or copy the file again."
        )
