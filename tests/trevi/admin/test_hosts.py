"""Workers on a second host: a network namespace, at the end of a cable that can be pulled."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support import GRAIN, Cluster, eventually, lines, records

HUB, OTHER = "10.77.0.1", "10.77.0.2"


def ip(*arguments):
    subprocess.run(["ip", *arguments], check=True, capture_output=True)


class Host(Cluster):
    def __init__(self, folder, namespace):
        super().__init__(folder)
        self.namespace = namespace

    def run(self, *arguments, **options):
        return super().run(*arguments, within=["ip", "netns", "exec", self.namespace], **options)

    def drain(self):
        eventually(lambda: self.status()["backlog"] == 0)

    def cable(self, state):
        ip("-n", self.namespace, "link", "set", "wire", state)


@pytest.fixture
def hosts(tmp_path):
    names = [f"trevi-{os.getpid()}-{side}" for side in ("hub", "other")]
    try:
        ip("netns", "add", names[0])
    except (OSError, subprocess.CalledProcessError):
        pytest.skip("network namespaces need iproute2 and root")
    try:
        ip("netns", "add", names[1])
        ip("-n", names[0], "link", "add", "wire", "type", "veth", "peer", "wire", "netns", names[1])
        for name, address in zip(names, (HUB, OTHER), strict=True):
            ip("-n", name, "address", "add", f"{address}/24", "dev", "wire")
            for device in ("lo", "wire"):
                ip("-n", name, "link", "set", device, "up")
        with Host(tmp_path / "hub", names[0]) as hub, Host(tmp_path / "other", names[1]) as other:
            yield hub, other
    finally:
        for name in names:
            subprocess.run(["ip", "netns", "delete", name], capture_output=True)


@pytest.mark.acceptance
def test_workers_join_and_ride_out_a_partition(hosts, model, model_file, tmp_path):
    hub, other = hosts
    hub.run("up", "--model", model_file, "--host", "0.0.0.0", "--identifiers", 0)
    hub.run("invite", tmp_path / "invitation", "--address", HUB)
    other.run("up", "--join", tmp_path / "invitation", "--identifiers", 2)
    pids = other.pids()
    assert list(pids) == ["identifier-1", "identifier-2"]
    assert sum(it["state"] == "CONNECTED" for it in hub.status()["processes"]) == 2

    wire = [GRAIN | {"id": str(number)} for number in range(500)]
    hub.run("feed", "-", input=lines(wire[:400]))
    hub.run("subscribe", "--from-start", "--count", 1)
    other.cable("down")
    hub.run("feed", "-", input=lines(wire[400:]))
    eventually(lambda: all(it["state"] != "CONNECTED" for it in hub.status()["processes"]))
    assert hub.status()["backlog"] >= 100
    other.cable("up")
    hub.drain()
    got = records(hub.run("subscribe", "--from-start", "--idle", 0).stdout)
    assert sorted(int(it["id"]) for it in got) == list(range(500))
    assert ({it["model"] for it in got}, hub.status()["parked"]) == ({model.id}, 0)
    assert other.pids() == pids

    other.run("down"), hub.run("down")
    assert "waiting" in other.run("up").stderr
    hub.run("up")
    eventually(lambda: all(it["ready"] for it in other.status()["processes"]))


@pytest.mark.acceptance
def test_workers_drain_before_they_stop(own_cluster, model_file, tmp_path):
    own_cluster.run("up", "--model", model_file, "--port", 0, "--parser-workers", 0)
    own_cluster.run("invite", invitation := tmp_path / "invitation")
    (tmp_path / "sitecustomize.py").write_text(SLOW_ANALYSIS.format(began=str(tmp_path / "began")))
    paths = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    with Cluster(tmp_path / "other") as other:
        slow = os.environ | {"PYTHONPATH": paths}
        other.run("up", "--join", invitation, "--parser-workers", 1, env=slow)
        assert "only workers" in other.mistake("lexicon", "list")
        assert "only workers" in other.mistake("backup", tmp_path / "backup")
        own_cluster.run("feed", "-", input=lines([GRAIN | {"id": "slow"}]))
        eventually((tmp_path / "began").exists)
    (result,) = records(own_cluster.run("subscribe", "--from-start", "--count", 1).stdout)
    assert result["id"] == "slow"
    own_cluster.run("down")
    assert "keys are a likely cause" in other.mistake("up", "--join", invitation)


SLOW_ANALYSIS = """
import pathlib, sys, time
if "parser-worker" in sys.orig_argv:
    from lstc.linguistics.analyser import Analyser
    analyse = Analyser.analyse_batch
    def slowly(self, stories):
        if stories[0].id == "slow":
            pathlib.Path({began!r}).touch()
            time.sleep(4)
        return analyse(self, stories)
    Analyser.analyse_batch = slowly
"""


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_systemd_accepts_the_unit(tmp_path):
    cluster = Cluster(tmp_path / "a $spaced home")
    cluster.home.create()
    (unit := tmp_path / "trevi.service").write_text(cluster.run("systemd").stdout)
    assert (
        f'"{sys.executable}" -P -m trevi up --home "{tmp_path}/a $$spaced home"' in unit.read_text()
    )
    verified = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert (verified.returncode, verified.stderr) == (0, "")
