import pytest

from lstc import Story, read_stories
from lstc.classifiers.profile import features
from lstc.classifiers.profile.config import ProfileConfig
from lstc.data.analysis import Analysis
from lstc.data.lexicon import Entry, Lexicon
from lstc.data.result import Relation
from lstc.linguistics.analyser import Analyser
from lstc.linguistics.pipeline import Pipeline, shared_pipeline
from trevi.starter import CORPUS


def bag_of(analysis):
    bag = features.bag_of(analysis, ProfileConfig())
    return {feature.removeprefix("lemma:"): count for feature, count in bag.items()}


@pytest.fixture
def analyser():
    return Analyser(shared_pipeline("en_core_web_sm"), Lexicon())


def test_story_gets_lemmas_typed_names_and_relations(analyser):
    analysis = analyser.analyse(Story(body="Cargill Inc bought cheap cargoes in Brazil on Monday."))
    assert [(name.text, name.type) for name in analysis.names] == [
        ("Cargill Inc", "ORG"),
        ("Brazil", "GPE"),
    ]
    assert analysis.relations == [Relation(subject="Cargill Inc", verb="buy", object="cargo")]
    assert bag_of(analysis) == {"buy/VERB": 1, "cheap/ADJ": 1, "cargo/NOUN": 1}


def test_noun_and_verb_are_different_features_and_names_are_none(analyser):
    bag = bag_of(analyser.analyse(Story(body="They ship grain on a Japanese ship.")))
    assert bag == {"ship/VERB": 1, "grain/NOUN": 1, "ship/NOUN": 1}


def test_headline_in_capitals_is_read_as_words_and_kept_as_written(analyser):
    analysis = analyser.analyse(Story(title="FARMERS EXPECT A LARGE HARVEST", body="It rained."))
    assert analysis.text(0, analysis.headline_length) == "FARMERS EXPECT A LARGE HARVEST"
    assert {"farmer/NOUN", "harvest/NOUN"} <= bag_of(analysis).keys()


def test_lexicon_overrides_the_pipeline(analyser):
    lexicon = Lexicon([Entry(kind="lemma", text="DLRS", lemma="dollar", pos="NOUN")])
    analysis = Analyser(analyser.pipeline, lexicon).analyse(Story(body="It cost five dlrs."))
    assert bag_of(analysis)["dollar/NOUN"] == 1


def test_shipped_functional_expressions_are_no_features_and_no_events(analyser):
    story = Story(body="According to traders, mills bought in order to sell.")
    analysis = Analyser.for_pipeline("en_core_web_sm", None).analyse(story)
    assert [it.text for it in analysis.functions] == ["according to", "in order to"]
    assert bag_of(analyser.analyse(story)).keys() - bag_of(analysis) == {
        "accord/VERB",
        "order/NOUN",
    }


def test_entries_hold_in_their_own_language_and_senses_go_to_content_words(analyser):
    def sense(text, pos, key, language):
        return Entry(kind="sense", text=text, pos=pos, id=key, type="c", language=language)

    lexicon = Lexicon(
        [
            Entry(kind="term", text="bond issue"),
            Entry(kind="term", text="large bank", language="pt"),
            sense("bank", "NOUN", "river", "en"),
            sense("bank", "NOUN", "ours", None),
            sense("plan", "NOUN", "not the verb", "en"),
            sense("bond", "NOUN", "inside the term", "en"),
            sense("bond issue", "NOUN", "whole", "en"),
        ]
    )
    analysis = Analyser(analyser.pipeline, lexicon).analyse(
        Story(body="Large banks plan bond issues.")
    )
    assert [(it.lemma, it.sense) for it in analysis.senses] == [
        ("bond issue", "whole"),
        ("bank", "ours"),
    ]
    assert analysis.relations == [Relation(subject="bank", verb="plan", object="bond issue")]


def test_text_with_no_tokens_is_an_empty_analysis(analyser):
    assert analyser.analyse(Story(title="\x01")).words == []


def test_corpus_is_analysed_as_single_stories_are_and_only_once(analyser, tmp_path, monkeypatch):
    monkeypatch.setattr("lstc.util.cache.cache_folder", lambda name: tmp_path)
    monkeypatch.setattr("lstc.linguistics.corpus._WORTH_A_POOL", 0)
    stories = list(read_stories(CORPUS[0]))
    stories.insert(20, stories[3])
    singly = [analyser.analyse(story) for story in stories]
    assert list(analyser.analyse_corpus(stories)) == singly

    monkeypatch.setattr("lstc.linguistics.corpus._WORTH_A_POOL", 10**9)
    monkeypatch.setattr(Pipeline, "parse", lambda *_: pytest.fail("parsed again"))
    assert list(analyser.analyse_corpus(stories)) == singly


def test_columns_must_agree():
    with pytest.raises(ValueError, match="different lengths"):
        Analysis(words=["a"], spaces=[], lemmas=[], pos=[], heads=[], deps=[])
