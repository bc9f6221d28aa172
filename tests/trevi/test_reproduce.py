import io
import tarfile

import numpy as np
import pytest

import lstc
from lstc.util.arrays import Sparse
from trevi.cli.commands.reproduce import _report
from trevi.reproduce.corpora import read_ohsumed, read_reuters
from trevi.reproduce.findings import PaperClaim
from trevi.reproduce.references import knn, naive_bayes

TRAIN = Sparse(np.array([[2.0, 0], [1, 0], [0, 3]]))
LABELS = np.array([[True, False], [True, False], [False, True]])
TEST = Sparse(np.array([[1.0, 0]]))


def test_reuters_archive_gives_the_modapte_split(data):
    folder = data / "corpora" / "reuters21578"
    split = read_reuters(folder / "reuters21578.tar.gz")
    assert (len(split.train), len(split.test)) == (7_770, 3_019)

    def contents(stories):
        return {it.id: (it.title, it.body, set(it.source_topics)) for it in stories}

    assert contents(split.test) == contents(lstc.read_stories(folder / "test.jsonl.gz"))


def test_ohsumed_abstract_in_two_folders_is_one_story(tmp_path):
    with tarfile.open(archive := tmp_path / "ohsumed.tar.gz", "w:gz") as tar:
        for name in ("training/C01/0000011", "training/C14/0000011", "test/C02/0010003"):
            member = tarfile.TarInfo(f"ohsumed-first-20000-docs/{name}")
            member.size = len(text := b"A title.\n The abstract.\n")
            tar.addfile(member, io.BytesIO(text))
    (train,), (test,) = read_ohsumed(archive)
    assert (train.title, train.body) == ("A title.", "The abstract.")
    assert (train.source_topics, test.source_topics) == (["C01", "C14"], ["C02"])


def test_neighbours_vote_with_their_cosines():
    assert knn(TRAIN, LABELS, TEST)[0] == pytest.approx([2, 0])


def test_naive_bayes_odds():
    # Priors of 2 to 1, times likelihoods of 3.01 / 3.02 to 0.01 / 3.02.
    assert naive_bayes(TRAIN, LABELS, TEST)[0] == pytest.approx([np.log(602), -np.log(602)])


@pytest.mark.parametrize(
    ("gain", "p_value", "verdict"),
    [(1, 0.01, "holds"), (-1, 0.01, "reversed"), (1, 0.2, "not shown")],
)
def test_verdict(gain, p_value, verdict):
    assert PaperClaim.judged("A beats B", "corpus", gain, p_value).verdict == verdict


@pytest.mark.parametrize(
    ("gain", "p_value", "verdict"),
    [(0, 1, "holds"), (1, 0.01, "holds"), (-1, 0.01, "refuted"), (-6, 0.2, "not shown")],
)
def test_verdict_on_being_as_good(gain, p_value, verdict):
    assert (
        PaperClaim.of_no_difference("A is as good as B", "corpus", gain, p_value).verdict == verdict
    )


def test_claims_are_shown_under_plain_headings(monkeypatch, capsys):
    monkeypatch.setattr("trevi.cli.commands.reproduce.wants_table", lambda _: True)
    _report([PaperClaim.judged("A beats B", "corpus", 1, 0.01)], as_json=False)
    _, header, *rows = capsys.readouterr().out.splitlines()
    assert header.split() == ["Claim", "Corpus", "Points", "p", "Verdict"]
    assert any("A beats B" in row and "holds" in row for row in rows)
