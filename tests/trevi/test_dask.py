"""`--dask`, on a real cluster of processes."""

import os
import signal
import socket
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import spacy

import lstc
from lstc.errors import PipelineError, TreviError
from lstc.linguistics.corpus import parse_corpus
from lstc.linguistics.pipeline import Pipeline
from tests.support import eventually, mistake, trevi
from trevi import dask as trevi_dask
from trevi.starter import CORPUS

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    """Its workers have a cache of their own, as on other hosts."""
    cache = tmp_path_factory.mktemp("workers")
    (cache / "pipelines").symlink_to(os.path.join(os.environ["TREVI_CACHE"], "pipelines"))  # noqa: PTH118
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=2,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        env={"TREVI_CACHE": str(cache)},
    ) as cluster:
        yield cluster


@pytest.mark.acceptance
def test_each_command_gives_what_it_gives_alone(dask, tmp_path):
    files, on_dask = CORPUS[:3], ["--dask", dask.scheduler_address]
    models = [tmp_path / "dask.model", tmp_path / "alone.model"]
    (cache := tmp_path / "cache").mkdir()
    (cache / "pipelines").symlink_to(os.path.join(os.environ["TREVI_CACHE"], "pipelines"))  # noqa: PTH118
    fresh = os.environ | {"TREVI_CACHE": str(cache)}
    with dask.get_client() as client, distributed.get_task_stream(client) as tasks:
        trevi("train", *files, "-o", models[0], *on_dask, env=fresh)
    assert len(tasks.data) > 3
    trevi("train", *files, "-o", models[1])
    assert models[0].read_bytes() == models[1].read_bytes()
    for command in (["evaluate", models[0], *files], ["classify", "--model", models[0], *files]):
        assert trevi(*command, *on_dask).stdout == trevi(*command).stdout


@pytest.mark.acceptance
def test_nothing_is_lost_when_a_worker_is_killed(dask, model):
    stories = list(lstc.read_stories(*CORPUS[3:10]))
    with dask.get_client() as client, trevi_dask.connected(dask.scheduler_address) as runner:
        results = runner.classify(model, None, stories * 3)
        got = [next(results)]
        busy = max(client.processing().items(), key=lambda it: len(it[1]))[0]
        os.kill(client.run(os.getpid)[busy], signal.SIGKILL)
        got += results
    assert got == lstc.classify(model, stories) * 3


def test_mistakes_are_explained(model_file, corpus):
    classify = "classify", "--model", model_file, corpus, "--dask"
    assert "tcp://host:8786" in mistake(*classify, "nonsense://")
    assert "one or the other" in mistake(*classify, "nonsense://", "--whole-batch")


def test_address_that_needs_certificates_is_explained(dask, model_file, corpus):
    address = dask.scheduler_address.replace("tcp", "tls")
    assert "TLS" in mistake("classify", "--model", model_file, corpus, "--dask", address)


def test_port_that_never_answers_is_given_up(monkeypatch):
    monkeypatch.setattr(trevi_dask, "_CONNECT_WITHIN_S", 1.5)
    with (
        socket.create_server(("127.0.0.1", 0)) as silent,
        pytest.raises(TreviError, match="no answer"),
        trevi_dask.connected(f"127.0.0.1:{silent.getsockname()[1]}"),
    ):
        pass


@pytest.mark.parametrize("who", ["scheduler", "worker"])
def test_host_without_trevi_is_named(dask, who, model_file, corpus):
    def hide():
        sys.modules["hidden"] = sys.modules.get("trevi.dask")
        sys.modules["trevi.dask"] = None

    def restore():
        del sys.modules["trevi.dask"]
        if module := sys.modules.pop("hidden"):
            sys.modules["trevi.dask"] = module

    with dask.get_client() as client:
        run = client.run if who == "worker" else client.run_on_scheduler
        run(hide)
        line = mistake("classify", "--model", model_file, corpus, "--dask", dask.scheduler_address)
        run(restore)
    assert line.startswith(f"The Dask {who}")


def test_lost_scheduler_is_explained():
    with (
        distributed.LocalCluster(n_workers=0, dashboard_address="127.0.0.1:0") as cluster,
        trevi_dask.connected(cluster.scheduler_address) as runner,
    ):

        def items():
            yield "first"
            cluster.close()

        with pytest.raises(TreviError, match=r"^[^\n]*scheduler is running"):
            list(runner.map(len, items()))


def test_cluster_that_has_lost_its_workers_says_so_and_waits(monkeypatch, caplog):
    monkeypatch.setattr(trevi_dask, "_LOOK_EVERY_S", 0.1)
    with (
        distributed.LocalCluster(
            n_workers=1,
            processes=False,
            protocol="tcp",
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
        ) as cluster,
        trevi_dask.connected(cluster.scheduler_address) as runner,
        ThreadPoolExecutor() as pool,
    ):
        cluster.scale(0)
        eventually(lambda: not cluster.scheduler_info["workers"])
        results = pool.submit(list, runner.map(abs, [-1]))
        try:
            eventually(lambda: f"`dask worker {cluster.scheduler_address}`" in caplog.text)
        finally:
            cluster.scale(1)
        assert results.result() == [1]


def test_workers_that_join_later_get_work(dask, monkeypatch):
    with trevi_dask.connected(dask.scheduler_address) as runner:
        counts = iter([{}])
        monkeypatch.setattr(runner._client, "nthreads", lambda: next(counts, range(100)))
        monkeypatch.setattr(distributed.Future, "done", lambda _: False)
        items = iter(range(100))
        results = runner.map(abs, items)
        assert [next(results) for _ in range(40)] == list(range(40))
        assert next(items, None) is None


def test_parses_by_another_pipeline_are_refused(dask, tmp_path):
    spacy.blank("en").to_disk(tmp_path)
    ours = Pipeline(str(tmp_path))
    assert ours.fingerprint
    spacy.blank("en", meta={"version": "2.0.0"}).to_disk(tmp_path)  # What the workers will find.
    with (
        trevi_dask.connected(dask.scheduler_address),
        pytest.raises(PipelineError, match=r"On a Dask worker.*same versions"),
    ):
        list(parse_corpus(ours, [lstc.Story(body="Wheat rose.")]))
