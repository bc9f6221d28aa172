import pytest

import lstc
from lstc import Story
from lstc.data.analysis import Rule
from lstc.data.lexicon import Entry, Lexicon
from lstc.data.taxonomy import Concept, Taxonomy
from lstc.evaluation.measure import measure
from lstc.formats.intake import admit
from lstc.formats.vocabularies.entries import read_entries
from lstc.linguistics.analyser import Analyser
from lstc.models.overrides import OverrideRules
from lstc.offline import Tagger, outcomes
from tests.support import GRAIN, OIL

IBM = Entry(
    kind="name",
    text="International Business Machines Corp",
    type="ORG",
    aliases=["Big Blue"],
    id="IBM",
    other_ids=["Q37156"],
)


def force(text, topic):
    return Entry(kind="force", text=text, topic=topic)


def suppress(text, topic):
    return Entry(kind="suppress", text=text, topic=topic)


def analysed(text, *entries):
    return Analyser.for_pipeline("en_core_web_sm", Lexicon(entries)).analyse(Story(body=text))


def classified(model, story, *entries):
    return Tagger(model, Lexicon(entries)).classify([Story(**OIL), Story(**story)])[1]


def reasons(topics):
    return {it.topic: [(clue.kind, clue.text) for clue in it.evidence] for it in topics or ()}


@pytest.fixture(scope="module")
def nested(corpus):
    paths = {"grain": "goods/farm/grain", "crude": "goods/crude", "earn": "earn"}
    stories = [
        story.model_copy(update={"source_topics": [paths[story.source_topics[0]]]})
        for story in lstc.read_stories(corpus)
    ]
    return lstc.train(stories, separator="/")


@pytest.mark.parametrize(
    ("rule", "text", "matches"),
    [
        ("wheat harvest", "Two Wheat Harvests failed.", True),
        ("wheat harvest", "The wheat and the harvest.", False),
        ("corn", "They cut a corner.", False),
        ("acquire", "Acme acquired a mill.", True),
        ("wheat", "The Canadian Wheat Board met.", True),
        ("Apple", "An apple fell.", False),
        ("Apple Inc", "Shares of Apple, Inc. fell.", True),
        ("China", "The U.S.-China talks ended.", True),
        ("IBM", "Shares of Big Blue fell.", True),
        ("Q37156", "Shares of Big Blue fell.", True),
        ("q37156", "Shares of Big Blue fell.", False),
        ("International Business Machines", "Shares of Big Blue fell.", True),
        ("Big Blue", "International Business Machines Corp fell.", True),
        ("IBM", "The big blue sea.", False),
    ],
)
def test_rule_matches_as_a_term_or_as_a_name_and_changes_nothing_else(rule, text, matches):
    analysis = analysed(text, IBM, force(rule, "x"))
    assert analysis.rules == ([Rule(kind="force", text=rule, topic="x")] if matches else None)
    assert analysis.model_copy(update={"rules": None}) == analysed(text, IBM)


@pytest.mark.parametrize("method", ["svm", "lstc", "tree-kernel"])
def test_embedded_rules_apply_with_every_method_and_teach_it_nothing(corpus, method):
    stories = list(lstc.read_stories(corpus))
    rules = [force("wheat", "EARN"), force("wheat", "new"), suppress("corn", "grain")]
    plain = lstc.train(stories, method=method)
    ruled = lstc.train(stories, method=method, lexicon=Lexicon(rules))
    assert repr(ruled.file.classifier_parts()) == repr(plain.file.classifier_parts())

    story = Story(title="Report on the wheat and the corn")
    (before,), (after,) = lstc.classify(plain, [story]), lstc.classify(ruled, [story])
    assert reasons(after.topics) == {"earn": [("rule", "wheat")], "new": [("rule", "wheat")]}
    assert [it.score for it in after.topics] == [1, 1]
    assert reasons(after.suppressed) == {"grain": [("rule", "corn")]}
    assert after.suppressed[0].score == before.topics[0].score
    assert admit(after.to_record()) == story


def test_suppressing_what_the_model_does_not_give_leaves_no_trace(model):
    result = classified(model, GRAIN, suppress("wheat", "crude"))
    assert result == classified(model, GRAIN)
    assert "suppressed" not in result.to_record()


def test_forced_topic_implies_its_ancestors(nested):
    result = classified(nested, {"title": "Zebras yawn"}, force("zebra", "goods/farm/meat"))
    implied = [("narrower", "goods/farm/meat")]
    assert reasons(result.topics) == {
        "goods/farm/meat": [("rule", "zebra")],
        "goods/farm": implied,
        "goods": implied,
    }


def test_suppression_takes_descendants_even_forced_ones(nested):
    rules = suppress("corn", "goods"), force("wheat", "goods/farm/meat")
    result = classified(nested, GRAIN, *rules)
    lost = ["goods", "goods/farm", "goods/farm/grain", "goods/farm/meat"]
    assert result.topics == []
    assert reasons(result.suppressed) == {topic: [("rule", "corn")] for topic in lost}


def test_ancestor_goes_only_if_nothing_else_gives_it(nested):
    story = {"title": "Zebras yawn"}
    rules = force("zebra", "goods/farm/grain"), suppress("Zebras", "goods/farm/grain")
    result = classified(nested, story, *rules, force("zebra", "goods/crude"))
    assert reasons(result.topics).keys() == {"goods/crude", "goods"}
    assert reasons(result.suppressed) == {
        "goods/farm/grain": [("rule", "Zebras")],
        "goods/farm": [("rule", "Zebras")],
    }
    assert "goods" in reasons(classified(nested, GRAIN, suppress("corn", "goods/farm")).topics)


def test_ancestor_that_the_model_only_implied_goes_with_its_child(nested, monkeypatch):
    score = type(nested.classifier).score

    def leaves_only(*arguments):
        scores = score(*arguments)
        scores.margins[:, [nested.card.topics.index(it) for it in ("goods", "goods/farm")]] = -1
        return scores

    monkeypatch.setattr(type(nested.classifier), "score", leaves_only)
    result = classified(nested, GRAIN, suppress("corn", "goods/farm/grain"))
    assert result.topics == []
    assert reasons(result.suppressed)["goods"] == [("rule", "corn")]


def test_topic_is_named_by_its_label_unless_that_is_ambiguous(caplog):
    labels = {"t:1": "Grain", "t:2": "Other", "t:3": "Other"}
    taxonomy = Taxonomy(concepts={code: Concept(label=it) for code, it in labels.items()})
    rules = [Rule(kind="force", text="x", topic=topic) for topic in ("grain", "other")]
    (forced,) = OverrideRules(list(labels), taxonomy).overrides(rules).forced
    assert (forced.topic, forced.label) == ("t:1", "Grain")
    assert "could mean t:2 or t:3" in caplog.text


def test_evaluation_counts_what_rules_do(model):
    stories = [Story(**GRAIN, source_topics=["new"]), Story(**OIL, source_topics=["crude"])]
    rules = [force("wheat", "new"), suppress("wheat", "grain"), force("refinery", "wrong")]
    evaluation = measure(*outcomes([model], stories, lexicon=Lexicon(rules)))
    assert {it.topic: it.f1 for it in evaluation.topics} == {"new": 1, "crude": 1, "wrong": 0}
    assert evaluation.micro_precision == pytest.approx(2 / 3)


def test_table_gives_one_text_several_rules_and_a_term_no_topic(tmp_path):
    (path := tmp_path / "rules.csv").write_text(
        "kind,text,topic\nforce,wheat,grain\nforce,wheat,\nterm,bond issue,debt\n"
    )
    entries = read_entries(path, {"topic": "food"}, on_error=pytest.fail)
    assert [it.topic for it in entries] == ["grain", "food", None]
