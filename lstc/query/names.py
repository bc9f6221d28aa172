"""When a name that is asked for is one of a story's names."""

import functools
from collections.abc import Iterable

from lstc.data.result import Entity
from lstc.data.spelling import name_pieces, with_initials_joined, without_legal_form


class StoryNames:
    """Cataloguing a name only adds ways to ask for it, so that no subscriber loses stories."""

    def __init__(self, entities: list[Entity], untrimmed: Iterable[str] = ()) -> None:
        catalogued = [it for it in entities if it.name]
        self._written = _all_spaced([*(it.text for it in entities), *untrimmed])
        self._names = _all_spaced(
            name for it in catalogued for name in (it.text, it.name, *(it.aliases or ()))
        )
        ids = _all_spaced(name for it in catalogued for name in (it.id, *(it.other_ids or ())))
        self._in_full = self._names | set(map(bare, self._names)) | ids

    def words(self) -> set[str]:
        return {word for name in self._written | self._in_full for word in name.split()}

    def has(self, name: str) -> bool:
        """The name is `spaced`."""
        return (
            # As written, a name has vague edges: "The Cargill Inc".
            any(name in text for text in self._written)
            # Only one side may drop its legal form: "Merck KGaA" is not "Merck Inc".
            or name in self._in_full
            or bare(name) in self._names
        )


@functools.lru_cache(maxsize=20_000)
def spaced(name: str) -> str:
    """Its words with a space on both sides, so that only whole words match."""
    pieces = name_pieces(with_initials_joined(folded := name.casefold()))
    words = [piece for piece in pieces if any(map(str.isalnum, piece))]
    return f" {' '.join(words) or folded} "


def bare(name: str) -> str:
    """A `spaced` name without its article and legal form."""
    return f" {' '.join(without_legal_form(name.split()))} "


def _all_spaced(names: Iterable[str | None]) -> set[str]:
    return {spaced(name) for name in names if name}
