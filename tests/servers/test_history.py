"""Where rollbacks lead."""

import pytest

from lstc.data.model_card import Card
from trevi.servers.lexical.history import Publication, missing_topics, standings


def card(language, topics=(), **labels):
    fields = {"method": "svm", "pipeline": "", "pipeline_version": "", "examples": 0}
    return Card(language=language, topics=list(topics), labels=labels, **fields)


def after(steps, removed=""):
    """Each step is a model's name, after a < if it is a rollback. Capitals are another language."""
    return standings(
        Publication(it[-1], card(str(it.isupper())), "", it.startswith("<"), it[-1] in removed)
        for it in steps.split()
    )


@pytest.mark.parametrize(
    ("steps", "live", "previous", "rolled_back"),
    [
        ("a", "a", None, ""),
        ("a b X c", "c", "b", ""),
        ("a b c <b", "b", "a", "c"),
        ("a b c <b <a", "a", None, "bc"),
        ("a b c <a", "a", None, "bc"),
        ("a b <a c", "c", "a", "b"),
        ("a b <a b", "b", "a", ""),
        ("a b a <b", "b", "a", "a"),
        ("a b <a c <b", "b", "a", "c"),
    ],
)
def test_rollbacks_go_ever_further_back(steps, live, previous, rolled_back):
    models = after(steps)
    assert (models[0].id, models[0].state, models[0].previous) == (live, "live", previous)
    assert {it.id for it in models if it.state == "rolled back"} == set(rolled_back)


def test_rollback_passes_over_a_removed_model():
    assert [(it.id, it.previous) for it in after("a b c", removed="b")] == [("c", "a"), ("a", None)]
    assert after("a b <a c", removed="a")[0].previous is None


def test_topic_is_missing_where_it_was_lost_or_if_nothing_gives_it():
    cards = [
        card("en", ["grain", "oil", "04"], **{"04": "Sport"}),
        card("pt", ["grain", "futebol"]),
        card("en", ["04"], **{"04": "Sport"}),
    ]
    log = [Publication(str(number), it, "", False) for number, it in enumerate(cards)]
    asked = ["grain", "Oil", "sport", "04", "futebol", "ships", "typo"]
    assert missing_topics(asked, log, forced=["Ships"]) == {
        "grain": ["en"],
        "Oil": ["en"],
        "typo": ["en", "pt"],
    }
