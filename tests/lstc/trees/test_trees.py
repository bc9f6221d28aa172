import pytest
from hypothesis import given
from hypothesis import strategies as st

from lstc.classifiers.tree_kernel.config import TreeConfig
from lstc.classifiers.tree_kernel.representations import selected, tree_of, words_of
from lstc.data.analysis import Analysis, Name, Span, Term
from lstc.trees.discourse import discourse_tree
from lstc.trees.drs import drs_of
from lstc.trees.sentences import sentences
from lstc.trees.syntax import syntactic_tree
from tests.support import parsed

PORTUGUESE = """
Joel Joel PROPN 3 nsubj
Serrão Serrão PROPN 1 flat:name
cessa cessar VERB 0 ROOT
funções função NOUN 3 obj
no em_o ADP 6 case
Instituto Instituto PROPN {attached} {label}
Gulbenkian Gulbenkian PROPN 6 flat:name
da de_o ADP 9 case
Ciência Ciência PROPN 6 nmod
. . PUNCT 3 punct
"""
ENGLISH = """
Joel Joel PROPN 2 compound
Serrão Serrão PROPN 3 nsubj
ceases cease VERB 0 ROOT
functions function NOUN 3 dobj
at at ADP {attached} prep
Gulbenkian Gulbenkian PROPN 7 compound
Institute Institute PROPN 5 pobj
of of ADP 7 prep
Science Science PROPN 8 pobj
. . PUNCT 3 punct
"""


def portuguese(attached=3, label="obl"):
    analysis = parsed(PORTUGUESE.format(attached=attached, label=label), finite=[2])
    return analysis.model_copy(update={"lemmas": [it.replace("_", " ") for it in analysis.lemmas]})


def conditions(analysis):
    (sentence,) = sentences(analysis)
    return [str(condition) for condition in drs_of(sentence).conditions]


@pytest.mark.parametrize(("attached", "label"), [(3, "obl"), (4, "nmod")])
def test_figure_1_wherever_the_preposition_is_attached(attached, label):
    assert conditions(portuguese(attached, label)) == [
        "name(x, Joel_Serrão)",
        "cessar(x, y)",
        "função(y)",
        "rel(em, y, z)",
        "name(z, Instituto_Gulbenkian_da_Ciência)",
    ]
    found = [Name(start=5, end=9, text="Gulbenkian Institute of Science", type="ORG")]
    for names in ([], found):
        english = parsed(ENGLISH.format(attached=attached), names=names)
        assert len(drs_of(*sentences(english)).referents) == 3
        assert conditions(english) == [
            "name(x, Joel_Serrão)",
            "cease(x, y)",
            "function(y)",
            "rel(at, y, z)",
            "name(z, Gulbenkian_Institute_of_Science)",
        ]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (
            "mills mill NOUN 3 nsubjpass|were be AUX 3 auxpass|sold sell VERB 0 ROOT"
            "|by by ADP 3 agent|Acme Acme PROPN 4 pobj",
            "mill(x) sell(y, x) name(y, Acme)",
        ),
        (
            "mills mill NOUN 3 nsubj:pass|were be AUX 3 aux:pass|sold sell VERB 0 ROOT"
            "|by by ADP 5 case|Acme Acme PROPN 3 obl:agent",
            "mill(x) sell(y, x) name(y, Acme)",
        ),
        (
            "mills mill NOUN 3 nsubjpass|were be AUX 3 auxpass|sold sell VERB 0 ROOT",
            "mill(x) sell(y, x)",
        ),
        (
            "Acme Acme PROPN 2 nsubj|is be AUX 0 ROOT|big big ADJ 4 amod|firm firm NOUN 2 attr",
            "name(x, Acme) big(x) firm(x)",
        ),
        (
            "Acme Acme PROPN 4 nsubj|is be AUX 4 cop|big big ADJ 4 amod|firm firm NOUN 0 ROOT",
            "name(x, Acme) big(x) firm(x)",
        ),
        (
            "técnico técnico NOUN 4 nsubj|Rui Rui PROPN 1 appos|não não ADV 4 advmod"
            "|quer querer VERB 0 ROOT|sair sair VERB 4 xcomp",
            "técnico(x) name(x, Rui) ¬querer(x) sair(x)",
        ),
        (
            "wheat wheat NOUN 2 compound|exports export NOUN 0 ROOT",
            "rel(of, x, y) wheat(y) export(x)",
        ),
    ],
)
def test_constructions_in_both_label_schemes(rows, expected):
    assert " ".join(conditions(parsed(rows.replace("|", "\n")))) == expected


def test_syntactic_tree_keeps_the_six_word_classes():
    rows = (
        "The the DET 3 det|big big ADJ 3 amod|firm firm NOUN 4 nsubj|sold sell VERB 0 ROOT"
        "|two two NUM 6 nummod|mills mill NOUN 4 dobj|in in ADP 4 prep"
        "|late late ADJ 9 amod|spring spring NOUN 7 pobj"
    )
    assert str(syntactic_tree(*sentences(parsed(rows.replace("|", "\n"))))) == (
        "(S (NP (ADJ big) (NOUN firm)) (VERB sell) (NOUN mill) (PP (ADJ late) (NOUN spring)))"
    )


def test_both_substitutions():
    drs = drs_of(*sentences(portuguese()))
    institute = "(instituto_gulbenkian_da_ciência *)"
    assert str(discourse_tree(drs, "names")) == (
        f"(DRS (cessar (joel_serrão *) (VAR y)) (função (VAR y)) (em (VAR y) {institute}))"
    )
    assert str(discourse_tree(drs, "properties")) == (
        f"(DRS (cessar (joel_serrão *) (função *)) (em (função *) {institute}))"
    )


def test_sentence_selection():
    rows = (
        "Prices price NOUN 2 nsubj|rose rise VERB 0 ROOT"
        "|A a NOUN 4 nsubj|buys buy VERB 0 ROOT|B b NOUN 4 dobj"
        "|C c NOUN 7 nsubj|selling sell VERB 0 ROOT|D d NOUN 7 dobj"
        "|E e NOUN 11 nsubj|has have AUX 11 aux|made make VERB 0 ROOT|F f NOUN 11 dobj"
    )
    analysis = parsed(rows.replace("|", "\n"), finite=[1, 3, 9])

    def words(**choices):
        config = TreeConfig(representation="bag", **choices)
        return " ".join(words_of(selected(analysis, config), config))

    assert words(first=2) == "price rise a buy b"
    assert words(sentences="finite") == "a buy b e have make f"
    assert words(sentences="finite", first=1) == "a buy b"


LABELS = [
    "nsubj",
    "obj",
    "dobj",
    "prep",
    "pobj",
    "case",
    "cop",
    "attr",
    "appos",
    "amod",
    "conj",
    "compound",
    "xcomp",
    "acl",
    "agent",
]


@st.composite
def any_parse(draw):
    size = draw(st.integers(4, 10))
    order = draw(st.permutations(range(size)))
    heads = {at: order[draw(st.integers(0, place))] for place, at in enumerate(order)}

    def column(values):
        return draw(st.lists(st.sampled_from(values), min_size=size, max_size=size))

    span = {"start": (start := draw(st.integers(0, size - 3))), "end": start + 3, "text": "a b"}
    units = [{"names": [Name(**span, type="ORG")]}, {"terms": [Term(**span, pos="NOUN")]}]
    return Analysis(
        words=(words := column(["of", "x", "(y)", "not", ","])),
        spaces=[True] * size,
        lemmas=words,
        pos=column(["NOUN", "PROPN", "VERB", "AUX", "ADJ", "ADP", "PRON"]),
        heads=[heads[at] for at in range(size)],
        deps=column(LABELS),
        **draw(st.sampled_from([{}, *units, {"functions": [Span(**span)]}])),
    )


@given(any_parse(), st.sampled_from(["sequence", "syntax", "discourse"]))
def test_any_parse_gives_a_tree_and_a_proper_drs(analysis, representation):
    config = TreeConfig(representation=representation)
    tree = tree_of(selected(analysis, config), config)
    assert str(tree).count("(") == str(tree).count(")") == len(tree.bottom_up())
    for drs in map(drs_of, sentences(analysis)):
        assert {it for said in drs.conditions for it in said.referents} == set(drs.referents)


def test_sentence_of_any_depth():
    size = 5_000
    rows = "\n".join(f"w{at} w{at} NOUN {at} nmod" for at in range(size))
    (sentence,) = sentences(parsed(rows))
    assert len(syntactic_tree(sentence).bottom_up()) == 2 * size - 1
    assert len(drs_of(sentence).referents) == size
