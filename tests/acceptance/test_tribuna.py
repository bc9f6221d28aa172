"""The whole of A Tribuna, from the command line."""

import json

import pytest

from tests.support import trevi

pytestmark = [pytest.mark.acceptance, pytest.mark.timeout(1_800)]


@pytest.mark.parametrize(
    ("representation", "floor"), [("bag", 0.855), ("syntax", 0.84), ("discourse", 0.833)]
)
def test_accuracy(data, tmp_path, representation, floor):
    corpus, model = data / "corpora" / "tribuna", tmp_path / "model"
    options = "--representation", representation, "--pipeline", data / "pipelines" / "pt_bosque_sm"
    trevi("train", corpus / "train.jsonl.gz", "-o", model, "--method", "tree-kernel", *options)
    evaluation = json.loads(trevi("evaluate", model, corpus / "test.jsonl.gz").stdout)
    assert evaluation["micro_f1"] >= floor
    assert evaluation["calibration_error"] < 0.05
