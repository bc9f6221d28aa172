"""A batch of stories as flat arrays, as the name tagger reads them."""

import numpy as np

from lstc.linguistics.batch import Batch
from lstc.linguistics.distilled.names.linear import Column
from lstc.linguistics.distilled.names.traits import FLAG_BITS, GAP, Describer, Traits
from lstc.util.arrays import Flags, Integers

_REACH = 2


class Tokens:
    """Tokens are numbered through the batch. Gaps follow the last, and so precede the first."""

    def __init__(self, batch: Batch, describer: Describer) -> None:
        self.batch, self.describer = batch, describer
        self._ids = np.append(batch.ids, batch.forms.ids.numbers([(GAP, GAP, GAP)] * _REACH))
        self._table, signatures = describer.table(batch.forms, self._ids)
        self._flags = signatures.astype(np.uint8)
        spaces = b"".join([*(bytes(it.spaces) for it in batch), b"\1" * _REACH])
        self.spaces: Flags = np.frombuffer(spaces, np.bool_)
        self.stories = np.append(batch.stories, [len(batch)] * _REACH)
        opens = np.zeros(len(self._ids), np.int32)
        opens[batch.starts] = opens[batch.breaks] = 1
        self.passages = opens.cumsum()
        self.keys: Integers = (self.stories << 32) + (signatures >> FLAG_BITS)
        """Equal for tokens of one story that are the same word, in any case."""

    def are(self, flag: int) -> Flags:
        return (self._flags & flag) > 0

    def beside(self, at: Integers, step: int) -> Integers:
        """The tokens so many steps on, or a gap where that is outside the passage."""
        there = at + step
        return np.where(self.passages[there] == self.passages[at], there, -1)

    def traits(self, at: Integers) -> Traits[Column]:
        return Traits._make(
            map(Column, self._table.take(self._ids[at], axis=0).T, self.describer.sizes)
        )
