"""What the topics that an editor names come to."""

import pytest

from lstc.data.result import Topic
from lstc.data.taxonomy import Concept, Taxonomy
from lstc.errors import TreviError
from trevi.client.topic_names import TopicNames

TAXONOMY = Taxonomy(
    concepts={
        "1": Concept(label="Sport"),
        "11": Concept(label="Tennis", parents=["1"]),
        "12": Concept(label="Jousting", parents=["1"], retired=True),
    }
)
NAMES = TopicNames(TAXONOMY, ["grain"], [Topic(topic="old", label="Former", score=1)])


def test_adding_implies_ancestors_and_removing_takes_descendants():
    assert NAMES.decide(["tennis"], []).add == {"11": "Tennis", "1": "Sport"}
    assert NAMES.decide([], ["1"]).remove == ["1", "11", "12"]
    assert NAMES.decide([], ["Tennis"]).remove == ["11"]


def test_known_topics_are_found_whatever_their_spelling():
    decision = NAMES.decide([" GRAIN "], ["former"])
    assert (decision.add, decision.remove) == ({"grain": None}, ["old"])


def test_new_topic_is_allowed_and_a_near_name_is_pointed_out():
    assert NAMES.decide(["tenis"], []).add == {"tenis": None}
    assert (NAMES.is_new("tenis"), NAMES.hint("tenis")) == (True, "did you mean 'Tennis'?")
    assert NAMES.hint("space") is None


def test_new_topic_goes_under_the_parent_that_its_separator_names():
    names = TopicNames(Taxonomy(separator="/"), ["sport", "sport/golf"], [])
    assert list(names.decide(["sport / padel"], []).add) == ["sport/padel", "sport"]


@pytest.mark.parametrize(
    ("add", "remove", "words"),
    [
        ([], [], "nothing to correct"),
        ([" "], [], "empty"),
        ([], ["grian"], "did you mean 'grain'"),
        (["tennis"], ["sport"], "Cannot remove 'Sport'"),
        (["jousting"], [], "retired"),
    ],
)
def test_mistakes(add, remove, words):
    with pytest.raises(TreviError, match=words):
        NAMES.decide(add, remove)
