import random
import runpy

import pytest

import lstc
from tests.support import lines, records, trevi

pytestmark = pytest.mark.acceptance


def test_100_000_queries_give_the_plain_evaluators_answers(data, tmp_path):
    if not (script := data / "queries/workload.py").exists():
        pytest.skip("TREVI_TEST_DATA has no queries/workload.py")
    workload, corpus = runpy.run_path(str(script)), data / "corpora/reuters21578"
    archive = [story.to_record() for story in lstc.read_stories(corpus / "train.jsonl.gz")]
    trees = workload["make"](archive, 100_000, 1)
    queries = ({"name": n, "query": workload["written"](tree)} for n, tree in enumerate(trees))
    (path := tmp_path / "queries.jsonl").write_text(lines(queries))

    answers = records(trevi("match", "--queries", path, corpus / "test.jsonl.gz").stdout)

    stories = list(lstc.read_stories(corpus / "test.jsonl.gz"))
    assert [it["id"] for it in answers] == [story.id for story in stories]
    sample = random.Random(1).sample(range(len(stories)), 10)
    assert any(answers[at]["matches"] for at in sample)
    for at in sample:
        text = workload["words"](stories[at].title), workload["words"](stories[at].body)
        expected = [str(n) for n, tree in enumerate(trees) if workload["matches"](tree, *text)]
        assert answers[at]["matches"] == expected
