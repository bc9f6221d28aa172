"""Removing models, and subscriptions that a model starves."""

import io
import random
import zipfile

import pytest

from lstc.errors import ModelError
from lstc.models.model import Model
from tests.compatibility.released import RELEASES
from tests.support import GRAIN, eventually, records
from trevi.admin import models
from trevi.admin.access import lexical_access
from trevi.admin.stores import check
from trevi.deploy.home import Home
from trevi.protocol.parser import GetParserStatus
from trevi.protocol.snapshots import publish_model

PADDING = 2_000_000


def padded(model, seed):
    with zipfile.ZipFile(content := io.BytesIO(model.file.content), "a") as archive:
        archive.writestr("padding", random.Random(seed).randbytes(PADDING))
    return Model(content.getvalue(), name="padded")


def test_removal_keeps_the_latest_and_gives_the_room_back(tmp_path, model):
    (home := Home(tmp_path)).create()
    first, second, third, live = versions = [padded(model, seed) for seed in range(4)]
    with lexical_access(home) as lexical:
        for it in versions:
            publish_model(lexical, it.id, it.file.content)
    before = home.database("lexical").stat().st_size
    with lexical_access(home) as lexical:
        with pytest.raises(ModelError, match="is live"):
            models.remove(home, lexical, models.history(lexical)[::-1])
        models.remove(home, lexical, models.surplus(models.history(lexical), keep=1))
        assert [it.id for it in models.history(lexical)] == [live.id, third.id]
    assert home.database("lexical").stat().st_size < before - 1.5 * PADDING
    assert all(it.ok for it in check(home))
    with lexical_access(home) as lexical:
        publish_model(lexical, first.id, first.file.content)
        assert models.fetch(lexical, first.id).id == first.id
        assert second.id not in [it.id for it in models.history(lexical)]


def test_publish_names_a_starved_subscription_while_stopped(tmp_path, model_file):
    cluster = RELEASES[0].copy_home(tmp_path / "home")
    said = cluster.run("models", "publish", model_file).stderr.splitlines()
    (warning,) = [line for line in said if "subscription" in line]
    assert "'sport' (en)" in warning


def test_status_names_a_starved_subscription(cluster):
    with cluster.client() as client:
        client.subscribe("starved", topics=["GRAIN", "curling"])
    try:
        done = cluster.run("status")
    finally:
        cluster.run("unsubscribe", "starved")
    (listed,) = [it for it in records(done.stdout)[0]["subscriptions"] if it["name"] == "starved"]
    assert listed["missing_topics"] == {"curling": ["en"]}
    assert "'starved' asks for topics that the live model lacks: 'curling' (en)." in done.stderr


@pytest.mark.acceptance
def test_model_stays_while_the_backlog_needs_it(own_cluster, model, model_file, tmp_path):
    own_cluster.run("up", "--model", model_file, "--port", 0, "--identifiers", 0)
    with own_cluster.client() as client, own_cluster.home.proxy("admin") as servers:
        client.feed(GRAIN)
        eventually(lambda: servers.call(GetParserStatus()).models)
        publish_model(servers, (later := padded(model, 1)).id, later.file.content)
    assert "still need" in own_cluster.mistake("models", "remove", model.id)
    own_cluster.run("scale", "identifier=1"), own_cluster.drain()
    assert "Removed 1 model" in own_cluster.run("models", "remove", "--keep", 0).stderr
