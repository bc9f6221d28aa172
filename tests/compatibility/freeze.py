"""Write a release's fixtures and snapshots, with that release's own code.

    python tests/compatibility/freeze.py COMMIT

The stories are made up, and the keys and tokens are throwaway ones that guard nothing.
"""

import getpass
import json
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import httpx
import msgpack
import zmq

import lstc
import trevi

HERE = Path(__file__).resolve().parent
STARTER = Path(trevi.__file__).parent / "starter"
ENCODER = "Xenova/all-MiniLM-L6-v2"
MODELS = {
    "svm": {"method": "svm", "encoder": "none"},
    "svm-tags": {"method": "svm", "encoder": "none", "analysis": "tags"},
    "svm-fast": {"method": "svm", "encoder": "none", "analysis": "fast"},
    "svm-encoder": {"method": "svm", "encoder": ENCODER},
    "lstc": {"method": "lstc", "names": True},
    "tree-kernel": {"method": "tree-kernel", "first": 2},
    "tree-kernel-exact": {"method": "tree-kernel", "first": 2, "exact": True, "decay": 0.2},
    "definitions": {"method": "definitions", "encoder": ENCODER},
}
TAXONOMY = """\
topic,parent,label,definition
news,,General news,Events of public interest
sport,,Sport,Matches and races between athletes
economy,,Business,Companies and markets and trade
weather,news,Weather,Forecasts of rain and wind and heat
"""
# A name is a feature only if several examples have it.
NAMED = {
    "sport": "Tomas Verrick scored for Harwick Rovers in Spain, and the coach praised the team.",
    "economy": "Ostrander Marine Inc said that profit in Japan rose, and its shares gained.",
    "weather": "The National Weather Service said that heavy rain and wind would reach Canada.",
}
WIRE = {
    "derby": (
        "Harwick Rovers win the derby",
        f"{NAMED['sport']} The club has won six matches in a row, and leads the league by two "
        "points with four games of the season left. Its captain missed a penalty.",
    ),
    "profit": (
        "Ferry builder raises its dividend",
        f"{NAMED['economy']} The company told investors that sales would grow next quarter, "
        "although the bank raised interest rates. It plans a bond issue to pay for a factory.",
    ),
    "storm": (
        "Storm brings snow and gales",
        f"{NAMED['weather']} Forecasters expect temperatures to fall below freezing on Friday, "
        "and warned that snow could close roads along the coast until the weekend.",
    ),
    "final": (
        "Rain delays the cup final",
        "Heavy rain and strong wind stopped the match on Sunday, and forecasters expect more "
        "storms this week in Canada. Tomas Verrick had scored twice, and the coach said that his "
        "players would win the championship when the game resumes.",
    ),
    "takeover": (
        "Shipbuilder buys football club",
        "Ostrander Marine Inc bought Harwick Rovers on Monday, and its shares fell as investors "
        "weighed the price against the company's quarterly profit. The team lost its last match "
        "of the season, and the coach resigned.",
    ),
    "frost": ("Frost and fog expected overnight", ""),
}
STORIES = [{"id": key, "title": title, "body": body} for key, (title, body) in WIRE.items()]
SETTINGS = {
    "format": 1,
    "retention_days": 0,  # Or the archive would be empty a month from now.
    "max_backlog": 5000,
    "sources": {"agency": {"watch": "inbox", "language": "en"}},
    "outputs": {"print": {"to_dir": "outbox", "format": "ninjs", "from_start": True}},
}


def main(commit):
    """Start again, with the release in place of the working tree."""
    folder = HERE / "releases" / commit
    folder.mkdir(parents=True)  # A release is frozen once.
    with tempfile.TemporaryDirectory() as scratch:
        archive = subprocess.check_output(["git", "archive", commit], cwd=HERE.parent.parent)
        subprocess.run(["tar", "-x", "-C", scratch], input=archive, check=True)
        environment = os.environ | {"PYTHONPATH": scratch, "TREVI_ENCODER": "none"}
        subprocess.run([sys.executable, __file__, folder, scratch], env=environment, check=True)


def freeze(folder, scratch):
    import surface

    assert STARTER.is_relative_to(scratch), "this is not the release's code"
    for name in ("commands", "exports", "messages", "frames"):
        write(folder / "snapshots" / f"{name}.json", getattr(surface, name)())
    write(folder / "stories.json", STORIES)
    freeze_models(folder, scratch)
    home = scratch / "home"
    try:
        fill_home(home, folder)
    finally:
        run(home, "down")
    freeze_home(home, folder)
    try:
        record_restart(home, folder)
    finally:
        run(home, "down")
    check_anonymous(folder, scratch)


def freeze_models(folder, scratch):
    (taxonomy := scratch / "topics.csv").write_text(TAXONOMY)
    examples = []
    for topic, sentence in NAMED.items():
        for at, story in enumerate(lstc.read_stories(STARTER / "corpus" / f"{topic}.jsonl")):
            body = f"{story.body} {sentence}" if at < 3 else story.body
            labelled = {"source_topics": [topic], "body": body}
            examples += [story.model_copy(update=labelled)] if at < 10 else []
    stories = [lstc.Story(**it) for it in STORIES]
    for name, options in MODELS.items():
        model = lstc.train(() if name == "definitions" else examples, taxonomy=taxonomy, **options)
        results = [it.to_record() for it in lstc.classify(model, stories)]
        expected = {"id": model.id, "card": model.card.to_record(), "results": results}
        write(folder / "models" / f"{name}.json", expected)
        model.save(folder / "models" / f"{name}.model")
    estimator = lstc.TopicClassifier("svm", encoder="none")
    estimator.fit(examples, [it.source_topics[0] for it in examples])
    (folder / "estimator.pickle").write_bytes(pickle.dumps(estimator))
    methods = ("predict", "predict_proba", "decision_function")
    write(
        folder / "estimator.json", {it: getattr(estimator, it)(STORIES).tolist() for it in methods}
    )


def fill_home(home, folder):
    write(home / "settings.json", SETTINGS)
    (home / "inbox").mkdir()
    run(home, "up", "--model", folder / "models" / "svm.model", "--port", 0)
    name = "Ostrander Marine", "--type", "ORG", "--id", "OSTM", "--alias", "Ostrander"
    run(home, "lexicon", "add", "name", *name)
    run(home, "lexicon", "add", "term", "bond issue")
    run(home, "lexicon", "add", "force", "ferry", "--topic", "shipping")
    run(home, "keys", "add", "partner", "--role", "feed", "--role", "subscribe")
    run(home, "tokens", "add", "reader", "--read-only")
    derby, profit, storm, final, takeover, frost = STORIES
    (home / "inbox" / "first.jsonl").write_text(json.dumps(derby) + "\n")
    with trevi.Client(home) as client:
        log = client.subscribe(from_start=True, idle=60)
        next(log)
        embargoed = {"id": "embargoed", "title": "Budget", "embargo": "2999-01-01T00:00:00Z"}
        for story in (profit, storm, {**derby, "id": "killed", "version": "1"}):
            client.feed(story)
            next(log)
        client.feed([embargoed, {"id": "killed", "version": "2", "status": "canceled"}])
        next(log)
        client.correct("storm", add=["sport"], remove=["weather"])
        list(client.subscribe("everything", from_start=True, count=2))
        list(client.subscribe("sport", topics=["sport"], from_start=True, count=1))
        with client.subscribe("cms", from_start=True) as refusing:
            next(refusing)
            refusing.set_aside("the receiver answered 422")
            refusing.ack()
        wait_for(lambda: json.loads(run(home, "status"))["backlog"] == 0)
        wait_for(lambda: len(list((home / "outbox").glob("[0-9]*"))) >= 5)
        run(home, "ctl", "stop", "parser-worker-1")
        client.feed({**frost, "id": "parked"})
        fail_until_parked(home)
        client.feed([final, takeover])
    run(home, "backup", folder / "backup")


def fail_until_parked(home):
    """Act as a parser worker that cannot analyse the waiting story."""
    key = json.loads((home / "keys" / "worker.json").read_text())
    with zmq.Context() as context, context.socket(zmq.DEALER) as socket:
        socket.linger, socket.rcvtimeo = 0, 30_000
        socket.curve_serverkey = key["server_key"].encode()
        socket.curve_publickey = key["public_key"].encode()
        socket.curve_secretkey = key["secret_key"].encode()
        socket.connect(json.loads(run(home, "status"))["addresses"]["parser"])

        def call(method, **params):
            socket.send(msgpack.packb({"v": 1, "id": 1, "method": method, "params": params}))
            while (reply := msgpack.unpackb(socket.recv()))["id"] != 1:
                pass
            return reply["result"]

        worker = {"host": "example", "pid": 1}
        while not call("status")["parked"]:
            if lease := call("lease", stage="analyse", worker=worker, credit=1, wait=1)["id"]:
                call("begin", lease=lease)
                call("abandon", lease=lease, fault="its worker ran out of memory")


def freeze_home(home, folder):
    local = shutil.ignore_patterns("logs", "supervisord.*", "lock", "*.lock", "*-shm")
    shutil.copytree(home, folder / "home", ignore=local)
    for lock in (folder / "backup").rglob("*.lock"):
        lock.unlink()
    conf, unit = (home / "supervisord.conf").read_text(), run(home, "systemd")
    cache = unit.partition("TREVI_CACHE=")[2].partition('"')[0]
    placeholders = {str(home): "@HOME@", sys.executable: "@PYTHON@", cache: "@CACHE@"}
    placeholders[f"User={getpass.getuser()}"] = "User=@USER@"
    for name, text in {"supervisord.conf": conf, "trevi.service": unit}.items():
        for local_text, placeholder in placeholders.items():
            text = text.replace(local_text, placeholder)
        (folder / name).write_text(text)


def record_restart(home, folder):
    """What the release itself makes of the stopped home."""
    run(home, "up", "--port", 0)
    wait_for(lambda: json.loads(run(home, "status"))["backlog"] == 0)
    with trevi.Client(home) as client:
        log = [it.to_record() for it in client.subscribe(from_start=True, idle=1)]
        unread = {
            name: [it.seq for it in client.subscribe(name, idle=1)]
            for name in ("everything", "sport")
        }
    listings = {
        command: [json.loads(line) for line in run(home, *command.split()).splitlines()]
        for command in ("lexicon export", "keys list", "tokens list", "models list", "parked list")
    }
    write(folder / "home.json", {"log": log, "unread": unread, **listings})
    token = {"Authorization": f"Bearer {run(home, 'desk', '--token').strip()}"}
    url = json.loads(run(home, "status"))["desk"] + "openapi.json"
    openapi = httpx.get(url, headers=token, trust_env=False).raise_for_status().json()
    write(folder / "snapshots" / "openapi.json", openapi)


def check_anonymous(folder, scratch):
    local = [os.fsencode(it) for it in (scratch, sys.prefix, f"{Path.home()}/", HERE)]
    for file in filter(Path.is_file, folder.rglob("*")):
        content = file.read_bytes()
        if file.suffix == ".model":
            with zipfile.ZipFile(file) as archive:
                content = b"".join(map(archive.read, archive.namelist()))
        assert not any(path in content for path in local), f"{file} names a local path"


def run(home, *arguments):
    command = [sys.executable, "-P", "-m", "trevi", "--home", home, *map(str, arguments)]
    return subprocess.check_output(command, text=True)


def wait_for(condition):
    due = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < due, "the condition never came true"
        time.sleep(0.2)


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content, indent=1) + "\n")


if __name__ == "__main__":
    if len(sys.argv) == 2:
        main(sys.argv[1])
    else:
        freeze(*(Path(it).resolve() for it in sys.argv[1:]))
