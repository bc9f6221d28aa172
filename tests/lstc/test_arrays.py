"""What is done on a batch's arrays agrees with the plain version, whatever the batch and caches."""

import gc
import random
import subprocess
import sys
import weakref

import numpy as np
import pytest

import lstc
from lstc import Story
from lstc.classifiers.svm.config import SvmConstants
from lstc.classifiers.svm.features import FeatureFinder
from lstc.classifiers.svm.vectorizer import Vectorizer
from lstc.classifiers.topic_weights import TopicWeights
from lstc.data.analysis import Analysis, Name, Span, Term
from lstc.data.spelling import name_pieces
from lstc.data.value import pack, unpack
from lstc.linguistics import batch as batch_module
from lstc.linguistics.batch import Batch
from lstc.linguistics.distilled import runs
from lstc.linguistics.distilled.parsing import parse_fast
from lstc.linguistics.distilled.tokenizer import Tokenizer, shared_tokenizer
from lstc.linguistics.lookup.phrases import Phrases, pieces
from lstc.models.analyser import analyser_for
from lstc.util.arrays import Sparse
from tests import plain
from tests.support import GRAIN, OIL

PIPELINE = "en_core_web_sm"
SEEDS = pytest.mark.parametrize("seed", range(5))

WORDS = [
    *f"{GRAIN['body']} {OIL['body']}".split(),
    *("U.S.", "isn't", "Corp.", "1,234.5", "5km", "Bonn", "McCoy", "İZMİR", "café", "日本", "🌾"),
    *("a", "www", "com", "XIV", "x" * 130, "\x03", "\x7f", "\xad"),
]
JOINTS = [" "] * 20 + [*"-/.,'(<>\n\t\xa0", "'s ", "\n\n", "\r\n  ", "\n\n\x03\n\n"]
TOKENS = [
    "oil",
    "Oil",
    "oils",
    "rate",
    "rates",
    "u.s.",
    "oil-rate",
    "at",
    "瑡",
    "-",
    "--",
    ",",
    "7",
]


def random_story(chance):
    def text(most):
        parts = (
            chance.choice(WORDS) + chance.choice(JOINTS) for _ in range(chance.randint(0, most))
        )
        return chance.choice([str, str, str.upper])("".join(parts))

    return Story(title=text(4), body=text(40))


def random_analysis(chance):
    words = chance.choices(TOKENS, k=(length := chance.choice([0, 1, 2, 9, 9, 14])))

    def spans(kind, **fields):
        starts = chance.sample(range(length), min(length, chance.randrange(3)))
        return [kind(start=at, end=at + 1, text=chance.choice(TOKENS), **fields) for at in starts]

    return Analysis(
        words=words,
        spaces=[chance.random() < 0.6 for _ in words],
        lemmas=[chance.choice([it, it, it, "oil", "crude oil"]) for it in words],
        pos=chance.choices(["NOUN", "VERB", "DET"], k=length),
        heads=list(range(length)),
        deps=[""] * length,
        breaks=[at for at in range(1, length) if chance.random() < 0.1],
        headline_length=chance.randint(0, length),
        names=spans(Name, type="ORG"),
        terms=spans(Term, pos="NOUN"),
        functions=spans(Span),
    )


@pytest.fixture(scope="module")
def fast(corpus):
    return lstc.train(lstc.read_stories(corpus), analysis="fast")


@SEEDS
def test_fast_tokens_tags_and_lemmas(fast, seed, monkeypatch):
    if seed % 2:  # A new table, in which runs share their chains.
        monkeypatch.setattr(runs, "_CHAINS", 2)
        monkeypatch.setattr(runs, "MAX_RUNS", 0)
        parse_fast(PIPELINE, fast.file.distilled, [])
    chance, nlp = random.Random(seed), shared_tokenizer(PIPELINE)._nlp
    stories = [random_story(chance) for _ in range(25)]
    batch = parse_fast(PIPELINE, fast.file.distilled, stories)
    for story, it in zip(stories, batch, strict=True):
        rows = list(zip(it.words, it.spaces, it.lemmas, it.pos, strict=True))
        expected = list(plain.fast_tokens(story, nlp, fast.file.distilled))
        assert [rows[span.start : span.stop] for span in it.passages() if span] == expected
    assert_ids_spell_the_tokens(batch)


def test_failure_in_the_tokenizer_spoils_no_later_story(fast, monkeypatch):
    stories = [Story(title="Quite unheard-of wordings")]
    with monkeypatch.context() as patch:
        patch.setattr(Tokenizer, "cuts", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            parse_fast(PIPELINE, fast.file.distilled, stories)
    (analysis,) = parse_fast(PIPELINE, fast.file.distilled, stories)
    assert analysis.text(0, 9) == stories[0].title


@SEEDS
def test_topics_are_the_same_in_a_batch_and_alone_in_another_process(fast, seed):
    chance, analyser = random.Random(seed), analyser_for(fast.file, None)
    stories = [random_story(chance) for _ in range(12)]
    together = fast.identify(analyser.analyse_batch(stories))
    sent = [unpack(Analysis, pack(analyser.analyse(it))) for it in stories]
    assert together == [fast.identify([it])[0] for it in sent]
    assert any(it.topics for it in together)


def assert_ids_spell_the_tokens(batch):
    forms = [form for it in batch for form in zip(it.words, it.lemmas, it.pos, strict=True)]
    assert [batch.forms.ids.listed[it] for it in batch.ids] == forms


@SEEDS
def test_ids_follow_the_tokens_and_are_bounded(seed, monkeypatch):
    monkeypatch.setattr(batch_module, "MAX_FORMS", 20)
    monkeypatch.setattr(batch_module, "_RECENT", 8)
    monkeypatch.setattr(Batch, "_shared", batch_module.Forms())
    chance = random.Random(seed)
    for _ in range(40):
        batch = Batch.of([random_analysis(chance) for _ in range(3)])
        assert len(batch.forms.ids) <= 20 + len(batch.ids)
        assert_ids_spell_the_tokens(batch)
        assert_ids_spell_the_tokens(
            batch.with_analyses({chance.randrange(3): random_analysis(chance)})
        )


def test_table_of_forms_does_not_keep_its_stage():
    batch, phrases = Batch.of([random_analysis(random.Random(0))]), Phrases()
    phrases.add("oil", None)
    phrases.find(batch)
    kept = weakref.ref(phrases)
    del phrases
    gc.collect(0)
    assert kept() is None


@SEEDS
@pytest.mark.parametrize(("cut", "language"), [(pieces, None), (pieces, "en"), (name_pieces, None)])
def test_phrases(seed, cut, language):
    chance, phrases = random.Random(seed), Phrases(cut, language)
    texts = {" ".join(chance.choices(TOKENS, k=chance.choice([1, 2, 2, 2, 3]))) for _ in range(12)}
    for text in texts:
        phrases.add(text, text)
    batch = Batch.of([random_analysis(chance) for _ in range(25)])
    expected = [sorted(plain.matches(texts, it, cut, language)) for it in batch]
    found = phrases.find(batch)
    assert [sorted(found.get(story, [])) for story in range(len(batch))] == expected
    assert any(expected)


@SEEDS
def test_svm_features_and_vectors(seed):
    chance, constants = random.Random(seed), SvmConstants(lead_tokens=3)
    known, new = ([random_analysis(chance) for _ in range(count)] for count in (8, 40))
    bags = FeatureFinder(constants).bags(Batch.of(known))
    assert bags == [plain.svm_features(it, constants) for it in known]
    vectorizer, learnt = Vectorizer.learn(bags, constants)
    vectors = vectorizer.vectors(known + new).toarray()
    expected = np.array([plain.svm_vector(it, vectorizer) for it in known + new])
    assert vectors == pytest.approx(expected, abs=1e-12)
    assert learnt.shape == (len(known), vectors.shape[1])
    alone = [vectorizer.vectors([it]).toarray()[0] for it in known + new]
    assert np.array_equal(vectors, alone)


@SEEDS
@pytest.mark.parametrize("topics", [1, 30])
def test_topic_weights_are_the_matrix(seed, topics):
    chance = np.random.default_rng(seed)
    is_there = chance.random((40, topics)) < chance.random((40, 1)) ** 2
    matrix = Sparse(chance.normal(size=is_there.shape) * is_there, dtype=np.float32)
    vectors = Sparse(chance.random((6, 40)) * (chance.random((6, 40)) < 0.3))
    weights, (rows, columns) = TopicWeights(matrix), np.indices(matrix.shape).reshape(2, -1)
    assert weights.sums(vectors, vectors.data) == pytest.approx((vectors @ matrix).toarray())
    assert np.array_equal(weights.at(rows, columns), matrix.toarray().ravel())
    with pytest.raises(ValueError, match="other features"):
        weights.sums(Sparse((1, 41)), np.empty(0))


def test_model_is_loaded_without_numba(fast, tmp_path):
    fast.save(file := tmp_path / "m")
    code = f"import sys, lstc; lstc.load_model({str(file)!r}); assert 'numba' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
