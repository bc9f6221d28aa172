import itertools
import random

import pytest
import spacy
from spacy.language import Language
from threadpoolctl import threadpool_limits

import lstc
from benchmarks.analysis import agreement, annotations, main, stock_annotations
from lstc.data.story import Story
from lstc.linguistics import reader
from lstc.linguistics.download import locate
from lstc.linguistics.pipeline import Pipeline, shared_pipeline
from lstc.linguistics.spacy_speedups import memo
from lstc.linguistics.spacy_speedups.labels import Labeller
from lstc.linguistics.spacy_speedups.network import speed_up_networks
from lstc.linguistics.spacy_speedups.reader import FastReader
from lstc.linguistics.spacy_speedups.transitions import NameFinder, Parser

ENGLISH = "en_core_web_sm"
# With the words that the attribute ruler's longer patterns look for.
STORY = Story(
    title="CARGILL BUYS WHEAT",
    body="Cargill has bought wheat from the Soviet Union, traders in Chicago said.\n\n"
    "There is no more. Let's go, y'all: we're gonna sell, and it ain't nothin' that I gotta do.",
)


@Language.component("shout_nouns")
def shout_nouns(doc):
    for token in doc:
        if token.pos_ == "NOUN":
            token.lemma_ = token.lemma_.upper()
    return doc


def load():
    return spacy.load(locate(ENGLISH))


def saved(nlp, folder, level="full"):
    nlp.to_disk(folder)
    return Pipeline(str(folder), level)


def invented(number):
    """A story of words that no other holds."""
    return Story(body=" ".join(f"The zq{number}x{at}ers fell." for at in range(10)))


@pytest.fixture(scope="module")
def stock():
    return load()


def test_full_reads_as_stock_spacy_does(stock):
    assert annotations(shared_pipeline(ENGLISH).parse(STORY)) == stock_annotations(stock, STORY)
    for level in ("full", "tags"):
        assert isinstance(shared_pipeline(ENGLISH, level)._reader, FastReader)


def misread(self, token, rules):
    return reader.Labels.of(token, "wrong")


def crash(self, token, rules):
    raise AttributeError("spaCy has moved on")


@pytest.mark.parametrize(("fault", "cause"), [(misread, "differently"), (crash, "moved on")])
def test_faulty_speedups_give_way_to_stock_spacy(fault, cause, stock, monkeypatch, caplog):
    monkeypatch.setattr(Labeller, "_label", fault)
    assert annotations(Pipeline(ENGLISH).parse(STORY)) == stock_annotations(stock, STORY)
    assert cause in caplog.text


def test_speedups_can_be_switched_off(stock, monkeypatch, caplog):
    monkeypatch.setattr(Labeller, "_label", crash)
    monkeypatch.setenv("TREVI_SPACY_SPEEDUPS", "off")
    assert annotations(Pipeline(ENGLISH).parse(STORY)) == stock_annotations(stock, STORY)
    assert "speed-ups" not in caplog.text


@pytest.mark.parametrize("corpus_name", ["reuters21578", "tribuna"])
def test_both_levels_agree_with_stock_spacy_on_news(data, corpus_name):
    name = str(data / "pipelines/pt_bosque_sm") if corpus_name == "tribuna" else ENGLISH
    file = data / "corpora" / corpus_name / "train.jsonl.gz"
    stories = list(itertools.islice(lstc.read_stories(file), 20))
    nlp = spacy.load(locate(name))
    expected = [stock_annotations(nlp, story) for story in stories]

    assert agreement(shared_pipeline(name), stories, expected) >= 0.999
    assert isinstance(shared_pipeline(name)._reader, FastReader)
    # Without a parse, "has" is always an auxiliary and "that" a determiner.
    assert agreement(shared_pipeline(name, "tags"), stories, expected) >= 0.98


def test_shuffled_words_are_parsed_as_by_stock_spacy(stock):
    """Nonsense brings out the rare moves: going back for a head, and replacing one."""
    words = STORY.body.split()
    chance = random.Random(0)
    for _ in range(15):
        story = Story(body=" ".join(chance.choices(words, k=chance.randint(1, 60))))
        assert annotations(shared_pipeline(ENGLISH).parse(story)) == stock_annotations(stock, story)


def test_english_pipeline_takes_every_speedup():
    nlp = load()
    assert Labeller(nlp).replaced == ["lemmatizer", "attribute_ruler"]
    speed_up_networks(nlp)
    assert Parser.knows(nlp.get_pipe("parser"))
    assert NameFinder.knows(nlp.get_pipe("ner"))
    for name in ("tok2vec", "ner"):
        assert "speedup" in [node.name for node in nlp.get_pipe(name).model.walk()]


def test_tags_has_lemmas_and_no_syntax():
    parse = shared_pipeline(ENGLISH, "tags").parse(Story(body="Cargill bought the mills."))
    assert parse.lemmas == ["Cargill", "buy", "the", "mill", "."]
    assert parse.pos == ["PROPN", "VERB", "DET", "NOUN", "PUNCT"]
    assert (parse.heads, parse.deps) == ([0, 1, 2, 3, 4], [""] * 5)
    assert parse.names == parse.finite == []


def test_each_level_is_one_pipeline_with_its_own_fingerprint():
    assert shared_pipeline(ENGLISH) is shared_pipeline(ENGLISH, level="full")
    assert shared_pipeline(ENGLISH).fingerprint != shared_pipeline(ENGLISH, "tags").fingerprint


@pytest.mark.parametrize("level", ["full", "tags"])
def test_story_may_be_one_word_or_invisible(level):
    pipeline = shared_pipeline(ENGLISH, level)
    assert pipeline.parse(Story(title="Wheat")).words == ["Wheat"]
    assert pipeline.parse(Story(title="\u200b")).words == []


def test_story_longer_than_a_batch_reads_the_same(stock, monkeypatch):
    monkeypatch.setattr(reader, "_BATCH_CHARACTERS", 30)
    assert annotations(shared_pipeline(ENGLISH).parse(STORY)) == stock_annotations(stock, STORY)


def add_reader_of_lemmas(nlp):
    nlp.add_pipe("shout_nouns")


def add_reader_of_other_attributes(nlp):
    nlp.get_pipe("attribute_ruler").add([[{"IS_TITLE": True}]], {"LEMMA": "someone"})


def add_rule_with_an_operator(nlp):
    pattern = [{"LOWER": "bought"}, {"OP": "?"}, {"LOWER": "from"}]
    nlp.get_pipe("attribute_ruler").add([pattern], {"LEMMA": "whence"}, index=-1)


def add_rule_for_a_middle_word(nlp):
    pattern = [{"TAG": {"NOT_IN": ["DT"]}}, {}, {"ORTH": {"REGEX": "^fr"}}]
    nlp.get_pipe("attribute_ruler").add([pattern], {"LEMMA": "goods"}, index=-2)


def add_names_of_a_new_type(nlp):
    nlp.add_pipe("entity_ruler", before="ner").add_patterns([{"label": "CROP", "pattern": "wheat"}])


def add_sentence_ends_before_the_parser(nlp):
    nlp.add_pipe("sentencizer", first=True, config={"punct_chars": ["from", ","]})


@pytest.mark.parametrize(
    "change",
    [
        add_sentence_ends_before_the_parser,
        add_reader_of_lemmas,
        add_reader_of_other_attributes,
        add_rule_with_an_operator,
        add_rule_for_a_middle_word,
        add_names_of_a_new_type,
    ],
)
def test_changed_pipeline_reads_as_stock_spacy_does(change, stock, tmp_path):
    change(nlp := load())
    found = annotations((pipeline := saved(nlp, tmp_path)).parse(STORY))
    assert isinstance(pipeline._reader, FastReader)
    assert found == stock_annotations(nlp, STORY)
    assert found != stock_annotations(stock, STORY)


def test_unrecognised_network_runs_as_stock(tmp_path):
    nlp = spacy.blank("en")
    network = {"tok2vec": {"window_size": 2}}  # Of spaCy's default, which is HashEmbedCNN.
    nlp.add_pipe("ner", config={"model": network}).add_label("ORG")
    nlp.initialize()
    assert annotations(saved(nlp, tmp_path).parse(STORY)) == stock_annotations(nlp, STORY)


def test_vectors_do_not_depend_on_what_was_read_before():
    cold, warm = load(), load()
    for nlp in (cold, warm):
        speed_up_networks(nlp)
    for word in STORY.body.split()[::2]:
        warm(f"{word} and")
    assert cold(STORY.body).tensor.tobytes() == warm(STORY.body).tensor.tobytes()


def test_vectors_do_not_depend_on_the_number_of_threads():
    subject, vectors = FastReader(load()), set()
    for threads in (1, 2):
        with threadpool_limits(threads), subject.reading([STORY.body * 9]) as read:
            vectors |= {doc.tensor.tobytes() for doc, _ in read}
    assert len(vectors) == 1


def test_caches_level_off_with_ever_new_words_and_change_nothing(monkeypatch):
    monkeypatch.setattr(memo, "MAX_ENTRIES", 50)
    monkeypatch.setattr(reader, "MAX_KEPT_STRINGS", 100)
    monkeypatch.setattr(reader, "_MAX_CACHED_LEMMAS", 50)
    memos = []
    monkeypatch.setattr(memo.BatchMemo, "__init__", lambda self: memos.append(self))
    pipeline = Pipeline(ENGLISH)
    nlp = pipeline._reader._nlp
    first = pipeline.parse(invented(0))

    for number in range(1, 15):
        pipeline.parse(invented(number))
    strings = len(nlp.vocab.strings)
    for number in range(15, 30):
        pipeline.parse(invented(number))

    assert len(nlp.vocab.strings) == strings
    assert 0 < max(map(len, [*memos, nlp.get_pipe("lemmatizer").cache])) < 100
    assert pipeline.parse(invented(0)) == first
    # The second time, the caches hold words that the vocabulary has dropped.
    assert pipeline.parse(STORY) == pipeline.parse(STORY) == shared_pipeline(ENGLISH).parse(STORY)


def test_benchmark_prints_a_line_for_each_level(corpus, capsys):
    main([str(corpus), ENGLISH, "--stories", "3"])
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()] == ["full", "tags"]
