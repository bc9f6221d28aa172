import json
from datetime import UTC, datetime

import pytest

from lstc.errors import TreviError
from tests.support import records
from trevi.admin import connectors
from trevi.client.retry import RetryingProxy
from trevi.deploy.connections import Output
from trevi.deploy.home import Home
from trevi.deploy.settings import Settings


def test_durable_query_from_the_command_line(cluster):
    query = '"caspian sea" NEAR/2 ferr* source:harbour'
    cluster.run("subscribe", "--name", "ferries", "--query", query, "--count", 0)
    before = datetime.now(UTC)
    with cluster.client() as client:
        titles = ["Caspian Sea storms", "Caspian Sea ferries resume"]
        client.feed([{"title": title, "source": "harbour"} for title in titles])
    (result,) = records(cluster.run("subscribe", "--name", "ferries", "--count", 1).stdout)
    cluster.run("unsubscribe", "ferries")
    assert [result["title"][it["start"] : it["end"]] for it in result["matched"]] == [
        "Caspian Sea",
        "ferries",
    ]
    assert before <= datetime.fromisoformat(result["received"]) <= datetime.now(UTC)


def test_server_that_ignores_queries_is_refused_before_it_stores_anything(cluster, monkeypatch):
    call, sent = RetryingProxy.call, []

    def call_without_query(self, request):
        sent.append(request.name)
        return call(self, request.model_copy(update={"query": None}))

    monkeypatch.setattr(RetryingProxy, "call", call_without_query)
    with cluster.client() as client, pytest.raises(TreviError, match="upgrade it"):
        client.subscribe("desk", query="wheat", replace=True)
    assert sent == [None]


def test_output_has_a_query_only_if_it_is_given_and_a_bad_one_stops_the_start(tmp_path):
    (home := Home(tmp_path)).create()
    outputs = {"a": Output(to_dir="a"), "b": Output(to_dir="b", query="wheat or corn")}
    home.save(Settings(outputs=outputs))
    stored = json.loads(home.settings_file.read_text())["outputs"]
    assert ["query" in it for it in stored.values()] == [False, True]
    with pytest.raises(TreviError, match=r"The output 'b'.*character 7.*write OR"):
        connectors.get_ready(home, home.settings())
