import hashlib
import random

from lstc.data.story import Story
from lstc.data.value import pack
from lstc.grouping import tokens
from lstc.grouping.signing import sign

PIECES = [
    *("U.S.", "x.U.S.A,", "Mr.", "1,000.5", "3/4", "12a,3", ".5", "it's", "a_.", '?"', "|", "--"),
    *("said", "the", "of", "Click", "here", "subscribe", "redistributed", "©", "vs", "Mln", "pct"),
    *("Wheat", "wheats", "Rises", "gas", "Über", "東京", "“Yes.”", "\n", "\r\n", "\0", "\xa0"),
]


def texts(count):
    chance = random.Random(0)
    for _ in range(count):
        pieces = chance.choices(PIECES, k=chance.choice([0, 1, 3, 20, 150]))
        yield "".join(piece + chance.choice(["", " ", " ", " "]) for piece in pieces)


def test_compiled_scan_gives_the_rows_of_the_general_rule():
    for text in [*texts(300), " ".join([*tokens.LISTED, *tokens.SPELLINGS]).title()]:
        assert tokens._rows(text) == tokens._rows_by_chunk(text)


def test_signatures_are_those_that_deployments_have_stored():
    made = texts(600)
    stories = (Story(title=title, body=body) for title, body in zip(made, made, strict=True))
    digest = hashlib.sha256(b"".join(pack(sign(story)) for story in stories))
    assert digest.hexdigest()[:16] == "7295f30ce96365dc"
