"""Feeding and subscribing, on one shared deployment."""

import re
import signal
import subprocess
import sys

import pytest

import trevi
from tests.support import GRAIN, OIL, ROOT, lines, records


def stories(prefix, *texts):
    return [text | {"id": f"{prefix}-{number}"} for number, text in enumerate(texts)]


def ids(results):
    return sorted(result["id"] if isinstance(result, dict) else result.id for result in results)


@pytest.fixture(autouse=True)
def idle(cluster):
    cluster.drain()


def test_subscribers_get_their_topics_once_and_carry_on_where_they_were(cluster):
    cluster.run("subscribe", "--name", "all", "--count", 0)
    cluster.run("subscribe", "--name", "grain", "--topic", "grain", "--count", 0)
    wire = stories("a", GRAIN, OIL, GRAIN, OIL, OIL)
    for _ in range(2):
        assert "5 stories acknowledged" in cluster.run("feed", "-", input=lines(wire)).stderr
    first = records(cluster.run("subscribe", "--name", "all", "--count", 2).stdout)
    cluster.drain()
    rest = records(cluster.run("subscribe", "--name", "all", "--idle", 0).stdout)
    assert (len(first), ids(first + rest)) == (2, ids(wire))
    grain = records(cluster.run("subscribe", "--name", "grain", "--idle", 0).stdout)
    assert ids(grain) == ["a-0", "a-2"]

    cluster.run("feed", "-", input=lines(first + rest))  # Results can be fed again, harmlessly.
    cluster.drain()
    assert cluster.run("subscribe", "--name", "all", "--idle", 0).stdout == ""
    assert "--replace" in cluster.mistake("subscribe", "--name", "grain", "--topic", "crude")
    cluster.run("unsubscribe", "grain")
    assert "grain" not in [it["name"] for it in cluster.status()["subscriptions"]]


def test_feed_reports_bad_lines_and_delivers_the_rest(cluster):
    good = stories("b", GRAIN, OIL)
    wire = lines([good[0], {"body": "x" * 600_000}, good[1]])
    with cluster.client() as client:
        results = client.subscribe(count=2)
        done = cluster.run("feed", "-", input=wire, check=False)
        assert ids(results) == ids(good)
    assert done.returncode == 1
    assert "standard input:2: the story is 600," in done.stderr


def test_open_pipes_stream_and_a_stopped_subscriber_keeps_its_place(cluster):
    def start(*arguments, **pipes):
        command = [sys.executable, "-m", "trevi", "--home", cluster.home.folder, *arguments]
        return subprocess.Popen(command, text=True, stderr=subprocess.PIPE, **pipes)

    with (
        start("subscribe", "--name", "piped", stdout=subprocess.PIPE) as subscriber,
        start("feed", "-", stdin=subprocess.PIPE) as feeder,
    ):
        try:
            assert subscriber.stderr.readline() == "Subscribed as piped.\n"
            for story in stories("c", GRAIN, OIL):
                print(lines([story]), file=feeder.stdin, flush=True)
                assert ids(records(subscriber.stdout.readline())) == [story["id"]]
        finally:
            subscriber.send_signal(signal.SIGTERM)
        assert feeder.communicate()[1] == "2 stories acknowledged.\n"
    assert feeder.returncode == 0
    again = records(cluster.run("subscribe", "--name", "piped", "--idle", 0).stdout)
    assert "c-0" not in ids(again)


def test_misspelt_topic_is_pointed_out(cluster):
    assert "nearest is 'grain'" in cluster.run("subscribe", "--topic", "grian", "--idle", 0).stderr


def test_result_in_hand_at_a_crash_comes_again_unless_acknowledged(cluster):
    with cluster.client() as client:
        results = client.subscribe("careful")
        client.feed(stories("d", GRAIN, OIL, GRAIN))
        _, in_hand = next(results), next(results)
    with cluster.client() as client:
        results = client.subscribe("careful")
        assert next(results) == in_hand
        results.ack()
    with cluster.client() as client:
        assert next(client.subscribe("careful")).seq == in_hand.seq + 1


def test_client_sends_the_good_stories_before_it_raises(cluster):
    with cluster.client() as client:
        results = client.subscribe(count=2)
        with pytest.raises(trevi.StoryError, match=r"Story 2: .*1 refused, 2 acknowledged"):
            client.feed(iter(stories("e", GRAIN, {}, OIL)))
        assert ids(results) == ["e-0", "e-2"]


def test_update_kill_and_unknown_language_go_through(cluster):
    with cluster.client() as client:
        grain, everything = client.subscribe(topics="grain"), client.subscribe()
        client.feed([GRAIN | {"id": "f", "version": 1}, OIL | {"id": "f", "version": 2}])
        assert [next(grain).event, next(grain).event] == ["story", "update"]
        client.feed(trevi.Story(id="f", status="canceled"))
        assert next(grain).event == "kill"
        client.feed({"id": "g", "title": "Le blé monte", "language": "fr"})
        french = next(result for result in everything if result.id == "g")
    assert (french.topics, french.reason) == ([], "There is no model for the language 'fr'.")


def test_kill_fed_with_embargoed_copy_gives_none_of_it_away(cluster):
    secret = {"id": "h", "title": "Secret"}
    with cluster.client() as client:
        results = client.subscribe()
        client.feed([secret | {"embargo": "2999-01-01T00:00Z"}, secret | {"status": "canceled"}])
        kill = next(results)
    assert (kill.event, kill.title) == ("kill", "")


def test_client_takes_no_file_name_for_stories(cluster):
    with pytest.raises(trevi.StoryError, match="read_stories"):
        cluster.client().feed("wire.jsonl")


def test_readme_client_runs(cluster, monkeypatch, capsys):
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    monkeypatch.setenv("TREVI_HOME", str(cluster.home.folder))
    exec(example, {})
    assert "Wheat harvest" in capsys.readouterr().out
