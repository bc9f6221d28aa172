"""The analysis levels below `full`, and the distilled model of `fast`."""

import numpy as np
import pytest
import spacy

import lstc
from lstc import ModelError, Story
from lstc.data.analysis import Analysis
from lstc.data.lexicon import Entry, Lexicon
from lstc.data.value import pack, unpack
from lstc.linguistics.distilled import wordlist
from lstc.linguistics.distilled.lemmatiser import Lemmatiser
from lstc.linguistics.distilled.model import distillation_sample
from lstc.linguistics.distilled.parsing import parse_fast
from lstc.linguistics.distilled.tagger import GAP, PosTagger
from lstc.linguistics.distilled.tokenizer import Tokenizer
from lstc.linguistics.pipeline import shared_pipeline
from lstc.models.analyser import analyser_for
from lstc.training.retrain import Retrainer
from lstc.util.memo import Memo
from tests.support import GRAIN, OIL

ODD_STORIES = [
    Story(**GRAIN),
    Story(),
    Story(title="U.S. WHEAT ISN'T CHEAP, İZMİR SAYS", body="One.\n\nIt rose 1,234.5 (or 3%)."),
    Story(title="..."),
    Story(body='Acme Corp. cannot buy "crude," Mr. Lee said; 日本 🌾 ' + "x" * 500),
    Story(**OIL),
]


@pytest.fixture(scope="module")
def models(corpus):
    stories = list(lstc.read_stories(corpus))
    return {level: lstc.train(stories, analysis=level) for level in ("tags", "fast")}


@pytest.fixture(params=["tags", "fast"])
def level(request):
    return request.param


@pytest.fixture
def fast(models):
    return analyser_for(models["fast"].file, None)


def test_saved_model_keeps_its_level_and_classifies(models, level, tmp_path):
    models[level].save(tmp_path / "m")
    model = lstc.load_model(tmp_path / "m")
    results = lstc.classify(model, [Story(**GRAIN), Story(**OIL)])
    assert model.card.analysis == level
    assert [result.topics[0].topic for result in results] == ["grain", "crude"]
    assert all(result.topics[0].evidence for result in results)


def test_lexicon_holds_but_nothing_is_parsed_or_guessed(models, level):
    entries = [
        Entry(kind="name", text="Cargill", type="ORG"),
        Entry(kind="term", text="interest rate"),
        Entry(kind="force", text="wheat", topic="grain"),
    ]
    analyser = analyser_for(models[level].file, Lexicon(entries))
    analysis = analyser.analyse(Story(body="Cargill sold wheat to Japan as interest rates fell."))
    assert [name.text for name in analysis.names] == ["Cargill"]
    assert [term.text for term in analysis.terms] == ["interest rate"]
    assert [rule.topic for rule in analysis.rules] == ["grain"]
    assert analysis.relations == []


def test_corpus_is_analysed_at_the_models_level(models, level):
    analyser = analyser_for(models[level].file, None)
    assert list(analyser.analyse_corpus(ODD_STORIES)) == analyser.analyse_batch(ODD_STORIES)


def test_retraining_keeps_the_level(models, level):
    live = models[level]
    assert Retrainer(live.file).train(live.file.examples()).id == live.id


def test_method_that_needs_a_parse_is_refused(level):
    with pytest.raises(ModelError, match=r"needs a parse.*choose the level full"):
        lstc.train([], method="tree-kernel", analysis=level)


def test_unknown_level_is_refused():
    with pytest.raises(ModelError, match="choose full, tags, fast"):
        lstc.train([], analysis="quick")


def test_student_needs_stories():
    with pytest.raises(ModelError, match="choose the level tags"):
        lstc.train([], analysis="fast")


def test_same_stories_give_the_same_fast_model(models, corpus):
    assert lstc.train(lstc.read_stories(corpus), analysis="fast").id == models["fast"].id


def test_student_repeats_what_it_was_taught(fast, corpus):
    for story in list(lstc.read_stories(corpus))[:3]:
        taught, learnt = shared_pipeline("en_core_web_sm").parse(story), fast.analyse(story)
        assert (learnt.lemmas, learnt.pos) == (taught.lemmas, taught.pos)


@pytest.mark.parametrize("story", ODD_STORIES)
def test_fast_analysis_is_valid_and_has_the_pipelines_tokens(fast, story):
    analysis, parse = fast.analyse(story), shared_pipeline("en_core_web_sm").parse(story)
    layout = {"words", "spaces", "breaks", "headline_length"}
    assert analysis.model_dump(include=layout) == parse.model_dump(include=layout)
    assert unpack(Analysis, pack(analysis)) == analysis


@spacy.registry.tokenizers("cut_after_oil")
def cut_after_oil():
    return CutAfterOil


class CutAfterOil(spacy.util.DummyTokenizer):
    """As those that look words up in a dictionary."""

    def __init__(self, nlp):
        self.vocab = nlp.vocab

    def __call__(self, text):
        words = text.replace("oil", "oil ").split()
        return spacy.tokens.Doc(self.vocab, words, spaces=[False] * len(words))


@pytest.mark.parametrize(
    ("language", "settings", "runs"),
    [
        ("da", {}, ["31.", "32.", "0.", "(3.)", "Lars'", "Anne'"]),
        ("ca", {}, ["porta-los", "porta-veu", "portes-hi"]),
        ("tr", {}, ["IMF.", "XIV.", "petrol.", "Ankara'da", "XIV.-dönem"]),
        ("en", {"nlp": {"tokenizer": {"@tokenizers": "cut_after_oil"}}}, ["oilfield"]),
    ],
)
def test_fast_tokens_are_the_pipelines_in_any_language(language, settings, runs, tmp_path):
    nlp = spacy.blank(language, config=settings)
    nlp.to_disk(tmp_path)
    tokenizer = Tokenizer(str(tmp_path))
    for run in runs:
        assert [run[at] for at in tokenizer.cuts(run)] == [token.text for token in nlp(run)]


def test_story_reads_the_same_alone_in_a_batch_and_after_the_cache_empties(fast, monkeypatch):
    together = fast.analyse_batch(ODD_STORIES * 12)
    monkeypatch.setattr(wordlist, "MAX_WORDS", 0)
    assert together == [fast.analyse(story) for story in ODD_STORIES] * 12


def test_word_list_is_bounded(models, monkeypatch):
    monkeypatch.setattr(wordlist, "MAX_WORDS", 10)
    for number in range(100):
        batch = parse_fast(
            "en_core_web_sm", models["fast"].file.distilled, [Story(title=f"w{number}")]
        )
        assert len(batch.forms.ids) <= 11


def test_memo_is_bounded():
    squares = Memo(lambda number: number**2, limit=3)
    assert [squares[number] for number in range(10)] == [number**2 for number in range(10)]
    assert len(squares) <= 3


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        (["DET", "NOUN", "PRON", "VERB"], ["PRON", "VERB"]),
        (["X", "NOUN", "X", "X"], ["X", "X"]),
        (["", "", "", ""], ["", ""]),
    ],
)
def test_tagger_tells_a_word_by_its_neighbours(tags, expected):
    tagger = PosTagger.learn([["the", "rise"], ["they", "rise"]] * 5, tags * 5)
    votes = tagger.votes([GAP, "they", "rise"])
    assert [
        tagger.tags[at] for at in tagger.best(votes, np.array([1, 2]), np.array([0, 2]))
    ] == expected


def test_lemmatiser_extends_endings_to_new_words_and_remembers_exceptions():
    plurals = {"cities": "city", "ladies": "lady", "cars": "car", "cats": "cat", "men": "man"}
    plurals |= {"dogs": "dog", "series": "series"}
    lemmatiser = Lemmatiser.learn((word, "NOUN", lemma) for word, lemma in plurals.items())
    words = ["ponies", "ships", "men", "series", "oil"]
    assert [lemmatiser.lemma(it, "NOUN") for it in words] == ["pony", "ship", "man", *words[3:]]
    assert lemmatiser.lemma("ships", "PROPN") == "ships"


def test_large_archive_is_sampled_from_end_to_end():
    stories = [Story(id=str(number), body="x" * 10_000) for number in range(1_000)]
    assert distillation_sample(stories) == stories[::4]
    assert distillation_sample(stories[:10]) == stories[:10]
