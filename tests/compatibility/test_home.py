"""A home that a release stopped, and its backup, carry on under today's code."""

import json
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

import trevi
from tests.compatibility import surface
from tests.compatibility.comparing import differences, narrowings
from tests.support import Cluster, eventually, is_alive, lines, records


@pytest.fixture(scope="module")
def expected(release):
    return release.read("home.json")


@pytest.fixture(scope="module")
def upgraded(release, tmp_path_factory):
    """Its tests add only to the end of the log, so they run in any order."""
    with release.copy_home(tmp_path_factory.mktemp("upgraded") / "home") as cluster:
        cluster.run("up", "--port", 0)
        cluster.drain()
        yield cluster


@pytest.fixture(scope="module")
def status(upgraded):
    return upgraded.status()


@pytest.fixture
def client(upgraded):
    with upgraded.client() as client:
        yield client


@pytest.fixture
def desk(release, status):
    """With the read-only token that the release made."""
    tokens = {it["name"]: it["secret"] for it in release.read("home/keys/tokens.json")["tokens"]}
    headers = {"Authorization": f"Bearer {tokens['reader']}"}
    with httpx.Client(base_url=status["desk"], headers=headers, trust_env=False) as desk:
        yield desk


def check_log(cluster, expected):
    """The archive is whole, and the backlog follows it with the tags that the release gave."""
    with cluster.client() as client:
        log = client.subscribe(from_start=True, count=len(expected["log"]), idle=60)
        assert list(differences(expected["log"], [it.to_record() for it in log])) == []


def test_archive_is_whole_and_the_backlog_drains(upgraded, expected):
    check_log(upgraded, expected)


def test_durable_subscriptions_carry_on_with_their_filters(client, expected):
    for name, unread in expected["unread"].items():
        assert [it.seq for it in client.subscribe(name, count=len(unread), idle=60)] == unread


def test_killed_repeated_and_embargoed_stories_stay_in(release, upgraded, client):
    derby, profit, *_ = release.read("stories.json")
    news = client.subscribe(idle=60)
    # The older version has new text, so only the stored kill can stop it.
    client.feed([profit, derby | {"id": "killed", "version": "1", "title": "Sent again"}])
    upgraded.drain()
    client.feed({"id": "marker", "title": "Nothing comes before this"})
    assert next(news).id == "marker"
    assert upgraded.status()["embargoed"] == 1
    assert "embargoed" not in [it.id for it in client.subscribe(from_start=True, idle=0)]


def test_parked_and_set_aside_stories_can_be_retried(upgraded, client, expected):
    parked = records(upgraded.run("parked", "list").stdout)
    assert list(differences(expected["parked list"], parked)) == []
    news = client.subscribe(idle=60)
    upgraded.run("parked", "retry")
    assert next(news).id == "parked"
    assert next(client.subscribe("cms", idle=60)).id == "derby"


def test_correction_holds_for_a_later_version(release, client):
    (storm,) = [it for it in release.read("stories.json") if it["id"] == "storm"]
    news = client.subscribe(idle=60)
    client.feed(storm | {"version": "2"})
    topics = {it.topic: it.evidence[0].kind for it in next(news).topics}
    assert topics["sport"] == "editor"
    assert "weather" not in topics


@pytest.mark.parametrize("command", ["lexicon export", "keys list", "tokens list", "models list"])
def test_listing_is_the_same(upgraded, expected, command):
    listed = records(upgraded.run(*command.split()).stdout)
    assert list(differences(expected[command], listed)) == []


def test_released_key_feeds_and_subscribes(release, status, tmp_path):
    key = release.read("home/keys/partner.json") | {"addresses": status["addresses"]}
    (file := tmp_path / "partner.json").write_text(json.dumps(key))
    with trevi.Client(key=file) as partner:
        news = partner.subscribe(entities=["OSTM"], idle=60)
        partner.feed({"id": "by-key", "body": "Ostrander ordered a ferry."})
        assert "shipping" in [it.topic for it in next(news).topics]  # The lexicon's alias and rule.
        with pytest.raises(trevi.RefusedError):
            partner.correct("by-key", add=["sport"])


def test_released_token_searches_the_index_and_stays_read_only(desk):
    found = eventually(lambda: desk.get("stories", params={"q": "factory"}).json()["results"])
    assert [it["id"] for it in found] == ["profit"]
    assert desk.post("stories", content="Wheat exports rise").status_code == 403


def test_source_and_output_of_the_settings_run(upgraded, client):
    home, news = upgraded.home.folder, client.subscribe(idle=60)
    (home / "inbox" / "later.jsonl").write_text(lines([{"id": "dropped", "title": "Dropped in"}]))
    assert next(news).language == "en"
    eventually(lambda: any("Dropped in" in it.read_text() for it in home.glob("outbox/[0-9]*")))


def test_routes_have_only_grown(release, desk):
    frozen, today = release.read("snapshots/openapi.json"), desk.get("openapi.json").json()
    assert list(narrowings(surface.routes(frozen), surface.routes(today))) == []


@pytest.mark.acceptance
def test_backup_is_restored_into_a_new_home(release, expected, tmp_path):
    with Cluster(tmp_path / "home") as cluster:
        cluster.run("restore", shutil.copytree(release.folder / "backup", tmp_path / "backup"))
        (cluster.home.folder / "inbox").mkdir()
        cluster.run("up", "--port", 0, "--no-desk")
        check_log(cluster, expected)
        parked = records(cluster.run("parked", "list").stdout)
        assert {it["id"] for it in parked} == {"parked", "embargoed", "derby"}
        with cluster.client() as client:
            assert next(client.subscribe("everything")).seq == expected["unread"]["everything"][0]


@pytest.mark.acceptance
def test_stored_examples_and_corrections_retrain_the_model(release, tmp_path):
    cluster = release.copy_home(tmp_path / "home")
    (report,) = records(cluster.run("retrain", "--force").stdout)
    assert (report["outcome"], report["corrections"]) == ("published", 1)
    examples = [it["examples"] for it in records(cluster.run("models", "list").stdout)]
    before = release.read("models/svm.json")["card"]["examples"]
    assert sorted(examples) == [before, before + 1]


@pytest.mark.acceptance
def test_released_supervisor_configuration_starts_every_process(
    release, expected, tmp_path_factory
):
    # Not tmp_path, which is too long for supervisor's socket.
    with release.copy_home(home := tmp_path_factory.mktemp("conf") / "home") as cluster:
        text = release.fill_in("supervisord.conf", home)
        (conf := home / "supervisord.conf").write_text(text)
        supervisord = [sys.executable, "-P", "-m", "supervisor.supervisord", "-c", conf]
        subprocess.run(supervisord, check=True)
        eventually(lambda: all(it["ready"] for it in cluster.status()["processes"]), within=120)
        assert len(cluster.pids()) == text.count("[program:")
        check_log(cluster, expected)


@pytest.mark.acceptance
def test_released_systemd_unit_starts_and_stops_the_deployment(release, expected, tmp_path):
    with release.copy_home(home := tmp_path / "home") as cluster:
        text = release.fill_in("trevi.service", home)
        unit = dict(line.split("=", 1) for line in text.splitlines() if "=" in line)
        subprocess.run(shlex.split(unit["ExecStart"]), check=True)
        pid = int(Path(unit["PIDFile"]).read_text())
        assert is_alive(pid)
        check_log(cluster, expected)
        subprocess.run(shlex.split(unit["ExecStop"]), check=True)
        eventually(lambda: not is_alive(pid))
