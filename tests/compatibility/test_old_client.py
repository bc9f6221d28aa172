"""A release's own client and commands work against today's servers."""

import json
import os
import subprocess
import sys

import pytest

from tests.support import GRAIN, OIL, ROOT, lines, records

pytestmark = pytest.mark.acceptance

PROGRAM = """
import json, sys, trevi

with trevi.Client(key=sys.argv[1]) as client:
    news = client.subscribe("old-program", topics=["grain"], idle=60)
    fed = client.feed(json.loads(sys.argv[2]))
    story = next(news)
    client.correct(story.id, add=["earn"])
    retag = next(news)
    news.ack()
print(json.dumps([fed, story.id, retag.event, sorted(it.topic for it in retag.topics)]))
"""


@pytest.fixture(scope="module")
def old_python(release, tmp_path_factory):
    """Runs Python with the release's code in place of today's."""
    archive = subprocess.run(["git", "archive", release.commit], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip(f"git lacks the commit {release.commit}; fetch the whole history")
    code = tmp_path_factory.mktemp("release")
    subprocess.run(["tar", "-x", "-C", code], input=archive.stdout, check=True)

    def run(*arguments, **options):
        command = [sys.executable, "-P", *map(str, arguments)]
        environment = os.environ | {"PYTHONPATH": str(code)}
        done = subprocess.run(command, env=environment, capture_output=True, text=True, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    listing = "import sys, trevi.cli\nfor it in list(sys.modules.values()): print(repr(it))"
    modules = run("-c", listing)
    assert str(code / "trevi" / "client.py") in modules
    assert not any(f"{ROOT / it.name}/" in modules for it in code.iterdir())
    return run


@pytest.fixture
def today(own_cluster, model_file):
    own_cluster.run("up", "--model", model_file, "--port", 0)
    return own_cluster


def test_old_program_feeds_subscribes_and_corrects(old_python, today, tmp_path):
    roles = "--role", "feed", "--role", "subscribe", "--role", "admin"
    today.run("keys", "add", "old", *roles, "--output", key := tmp_path / "old.json")
    stories = json.dumps([OIL | {"id": "oil"}, GRAIN | {"id": "wheat"}])
    printed = old_python("-c", PROGRAM, key, stories)
    assert json.loads(printed) == [2, "wheat", "retag", ["earn", "grain"]]


def test_old_commands_feed_subscribe_correct_and_show_status(old_python, today):
    def old_trevi(*arguments, **options):
        return records(
            old_python("-m", "trevi", "--home", today.home.folder, *arguments, **options)
        )

    old_trevi("feed", "-", input=lines([GRAIN | {"id": "wheat"}]))
    (story,) = old_trevi("subscribe", "--name", "old", "--from-start", "--count", 1, "--idle", 60)
    assert (story["id"], story["topics"][0]["topic"]) == ("wheat", "grain")
    (retag,) = old_trevi("correct", "wheat", "--add", "earn", "--remove", "grain")
    assert [it["topic"] for it in retag["topics"]] == ["earn"]
    (status,) = old_trevi("status")
    # It cannot judge a kind of process that came after it.
    assert all(it["ready"] for it in status["processes"] if it["name"] != "dispatcher")
    assert [(it["name"], it["behind"]) for it in status["subscriptions"]] == [("old", 1)]
