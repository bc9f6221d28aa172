"""Make a story's signature, from that story alone."""

import numpy as np

from lstc.data.analysis import Analysis
from lstc.data.signature import ANCHORS, TERMS, Signature
from lstc.data.story import Story
from lstc.grouping.copies import SKETCH_BITS, Wording
from lstc.grouping.tokens import CAPITAL, FIGURE, FUNCTION, SHORT, Hashes, Tokens, tokenise

_READ_CHARACTERS = 50_000
_NAME_WEIGHT, _SLIGHT_WEIGHT = 1.5, 0.6
_LEAD_WORDS = 30
_HEADLINE_WORDS, _SUBJECTS, _VOCABULARY, _FIGURES = 16, 12, 64, 48


def sign(story: Story, analysis: Analysis | None = None) -> Signature:
    """The analysis changes nothing, so stories compare across models, levels and languages."""
    title, body = story.title[:_READ_CHARACTERS], story.body[:_READ_CHARACTERS]
    tokens, headline = tokenise(title, body)
    if not len(tokens.words):
        return Signature()
    # A copy may have any headline, so that is compared only if there is nothing else.
    start = headline if headline < len(tokens.words) else 0
    pairs = _joined(tokens.words[start:])
    runs = _joined(_joined(pairs))
    wording = Wording(
        length=len(tokens.words) - start,
        unread=len(story.body) - len(body),
        sketch=_sketch(pairs),
        figures=_figures(tokens),
        **_names(tokens, headline),
    )
    return Signature(
        terms=_terms(tokens),
        anchors=_mixed(_distinct(runs)[:ANCHORS]).astype("<u4").tobytes(),
        wording=wording.pack(),
    )


def _terms(tokens: Tokens) -> bytes:
    """The weights grow with the logarithm of a stem's count, and make a vector of length 255."""
    content = ~tokens.having(FUNCTION)
    stems, flags = tokens.stems[content] >> 10, tokens.flags[content]
    if not len(stems):
        return b""
    # Sorted so, each stem's first token is a lower-case one if it has any.
    order = np.argsort(stems << 1 | flags & CAPITAL, kind="stable")
    stems = stems[order]
    edges = np.concatenate([[True], stems[1:] != stems[:-1], [True]]).nonzero()[0]
    first = order[edges[:-1]]
    stems, flags = stems[edges[:-1]], flags[first]
    is_name = (flags & CAPITAL).astype(bool)
    weights = np.where(flags & (SHORT | FIGURE), _SLIGHT_WEIGHT, 1.0)
    # Capitals mean nothing where nearly every word has one.
    weights[is_name] = _NAME_WEIGHT if np.count_nonzero(is_name) < 0.7 * len(stems) else 1.0
    weights *= 1 + np.log(edges[1:] - edges[:-1])
    # Whole numbers rank alike on every processor. Of equals, the earlier wins.
    weights = (weights * 100).round()
    best = np.lexsort((first, -weights))[:TERMS]
    weights = weights[best]
    scaled = (weights * (255 / np.sqrt(weights @ weights))).round().astype(np.uint32)
    return (stems[best] << 8 | scaled).astype("<u4").tobytes()


def _names(tokens: Tokens, headline: int) -> dict[str, bytes]:
    content = (~tokens.having(FUNCTION)).nonzero()[0]
    body, lead_end = content.searchsorted((headline, headline + _LEAD_WORDS)).tolist()
    hashes = (tokens.words[content] >> 16).astype("<u2")
    is_name = tokens.having(CAPITAL)[content]
    is_name[:body] = True
    names = hashes[is_name].tolist()
    in_lead = dict.fromkeys(hashes[body:lead_end][is_name[body:lead_end]].tolist())
    # A name that occurs once may be a misprint, or only the start of a sentence.
    subjects = [name for name in in_lead if names.count(name) > 1] or list(in_lead)
    vocabulary = list(dict.fromkeys(names + hashes[body:lead_end].tolist()))
    return {
        "headline": hashes[:body][:_HEADLINE_WORDS].tobytes(),
        "subjects": np.array(subjects[:_SUBJECTS], "<u2").tobytes(),
        "vocabulary": np.array(vocabulary[:_VOCABULARY], "<u2").tobytes(),
    }


def _figures(tokens: Tokens) -> bytes:
    is_figure = tokens.having(FIGURE)
    at = is_figure.nonzero()[0][:_FIGURES]
    if not len(at):
        return b""
    around = np.zeros(len(is_figure) + 3, np.uint32)
    around[2:-1] = np.where(is_figure, 1, tokens.words)
    places = _mixed((around[at] * 31 + around[at + 1]) * 31 + around[at + 3])
    return (places >> 16 << 16 | tokens.words[at] >> 16).astype("<u4").tobytes()


def _sketch(pairs: Hashes) -> bytes:
    bits = np.zeros(SKETCH_BITS, bool)
    bits[pairs % SKETCH_BITS] = True
    return np.packbits(bits).tobytes()


def _joined(hashes: Hashes) -> Hashes:
    """A hash for each two neighbours. One alone stands for itself."""
    return _mixed(hashes[:-1] * 31 + hashes[1:]) if len(hashes) > 1 else hashes


def _mixed(hashes: Hashes) -> Hashes:
    spread = hashes * np.uint32(0x9E3779B1)
    return spread ^ spread >> 15


def _distinct(hashes: Hashes) -> Hashes:
    """In rising order. On so few, `np.unique` takes several times as long."""
    rising = np.sort(hashes)
    return rising[np.concatenate([[True], rising[1:] != rising[:-1]])]
