"""The places that one name can mean, with what the rules need to know of them."""

import functools
import math
from collections import defaultdict
from collections.abc import Sequence
from struct import Struct

import numpy as np

from lstc.linguistics.places.place import FAMOUS, Place
from lstc.util.arrays import Flags
from lstc.util.numbering import Numbering

_TOWN = 0.4  # Of a county, as a sign of local news: wires name towns too.
_COUNTRIES, _LOCAL, _NOWHERE = "countries", " local", "nowhere"

AREAS = Numbering[str]()
"""Countries, states, each country's small places, and all countries."""
_number_of = functools.cache(AREAS.__getitem__)

PLACE_ROW = np.dtype(
    [
        ("prominence", "f8"),
        ("log_prominence", "f8"),
        ("is_country", "i8"),
        ("has_state", "i8"),
        # Each of these is for its country, its state, its country's small places and all countries.
        ("areas", "i8", 4),
        ("chances", "f8", 4),  # That the name lies there, before any context.
        ("is_first", "i8", 4),  # Of the name's places that lie there.
    ]
)
_PACKED = Struct("2d2q4q4d4q")
_KINDS = {"country": 1, "demonym": 2, "city": 4, "region": 8}
_ABBREVIATION, _FAMOUS, _PERSONAL, _ORDINARY = 16, 32, 64, 128


class Readings:
    __slots__ = "_rows", "bits", "key", "places"

    def __init__(
        self, key: str, places: tuple[Place, ...], personal: bool = False, ordinary: bool = False
    ) -> None:
        """`places` has the most prominent first. The name may be a person's or an ordinary word."""
        self.key, self.places, self._rows = key, places, b""
        self.bits = _PERSONAL * personal | _ORDINARY * ordinary
        for first in places[:1]:
            self.bits |= _KINDS[first.kind] | _ABBREVIATION * first.is_abbreviation
            self.bits |= _FAMOUS * (first.prominence >= FAMOUS)

    def rows(self) -> bytes:
        """A `PLACE_ROW` for each place."""
        if not self._rows:
            chances, seen, rows = _chances(self.places), set[str](), []
            for it in self.places:
                state, local = (it.country + it.state, it.country + _LOCAL)
                areas = it.country, *((state, local) if it.state else [_NOWHERE] * 2), _COUNTRIES
                rows.append(
                    _PACKED.pack(
                        *(it.prominence, math.log10(it.prominence)),
                        *(it.kind == "country", bool(it.state)),
                        *map(_number_of, areas),
                        *map(chances.__getitem__, areas),
                        *[area not in seen for area in areas],
                    )
                )
                seen.update(areas)
            self._rows = b"".join(rows)
        return self._rows


class Likeliest:
    """What several names' most prominent readings are."""

    def __init__(self, readings: Sequence[Readings]) -> None:
        bits = np.array([it.bits for it in readings], np.int64)

        def have(bit: int) -> Flags:
            return (bits & bit).astype(bool)

        self.is_country, self.is_demonym, self.is_city, self.is_region = map(have, _KINDS.values())
        self.is_abbreviation, self.is_famous = have(_ABBREVIATION), have(_FAMOUS)
        self.is_personal, self.is_ordinary = have(_PERSONAL), have(_ORDINARY)
        self.is_plain = self.is_country | self.is_demonym | self.is_abbreviation
        """Whether it is a place by its form alone."""


def _chances(places: tuple[Place, ...]) -> dict[str, float]:
    chances: dict[str, float] = defaultdict(float)
    # New York says nothing of Rome, New York; a county or a small town does.
    is_local = places[0].prominence < FAMOUS
    is_world_city = places[0].kind == "city" and not is_local
    whole = sum(place.prominence for place in places)
    for place in places:
        chances[place.country] += (chance := place.prominence / whole)
        if place.state:
            chances[place.country + place.state] += chance * (not is_world_city)
            sign = _TOWN if place.kind == "city" else 1
            chances[place.country + _LOCAL] += chance * is_local * sign
        elif place.kind in ("country", "demonym"):
            chances[_COUNTRIES] += chance
    return chances
