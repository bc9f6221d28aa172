"""Split tokens that the pipeline left joined, such as "U.S.-China"."""

import itertools
from collections.abc import Iterator, Mapping

from lstc.data.analysis import Analysis, Name


def split_tokens(parse: Analysis, cuts: Mapping[int, list[str]]) -> Analysis:
    """Replace each token in `cuts` by its parts. The last part takes its place in the syntax."""
    parts = [cuts.get(at, [word]) for at, word in enumerate(parse.words)]
    starts = list(itertools.accumulate(map(len, parts), initial=0))

    def last(at: int) -> int:
        return starts[at + 1] - 1

    def rows() -> Iterator[tuple[str, bool, str, str, int, str]]:
        for at, (*before, word) in enumerate(parts):
            for part in before:
                pos, dep = ("PUNCT", "punct") if part == "-" else (parse.pos[at], "compound")
                yield part, False, part, pos, last(at), dep
            lemma, head = word if before else parse.lemmas[at], last(parse.heads[at])
            yield word, parse.spaces[at], lemma, parse.pos[at], head, parse.deps[at]

    def names() -> Iterator[Name]:
        for name in parse.names:
            start, end = starts[name.start], starts[name.end]
            if name.end - name.start == 1 and name.start in cuts:
                for at, part in enumerate(cuts[name.start], start):
                    if part[0].isupper():
                        yield Name(start=at, end=at + 1, text=part, type=name.type)
            else:
                yield name.model_copy(update={"start": start, "end": end})

    columns = "words", "spaces", "lemmas", "pos", "heads", "deps"
    return parse.model_copy(
        update={
            **dict(zip(columns, map(list, zip(*rows(), strict=True)), strict=True)),
            "finite": list(map(last, parse.finite)),
            "participles": parse.participles and list(map(last, parse.participles)),
            "negative": parse.negative and list(map(last, parse.negative)),
            "breaks": [starts[at] for at in parse.breaks],
            "headline_length": starts[parse.headline_length],
            "names": list(names()),
        }
    )
