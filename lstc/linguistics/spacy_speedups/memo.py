"""The speed-ups' caches of tokens, and their keys."""

from typing import TypeVar

from spacy.tokens import Doc

K = TypeVar("K")
V = TypeVar("V")

MAX_ENTRIES = 20_000


class BatchMemo(dict[K, V]):
    """A cache that is emptied when full, so that a hit costs only a dict's look-up."""

    def make_room(self) -> None:
        """Empty the cache if it is full. Call it between batches, never during one."""
        if len(self) > MAX_ENTRIES:
            self.clear()


def token_keys(doc: Doc, attributes: list[int | str]) -> list[bytes]:
    """Each token's attributes as bytes. They are hashes, so stay valid after a memory zone."""
    keys: list[bytes] = doc.to_array(attributes).ravel().view(f"V{8 * len(attributes)}").tolist()
    return keys
