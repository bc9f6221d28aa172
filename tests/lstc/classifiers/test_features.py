import pytest

from lstc.classifiers.profile.config import ProfileConfig
from lstc.classifiers.profile.features import bag_of
from lstc.data.analysis import Name, Span, Term
from lstc.data.lexicon import Entry
from lstc.linguistics.batch import Batch
from lstc.linguistics.lookup.units import UnitFinder
from tests.support import parsed

ANALYSIS = parsed(
    """Big Big ADJ 2 amod
    Blue Blue PROPN 3 nsubj
    plans plan VERB 0 ROOT
    bond bond NOUN 5 compound
    issues issue NOUN 3 dobj
    in in ADP 3 prep
    fact fact NOUN 6 pobj
    Plan plan NOUN 3 dep""",
    names=[Name(start=0, end=2, text="Big Blue", type="ORG", name="IBM")],
    terms=[Term(start=3, end=5, text="bond issue", pos="NOUN")],
    functions=[Span(start=5, end=7, text="in fact")],
)
PLAN = {"lemma:plan/VERB": 1, "lemma:plan/NOUN": 1}


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        (ProfileConfig(), PLAN | {"term:bond issue/NOUN": 1}),
        (ProfileConfig(pos=False), {"lemma:plan": 2, "term:bond issue": 1}),
        (ProfileConfig(names=True), PLAN | {"term:bond issue/NOUN": 1, "name:ibm": 1}),
    ],
)
def test_features(config, expected):
    assert bag_of(ANALYSIS, config) == expected


def test_unknown_term_falls_back_to_its_words():
    words = {"lemma:bond/NOUN": 1, "lemma:issue/NOUN": 1}
    assert bag_of(ANALYSIS, ProfileConfig(), known=set()) == PLAN | words


@pytest.mark.parametrize("new", ["big bond issue", "issue price index"])
def test_unknown_term_does_not_hide_a_known_one(new):
    words = ["big", "bond", "issue", "price", "index"]
    parse = parsed("\n".join(f"{word} {word} NOUN 0 dep" for word in words))

    def marked(*terms):
        return UnitFinder(Entry(kind="term", text=text) for text in terms).mark(Batch.of([parse]))[
            0
        ]

    trained = bag_of(marked("bond issue"), ProfileConfig())
    assert bag_of(marked("bond issue", new), ProfileConfig(), known=trained) == trained
    assert "term:bond issue/NOUN" not in bag_of(marked("bond issue", new), ProfileConfig())
