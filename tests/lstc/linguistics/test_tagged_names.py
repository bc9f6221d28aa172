"""Names at the level `fast`, from the distilled name tagger."""

import io
import random
import zipfile

import msgpack
import names as benchmark
import numpy as np
import pytest
import spacy

import lstc
from lstc import ModelError, Story
from lstc.data.analysis import NOTHING, Analysis, Mention, Name
from lstc.data.lexicon import Entry, Lexicon
from lstc.data.value import pack, unpack
from lstc.linguistics.analyser import Analyser
from lstc.linguistics.batch import Batch
from lstc.linguistics.distilled.names.linear import Column, Linear
from lstc.linguistics.distilled.names.tagger import NameTagger
from lstc.linguistics.names.entities import names_in
from lstc.models.analyser import analyser_for
from lstc.models.model import Model
from lstc.query import StoryDocument, parse_query
from lstc.training.retrain import Retrainer

GIVEN = "Anna David Maria Peter Helen Robert Susan George"
SURNAMES = "Miller Schmidt Wilson Taylor Roberts Hughes Fisher Cooper Watson Palmer Foster Murphy"
FIRMS = "Boeing Siemens Nestle Toyota Chevron Unilever Pfizer Intel Exxon Sony Nokia Motorola"
COUNTRIES = "France Japan Brazil Canada India Egypt Spain Norway"

UNSEEN = Story(
    title="Zentrix sells wheat to Kenya",
    body="Zentrix Corp sold more wheat to Kenya, chairman Olga Brankovic said on Monday. "
    "Traders in Peru expect higher prices, Brankovic told the Bank of Ghana.",
)


def wire():
    chance = random.Random(1)
    for number in range(40):
        given, surname, firm, *places = (
            chance.choice(it.split()) for it in (GIVEN, SURNAMES, FIRMS, *[COUNTRIES] * 3)
        )
        goods = ["wheat", "oil"][number % 2]
        yield Story(
            title=f"{firm} sells {goods} to {places[0]}",
            body=f"{firm} Corp sold more {goods} to {places[0]}, chairman {given} {surname} said "
            f"on Monday. Traders in {places[1]} expect higher prices, {surname} told the Bank of "
            f"{places[2]}.",
            source_topics=[goods],
        )


@pytest.fixture(scope="module")
def model():
    return lstc.train(wire(), method="lstc", analysis="fast")


def shown(model, *entries):
    analysis = analyser_for(model.file, Lexicon(entries)).analyse(UNSEEN)
    return {it.text: it for it in names_in(analysis, "en").entities}


def with_members(model, change):
    with zipfile.ZipFile(io.BytesIO(model.file.content)) as archive:
        members = change({path: archive.read(path) for path in archive.namelist()})
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for path, data in members.items():
            archive.writestr(path, data)
    return Model(content.getvalue(), "changed.model")


def test_unseen_names_are_found_typed_joined_and_ranked(model):
    (result,) = lstc.classify(model, [UNSEEN])
    assert [(it.text, it.type, it.full_name) for it in result.entities] == [
        ("Zentrix", "ORG", "Zentrix Corp"),
        ("Kenya", "GPE", None),
        ("Zentrix Corp", "ORG", "Zentrix Corp"),
        ("Olga Brankovic", "PERSON", "Olga Brankovic"),
        ("Peru", "GPE", None),
        ("Brankovic", "PERSON", "Olga Brankovic"),
        ("Bank of Ghana", "ORG", None),
    ]
    query = parse_query('about:Zentrix name:"Olga Brankovic" country:KE NOT about:Peru')
    assert query.matches(StoryDocument(result))


@pytest.mark.parametrize("slogan", ["الشعب يريد إسقاط النظام", "人民 万岁", "שלום עכשיו"])
def test_a_quotation_in_a_script_without_case_is_no_name(model, slogan):
    story = Story(title=UNSEEN.title, body=f"{UNSEEN.body}\n\n{slogan}", language="en")
    (result,) = lstc.classify(model, [story])
    assert [it.text for it in result.entities] == list(shown(model))


def test_a_model_without_a_name_tagger_gives_the_same_topics_and_no_names(model):
    older = with_members(model, lambda it: {k: it[k] for k in it if "tagger/names/" not in k})
    (before,), (now,) = lstc.classify(older, [UNSEEN]), lstc.classify(model, [UNSEEN])
    assert before.topics
    assert before == now.model_copy(update={"entities": [], "model": older.id})


def test_a_later_name_tagger_asks_for_an_upgrade(model):
    with pytest.raises(ModelError, match="upgrade TREVI"):
        with_members(model, lambda it: it | {"tagger/names/version.json": b"2"})


def test_retraining_keeps_the_name_tagger(model):
    retrained = Retrainer(model.file).train(model.file.examples()[:4])
    assert shown(retrained) == shown(model) != {}


def test_the_lexicon_s_names_terms_and_common_words_stand(model):
    found = shown(
        model,
        Entry(kind="name", text="Olga Brankovic", type="LEADER", id="Q1"),
        Entry(kind="term", text="Bank of Ghana"),
        Entry(kind="lemma", text="peru", lemma="peru", pos="NOUN"),
    )
    assert (found["Olga Brankovic"].id, found["Brankovic"].type) == ("Q1", "LEADER")
    assert found.keys() == shown(model).keys() - {"Bank of Ghana", "Peru"}


@pytest.mark.parametrize(
    "entry", [Entry(kind="name", text="Ghana", type="GPE"), Entry(kind="term", text="bank of")]
)
def test_a_unit_of_the_lexicon_takes_no_part_of_a_longer_name(model, entry):
    assert shown(model, entry) == shown(model)
    analysis = analyser_for(model.file, Lexicon([entry])).analyse(UNSEEN)
    recognised = [Name(**it._asdict()) for it in analysis.tagged_names]
    by_transformer = names_in(analysis.model_copy(update={"recognised": recognised}), "en")
    assert "Bank of Ghana" in [it.text for it in by_transformer.entities]


def test_a_catalogued_name_wins_over_its_legal_suffix_and_over_a_headline_s_guess(model):
    entry = Entry(kind="name", text="Zentrix", type="FIRM")
    analysis = analyser_for(model.file, Lexicon([entry])).analyse(UNSEEN)
    tagged = [Mention(0, 2, "Zentrix sells", "ORG"), *analysis.tagged_names[1:]]
    mentions = names_in(analysis.model_copy(update={"tagged_names": tagged}), "en").mentions
    assert [it.text for it in mentions if "Zentrix" in it.text] == ["Zentrix", "Zentrix"]


def test_a_transformer_s_names_are_shown_in_place_of_the_tagger_s(model):
    analysis = analyser_for(model.file, None).analyse(UNSEEN)
    assert names_in(analysis.model_copy(update={"recognised": []}), "en").entities == []


def test_any_jumble_gives_the_same_valid_names_alone_and_in_a_batch(model):
    chance, analyser = random.Random(1), analyser_for(model.file, None)
    words = (
        "the Bank of Ana Silva al-Assad de Ki-moon ( ) ECB - Japan U.S.-China , 45 Corp 日本 \n\n"
    )
    stories = [
        Story(title=" ".join(title), body=" ".join(body))
        for _ in range(60)
        for title, body in [
            [chance.choices(words.split(" "), k=chance.randint(0, k)) for k in (4, 30)]
        ]
    ]
    together = analyser.analyse_batch(stories)
    assert together == list(map(analyser.analyse, stories))
    assert sum(len(it.tagged_names) for it in together) > 60
    for analysis in together:
        assert unpack(Analysis, pack(analysis)) == analysis
        assert pack(analysis) == msgpack.packb(analysis.model_dump(exclude_none=True))
        tokens = [at for it in analysis.tagged_names for at in range(it.start, it.end)]
        assert tokens == sorted(set(tokens))
        for start, end, text, _ in analysis.tagged_names:
            assert text == analysis.text(start, end) != text.lower()
            assert not any(map(analysis.opens_passage, range(start + 1, end)))
    assert analyser.analyse_batch([]) == []


def test_a_name_outside_its_analysis_is_refused():
    with pytest.raises(ValueError, match="outside its tokens"):
        Analysis(**NOTHING.to_record(), tagged_names=[(0, 1, "Peru", "GPE")])


def test_a_pipeline_without_names_teaches_none(tmp_path):
    spacy.blank("en").to_disk(tmp_path)
    model = lstc.train(wire(), method="svm", analysis="fast", pipeline=tmp_path)
    (result,) = lstc.classify(model, [UNSEEN])
    assert model.file.distilled.names is None
    assert (result.entities, result.countries[0]) == ([], "KE")


def cut(text):
    words = text.split()
    spaces = ["-" not in words[at : at + 2] for at in range(len(words))]
    blank = [""] * len(words)
    return Analysis(
        words=words, spaces=spaces, lemmas=words, pos=blank, heads=[0] * len(words), deps=blank
    )


@pytest.mark.parametrize(
    ("language", "taught", "asked"),
    [
        ("en", "so al - Sabah spoke", "so al - Hakim spoke"),
        ("en", "so Ban Ki - moon spoke", "so Kim Jong - un spoke"),
        ("pt", "o Banco do Nordeste falou", "o Banco do Vale falou"),
        ("ar", "( محمد علي )", "( أحمد حسن )"),
    ],
)
def test_a_name_may_have_parts_without_capitals(language, taught, asked):
    def inside(analysis):
        end = len(analysis.words) - 1
        return [Mention(1, end, analysis.text(1, end), "ANY")]

    taught, asked = cut(taught), cut(asked)
    tagger = NameTagger.learn([taught] * 5, [inside(taught)] * 5, language)
    assert tagger.find(Batch.of([asked])) == [inside(asked)]


def test_a_name_that_the_teacher_could_not_type_is_not_shown():
    stories = [cut("so Ana Silva spoke"), cut("at Acme Works today")] * 5
    typed, untyped = Mention(1, 3, "Ana Silva", "PERSON"), Mention(1, 3, "Acme Works", "")
    tagger = NameTagger.learn(stories, [[typed], [untyped]] * 5, "en")
    assert tagger.find(Batch.of(stories[:2])) == [[typed], []]
    assert NameTagger.learn(stories, [[], [untyped]] * 5, "en") is None


def test_a_class_without_examples_never_wins_and_a_group_has_one_answer():
    values = Column(np.array([0, 0, 1, 1]), 3)
    linear = Linear.learn([values], np.array([2, 2, 1, 1]), classes=4, cost=1)
    assert linear.best([Column(np.array([0, 1]), 3)]).tolist() == [2, 1]
    assert linear.best([Column(np.array([0, 1, 1]), 3)], np.zeros(3, int)).tolist() == [1, 1, 1]


@pytest.mark.parametrize("level", ["full", "tags"])
def test_only_fast_learns_from_a_transformer(level):
    with pytest.raises(ModelError, match="Only the analysis level fast"):
        lstc.train(wire(), analysis=level, names_from="dslim/bert-base-NER")


@pytest.mark.acceptance
def test_names_on_dwie_are_nearly_as_good_as_at_full_and_in_capitals_too(data):
    lesson, scored = (benchmark.read(data, "dwie", *it["dwie"]) for it in benchmark.PARTS.values())
    full = Analyser.for_pipeline("en_core_web_sm", None)
    fast = benchmark.fast_analyser(full, benchmark.texts(lesson[:150]))
    stories, true = benchmark.texts(scored[:60]), list(map(benchmark.true_pairs, scored[:60]))

    def f1(analyser, stories):
        found = (names_in(it, "en").entities for it in analyser.analyse_corpus(stories))
        return benchmark.f1([benchmark.pairs((e.text, e.type) for e in it) for it in found], true)

    capitals = benchmark.in_capitals(stories)
    assert f1(fast, stories) >= f1(full, stories) - 0.05
    assert f1(fast, capitals) >= f1(full, capitals) - 0.05


@pytest.mark.acceptance
def test_a_teacher_that_types_few_names_still_teaches_whole_ones(data):
    stories = benchmark.texts(benchmark.read(data, "tribuna", "train"))
    full = Analyser.for_pipeline(str(data / "pipelines" / "pt_bosque_sm"), None)
    fast = benchmark.fast_analyser(full, stories[::20])

    def found(analyser):
        names = (names_in(it, "pt").entities for it in analyser.analyse_corpus(stories[10::60]))
        return [benchmark.pairs((e.text, e.type) for e in it) for it in names]

    assert benchmark.f1(found(fast), found(full)) >= 0.75
