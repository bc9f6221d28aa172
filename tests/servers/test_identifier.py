from pathlib import Path

import pytest

from lstc.data.story import Story
from tests.support import GRAIN
from trevi.protocol.parser import Job, Lease
from trevi.servers.identifier.worker import Identifier


def test_identifier_with_a_linear_model_does_not_load_spacy(cluster):
    with cluster.client() as client:
        results = client.subscribe(topics="grain", count=1, idle=60)
        client.feed(GRAIN | {"id": "without-spacy"})
        assert list(results)
    pids = cluster.pids()
    has_spacy = {name: "/spacy/" in Path(f"/proc/{pids[name]}/maps").read_text() for name in pids}
    assert [name for name in pids if has_spacy[name]] == ["parser-worker-1"]


@pytest.mark.parametrize("packed", [b"", b"\xc1", b"\x81\xa5words\x90"])
def test_analysis_that_cannot_be_opened_fails_its_story(cluster, model, packed):
    job = Job(stamp=1, story=Story(**GRAIN), language="en", model=model.id, analysis=packed)
    with cluster.home.proxy("worker") as servers, pytest.raises(ValueError):  # noqa: PT011
        Identifier(servers).work(Lease(id="x", jobs=[job]))
