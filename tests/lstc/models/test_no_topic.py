"""Why a story has no topic."""

import pytest

import lstc
from lstc import Story
from lstc.data.correction import TopicEdits
from lstc.data.lexicon import Entry, Lexicon
from lstc.data.no_topic import why_no_topic
from lstc.offline import Tagger
from tests.support import GRAIN, lines


def classified(model, *entries, **story):
    return Tagger(model, Lexicon(entries)).classify([Story(**story)])[0]


def test_story_with_a_topic_has_no_such_key(model):
    assert "no_topic" not in classified(model, **GRAIN).to_record()


@pytest.mark.parametrize("method", ["svm", "lstc"])
def test_unknown_words_have_no_nearest_topic(corpus, method):
    result = classified(lstc.train(lstc.read_stories(corpus), method=method), body="Zyx qwv.")
    assert (result.topics, why_no_topic(result)) == ([], "The model knows none of its words.")


def test_unfamiliar_story_is_told_from_a_close_miss(model, monkeypatch):
    assert classified(model, body="Officials met.").no_topic.cause == "unfamiliar"
    monkeypatch.setattr("lstc.classifiers.decision.Decision.margins", lambda _, it: it - 1e6)
    result = classified(model, **GRAIN)
    assert why_no_topic(result).startswith("No topic reached its threshold. Nearest: grain ")
    assert result.reason is None  # It was classified, so the desk still offers it for review.


def test_rule_is_named_as_the_cause(model):
    result = classified(model, Entry(kind="suppress", text="wheat", topic="grain"), **GRAIN)
    assert (result.no_topic.cause, result.suppressed[0].topic) == ("rule", "grain")
    assert "grain" not in [it.topic for it in result.no_topic.nearest]


def test_editor_is_the_cause_until_a_topic_is_added(model):
    removal = TopicEdits(remove=["grain"])
    removed = removal.applied_to(classified(model, **GRAIN))
    assert why_no_topic(removed).startswith("An editor removed its topics. It had: grain ")
    assert removal.applied_to(removed) == removed
    assert TopicEdits(add={"earn": None}).applied_to(removed).no_topic is None


def test_language_without_a_model_is_named(model):
    assert "language 'fr'" in why_no_topic(classified(model, **GRAIN, language="fr"))


def test_explanation_is_no_part_of_a_result_that_is_fed_again(model, tmp_path):
    result = classified(model, id="1", body="Zyx qwv.")
    (file := tmp_path / "results.jsonl").write_text(lines([result.to_record()]))
    assert [it.meta for it in lstc.read_stories(file)] == [result.meta]
