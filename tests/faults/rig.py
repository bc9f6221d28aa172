"""A supervised deployment under steady load, and the means to watch it."""

import contextlib
import shutil
import time
from pathlib import Path

import psutil

from tests.faults.clients import Feeder, Subscriber, Trickle, WebhookReceiver, planted_environment
from tests.faults.disk import Disk
from tests.faults.ledger import BRIEF, Ledger
from tests.faults.wire import Wire
from tests.support import Cluster, eventually
from trevi.admin.status import survey
from trevi.client.retry import RetryingProxy
from trevi.deploy.settings import Settings
from trevi.protocol.delivery import GetDeliveryStatus
from trevi.protocol.parser import ListParked

_SETTINGS = Settings(parser_workers=2, identifiers=2, deadline_s=2)
_TIMEOUT_S = 90
_LAST_WORDS_S = 3


class StalledError(AssertionError):
    """The deployment, or one of its clients, did not recover by itself."""


class Rig:
    """Leaves its logs in `folder`, and no process or mount anywhere."""

    def __init__(self, folder, seed, sabotage=""):
        self.folder = folder
        self.wire = Wire(seed)
        self.disk = Disk(folder / "disk")
        self.cluster = Cluster(self.disk.folder / "home")
        self.home = self.cluster.home
        self._offset = folder / "clock-offset"
        self._environment = planted_environment(SABOTAGE=sabotage, CLOCK_OFFSET=str(self._offset))
        self._started = set()

    def __enter__(self):
        with contextlib.ExitStack() as self._stack:
            topic = self.wire.train(model := self.folder / "wire.model")
            self._start_deployment(model)
            self._start_clients(
                {"everything": None, "one-topic": topic, "brief": BRIEF, "flaky": None}
            )
            self.wait_until_whole()
            self._stack = self._stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    def up(self, *options):
        self.cluster.run("up", *options, env=self._environment)

    @contextlib.contextmanager
    def clock_moved(self, seconds):
        """Only for this deployment's own processes. See `planted`."""
        self._offset.symlink_to(str(seconds))
        try:
            yield
        finally:
            self._offset.unlink()

    def processes(self):
        """Supervisord and its children, by name."""
        supervisord = int((self.home.folder / "supervisord.pid").read_text())
        pids = {**self.cluster.pids(), "supervisord": supervisord}
        found = {}
        for name, pid in pids.items():
            with contextlib.suppress(psutil.NoSuchProcess):
                found |= {name: psutil.Process(pid)} if pid else {}
        self._started.update(found.values())
        return found

    def running(self):
        """Every pid that serves this home, whether supervisord knows of it or not."""
        marks = {"--supervised", "supervisor.supervisord"}
        return {
            process.pid
            for process in psutil.process_iter(["cmdline"])
            if marks.intersection(words := process.info["cmdline"] or [])
            and any(Path(word).is_relative_to(self.home.folder) for word in words)
        }

    def parked(self):
        return {story.id for story in self._admin.call(ListParked()).stories}

    def cursors(self):
        return {it.name: it.seq for it in self._admin.call(GetDeliveryStatus()).subscriptions}

    def wait_for(self, what, condition):
        due = time.monotonic() + _TIMEOUT_S
        while not condition():
            for client in (self._trickle, *self.subscribers.values()):
                if not client.is_alive():
                    raise StalledError(f"{client.name} gave up, while we waited for {what}")
            if time.monotonic() > due:
                raise StalledError(f"waited {_TIMEOUT_S} s in vain for {what}")
            time.sleep(0.1)

    def wait_for_news(self, name="everything"):
        """Until the subscriber gets a story that nobody has yet begun to feed."""
        old = self.ledger.offered()
        self.wait_for(f"a new story to reach {name}", lambda: self.ledger.received(name) - old)

    def wait_for_arrears(self):
        """Until the stories that have been acknowledged so far are delivered."""
        owed = self.ledger.owed("everything")
        self.wait_for("acknowledged stories", lambda: owed <= self.ledger.received("everything"))

    def wait_until_whole(self):
        self.wait_for("every process to be ready, with no twin", self._is_whole)

    def audit(self):
        """Stop feeding until nothing is in flight, and return the ledger's audit."""
        self.wait_for("the feeder to pause", lambda: self._trickle.tap.acquire(timeout=1))
        try:
            self.wait_for("the backlog to clear", lambda: self._is_paid_up() or self._is_idle())
            due = time.monotonic() + _LAST_WORDS_S  # A subscriber's may still be in its pipe.
            self.wait_for("the subscribers", lambda: self._is_paid_up() or time.monotonic() > due)
            return self.ledger.judge(self.parked())
        finally:
            self._trickle.tap.release()

    def _is_whole(self):
        status = survey(self.home)
        return (
            all(process.ready for process in status.processes)
            and len(status.subscriptions or ()) == len(self.subscribers)
            and self.running() == {process.pid for process in self.processes().values()}
        )

    def _is_paid_up(self):
        return not any(map(self.ledger.owed, self.subscribers))

    def _is_idle(self):
        status = survey(self.home)
        behind = {subscription.behind for subscription in status.subscriptions or ()}
        return status.backlog == 0 and behind == {0}

    def _start_deployment(self, model):
        self._stack.enter_context(self.disk)
        self.home.create()
        self.home.save(_SETTINGS)
        self._stack.callback(shutil.copytree, self.home.logs, self.folder / "logs")
        self._stack.callback(self._kill_survivors)
        self._stack.enter_context(self.cluster)
        self.up("--model", model, "--port", 0)

    def _start_clients(self, topics):
        self.ledger = Ledger(topics | {"webhook": BRIEF})
        self._admin = RetryingProxy(self.home, "admin")
        self._stack.enter_context(self._admin.proxy)
        self.feeder = self._stack.enter_context(Feeder(self.home, self.ledger))
        self.subscribers = {
            name: Subscriber(self.home, self.ledger, name, topic) for name, topic in topics.items()
        }
        self.subscribers["webhook"] = WebhookReceiver(self.home, self.ledger, "webhook")
        for subscriber in self.subscribers.values():
            subscriber.start()
            self._stack.callback(subscriber.kill)
        self._trickle = Trickle(Feeder(self.home, self.ledger), self.wire)
        self._trickle.start()
        self._stack.callback(self._trickle.close)

    def _kill_survivors(self):
        """There are some only if the product left orphans. psutil never signals a reused pid."""
        for process in self._started:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        eventually(lambda: not self.running())  # Or the disk is too busy to unmount.
