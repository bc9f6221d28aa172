"""Backups of a running deployment, and restores."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import GRAIN, Cluster, lines, records


def stories(prefix, count):
    return [GRAIN | {"id": f"{prefix}{number}"} for number in range(count)]


@pytest.mark.acceptance
def test_backup_under_load_restores_on_another_host(own_cluster, model, model_file, tmp_path):
    own_cluster.run("up", "--model", model_file, "--port", 0)
    own_cluster.run("lexicon", "add", "term", "wheat harvest")
    with own_cluster.client() as client, own_cluster.client() as other:
        client.feed(stories("read", 5))
        assert len(list(client.subscribe("desk", from_start=True, count=5))) == 5
        client.feed(GRAIN | {"id": "embargoed", "embargo": "2999-01-01T00:00:00Z"})
        own_cluster.drain()
        client.feed(unread := stories("unread", 300))
        with ThreadPoolExecutor() as pool:
            pool.submit(other.feed, iter(stories("meanwhile", 200)))
            own_cluster.run("backup", tmp_path / "backup")
    assert "not an empty folder" in own_cluster.mistake("backup", tmp_path / "backup")
    assert "elsewhere" in own_cluster.mistake("backup", own_cluster.home.keys / "backup")
    assert "trevi down" in own_cluster.mistake("restore", tmp_path / "backup")
    own_cluster.run("down")
    shutil.rmtree(own_cluster.home.folder)

    with Cluster(tmp_path / "elsewhere") as restored:
        restored.run("restore", tmp_path / "backup")
        restored.run("up", "--port", 0)
        restored.drain()
        assert [it["id"] for it in records(restored.run("parked", "list").stdout)] == ["embargoed"]
        restored.run("parked", "retry"), restored.drain()
        assert restored.status()["embargoed"] == 1
        got = records(restored.run("subscribe", "--name", "desk", "--idle", 0).stdout)
    ids = sorted(it["id"] for it in got if not it["id"].startswith("meanwhile"))
    assert ids == sorted(it["id"] for it in unread)
    assert {(it["model"], *it["terms"]) for it in got} == {(model.id, "wheat harvest")}


@pytest.mark.acceptance
def test_restore_in_place_carries_live_clients_over(own_cluster, model_file, tmp_path):
    own_cluster.run("up", "--model", model_file, "--port", 0, "--parser-workers", 0)
    own_cluster.run("keys", "add", "leaver", "--role", "feed")
    own_cluster.run("invite", tmp_path / "invitation")
    with own_cluster.client() as client, Cluster(tmp_path / "other") as other:
        other.run("up", "--join", tmp_path / "invitation", "--parser-workers", 1)
        results = client.subscribe("desk")
        own_cluster.run("backup", tmp_path / "backup")
        own_cluster.run("keys", "revoke", "leaver")
        own_cluster.run("lexicon", "add", "term", "wheat harvest")
        client.feed(GRAIN | {"id": "later"})
        assert next(results).terms == ["wheat harvest"]
        own_cluster.run("down")
        assert "before-restore" in own_cluster.run("restore", tmp_path / "backup").stderr
        own_cluster.run("up")
        own_cluster.run("lexicon", "add", "term", "grain export")
        own_cluster.run("feed", "-", input=lines([GRAIN | {"id": "later"}]))
        again = next(results)
    assert (again.id, again.seq, again.terms) == ("later", 1, ["grain export"])
    assert "leaver" not in own_cluster.run("keys", "list").stdout

    own_cluster.run("down")
    own_cluster.run("backup", damaged := tmp_path / "of a stopped one")
    archive = damaged / "data" / "delivery.sqlite"
    archive.write_bytes(archive.read_bytes()[:10_000])
    before = own_cluster.home.database("delivery").read_bytes()
    assert "another backup" in own_cluster.mistake("restore", damaged)
    assert "no whole backup" in own_cluster.mistake("restore", tmp_path)
    assert own_cluster.home.database("delivery").read_bytes() == before
