"""`--dask`, on a real cluster of processes."""

import os
import signal

import pytest

import lstc
from tests.support import mistake, trevi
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
        dashboard_address=None,
        env={"TREVI_CACHE": str(cache)},
    ) as cluster:
        yield cluster


def test_each_command_gives_what_it_gives_alone(dask, tmp_path):
    files, spread = CORPUS[:3], ["--dask", dask.scheduler_address]
    models = [tmp_path / "spread.model", tmp_path / "alone.model"]
    (cache := tmp_path / "cache").mkdir()
    (cache / "pipelines").symlink_to(os.path.join(os.environ["TREVI_CACHE"], "pipelines"))  # noqa: PTH118
    fresh = os.environ | {"TREVI_CACHE": str(cache)}
    with dask.get_client() as client, distributed.get_task_stream(client) as tasks:
        trevi("train", *files, "-o", models[0], *spread, env=fresh)
    assert len(tasks.data) > 3
    trevi("train", *files, "-o", models[1])
    assert models[0].read_bytes() == models[1].read_bytes()
    for command in (["evaluate", models[0], *files], ["classify", "--model", models[0], *files]):
        assert trevi(*command, *spread).stdout == trevi(*command).stdout


def test_nothing_is_lost_when_a_worker_is_killed(dask, model):
    from trevi.spreading import connected

    stories = list(lstc.read_stories(*CORPUS[3:10]))
    with dask.get_client() as client, connected(dask.scheduler_address) as spreader:
        results = spreader.classify(model, None, stories * 3)
        got = [next(results)]
        busy = max(client.processing().items(), key=lambda it: len(it[1]))[0]
        os.kill(client.run(os.getpid)[busy], signal.SIGKILL)
        got += results
    assert got == lstc.classify(model, stories) * 3


def test_mistakes_are_explained(model_file, corpus):
    classify = "classify", "--model", model_file, corpus, "--dask"
    assert "tcp://host:8786" in mistake(*classify, "nonsense://")
    assert "one or the other" in mistake(*classify, "nonsense://", "--whole-batch")
