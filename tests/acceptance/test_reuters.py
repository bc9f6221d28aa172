"""The whole of Reuters-21578, from the command line."""

import json

import pytest

from tests.support import as_offline, records, trevi

pytestmark = [pytest.mark.acceptance, pytest.mark.timeout(1_800)]


@pytest.fixture(scope="module")
def reuters(data):
    return data / "corpora" / "reuters21578"


@pytest.fixture(scope="module")
def paper_model(reuters, tmp_path_factory):
    path = tmp_path_factory.mktemp("reuters") / "reuters.model"
    paper = ["--method", "lstc", "--weighting", "rocchio", "--inference", "rds"]
    trevi("train", reuters / "train.jsonl.gz", "-o", path, *paper)
    return path


def test_lstc_reaches_the_papers_figure(reuters, paper_model):
    figures = json.loads(trevi("evaluate", paper_model, reuters / "test.jsonl.gz").stdout)
    assert figures["micro_f1"] >= 0.805
    assert figures["breakeven"] >= 0.805
    assert figures["calibration_error"] <= 0.05


def test_every_story_is_served_once_as_classify_tags_it(reuters, paper_model, own_cluster):
    def subscribe(*options):
        return records(own_cluster.run("subscribe", *options).stdout)

    def by_id(results):
        return {result["id"]: result | {"seq": None} for result in results}

    wire = reuters / "test.jsonl.gz"
    workers = ["--parser-workers", 2, "--identifiers", 2]
    own_cluster.run("up", "--model", paper_model, "--port", 0, *workers)
    subscribe("--name", "desk", "--count", 0)
    own_cluster.run("feed", wire)
    served = subscribe("--name", "desk", "--count", 1_000)
    own_cluster.drain()
    served += subscribe("--name", "desk", "--idle", 0)

    offline = records(trevi("classify", "--model", paper_model, wire).stdout)
    assert [result["seq"] for result in served] == list(range(1, 3_020))
    assert by_id(as_offline(served)) == by_id(offline)

    done = [it["done"] for it in own_cluster.status()["processes"] if it["role"] == "identifier"]
    assert (len(done), sum(done)) == (2, 3_019)
    assert min(done) > 0

    grain = [it for it in served if "grain" in [topic["topic"] for topic in it["topics"]]]
    assert subscribe("--topic", "grain", "--from-start", "--idle", 0) == grain != []


def test_reproduction_reaches_its_breakevens(reuters):
    found = records(trevi("reproduce", "lstc", "--reuters", reuters / "reuters21578.tar.gz").stdout)
    tables = {
        it["table"]: {row["name"]: row["ours"] for row in it["rows"]}
        for it in found
        if "table" in it
    }
    assert list(tables) == [f"Table {number}" for number in (1, 2, 4, 5, 6)]
    breakeven = tables["Table 4"]
    assert breakeven["Rocchio+RDS"] > breakeven["Rocchio"] >= 78
    assert breakeven["IWF+RDS"] > breakeven["IWF"]
    assert breakeven["IWF+RDS"] >= 75
