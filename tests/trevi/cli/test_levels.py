"""A model at a level below `full`, from the command line."""

import pytest

from tests.support import GRAIN, OIL, lines, mistake, records, trevi


@pytest.mark.parametrize("level", [pytest.param("tags", marks=pytest.mark.acceptance), "fast"])
def test_served_results_are_the_offline_ones(level, corpus, own_cluster, tmp_path):
    model, wire = tmp_path / "model", tmp_path / "wire.jsonl"
    wire.write_text(lines([GRAIN, {**GRAIN, "id": "foreign", "language": "fr"}, OIL]))
    trevi("train", corpus, "-o", model, "--analysis", level)
    offline = records(trevi("classify", "--model", model, wire).stdout)
    own_cluster.run("up", "--model", model, "--port", 0)
    own_cluster.run("feed", wire)
    served = records(own_cluster.run("subscribe", "--from-start", "--count", 3).stdout)
    assert {it["id"]: it["topics"] for it in served} == {it["id"]: it["topics"] for it in offline}
    assert offline[0]["topics"][0]["topic"] == "grain"
    assert not any(result["relations"] for result in served)
    assert "makes no parse" in mistake("parse", wire, "--model", model, "--show", "tree")
