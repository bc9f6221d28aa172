"""The speed-ups' caches of tokens, and their keys."""

from typing import TypeVar

from spacy.tokens import Doc

K = TypeVar("K")
V = TypeVar("V")

MAX_ENTRIES = 20_000


class BatchMemo(dict[K, V]):
    """A dict that starts afresh when full: a hit costs nothing, and common words soon return."""

    def make_room(self) -> None:
        """Call between batches, so that nothing vanishes from under the batch that needs it."""
        if len(self) > MAX_ENTRIES:
            self.clear()


def token_keys(doc: Doc, attributes: list[int | str]) -> list[bytes]:
    """Each token's attributes, packed. They are hashes of strings, so outlive a memory zone."""
    keys: list[bytes] = doc.to_array(attributes).ravel().view(f"V{8 * len(attributes)}").tolist()
    return keys
