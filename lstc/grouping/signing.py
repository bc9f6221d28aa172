"""Make a story's signature."""

from zlib import crc32

import numpy as np

from lstc.data.analysis import Analysis
from lstc.data.signature import Signature
from lstc.data.story import Story


def sign(story: Story, analysis: Analysis | None = None) -> Signature:
    words = f"{story.title} {story.body}".lower().encode(errors="replace").split()
    terms = sorted({crc32(word) for word in words if len(word) > 4})
    shingles = sorted({crc32(b" ".join(words[at : at + 3])) for at in range(len(words))})
    return Signature(
        terms=np.array(terms[:64], "<u4").tobytes(),
        shingles=np.array(shingles[:64], "<u4").tobytes(),
    )
