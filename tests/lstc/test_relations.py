import pytest

from benchmarks.relations import measure
from lstc.linguistics.relations import relations
from tests.support import parsed

CASES = {
    "english passive": (
        """Wheat wheat NOUN 3 nsubjpass
        was be AUX 3 auxpass
        bought buy VERB 0 ROOT
        by by ADP 3 agent
        mills mill NOUN 4 pobj""",
        [("mill", "buy", "wheat")],
    ),
    "universal passive": (
        """Trigo trigo NOUN 3 nsubj:pass
        foi ser AUX 3 aux:pass
        comprado comprar VERB 0 ROOT
        por por ADP 5 case
        moinhos moinho NOUN 3 obl:agent""",
        [("moinho", "comprar", "trigo")],
    ),
    "conjoined passives": (
        """Wheat wheat NOUN 3 nsubjpass
        was be AUX 3 auxpass
        bought buy VERB 0 ROOT
        and and CCONJ 3 cc
        milled mill VERB 3 conj""",
        [(None, "buy", "wheat"), (None, "mill", "wheat")],
    ),
    "conjoined verbs and objects": (
        """Mills mill NOUN 2 nsubj
        buy buy VERB 0 ROOT
        and and CCONJ 2 cc
        sell sell VERB 2 conj
        wheat wheat NOUN 4 dobj
        and and CCONJ 5 cc
        corn corn NOUN 5 conj""",
        [("mill", verb, crop) for verb in ("buy", "sell") for crop in ("wheat", "corn")],
    ),
    "relative clause with a particle": (
        """mills mill NOUN 0 ROOT
        which which PRON 3 nsubj
        took take VERB 1 relcl
        over over ADP 3 prt
        farms farm NOUN 3 dobj""",
        [("mill", "take over", "farm")],
    ),
}


def test_verb_with_its_own_tense_does_not_share_a_passive():
    tree = """Mills mill NOUN 3 nsubjpass
        were be AUX 3 auxpass
        bought buy VERB 0 ROOT
        and and CCONJ 3 cc
        prosper prosper VERB 3 conj"""
    last = relations(parsed(tree, finite=[1, 4]))[-1]
    assert (last.subject, last.verb, last.object) == ("mill", "prosper", None)


def test_against_the_gold_trees_of_bosque(data):
    figures = measure(data / "corpora/bosque/test.conllu.gz", str(data / "pipelines/pt_bosque_sm"))
    shares = {name: right / total for name, (right, total) in figures.items()}
    assert shares["From gold trees: annotated arcs found"] > 0.99
    assert shares["From text: annotated arcs found"] > 0.75
    assert shares["From text: passive arcs found"] > 0.75


@pytest.mark.parametrize(("tree", "expected"), CASES.values(), ids=CASES)
def test_relations(tree, expected):
    assert [(it.subject, it.verb, it.object) for it in relations(parsed(tree))] == expected
