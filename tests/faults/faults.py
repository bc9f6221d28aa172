"""The ways to break a deployment.

Each takes the rig and a source of chance, and undoes only what an operator would have to. Those
that measure a recovery, or how long other stories are held up, return its seconds.
"""

import contextlib
import multiprocessing
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial

import psutil

from tests.faults.clients import deaf_subscriber
from tests.faults.damage import damage_row, damage_store
from tests.support import lines
from trevi.admin.status import survey
from trevi.client.client import STORIES_A_FEED
from trevi.deploy.settings import SERVERS
from trevi.protocol.delivery import Pull, Subscribe
from trevi.protocol.errors import RefusedError
from trevi.protocol.parser import Feed

WORKERS = ("parser-worker", "identifier")
TARGET_S = 10
STALL_TARGET_S = 3
_DAY_S = 86_400


def kill_worker(role, rig, chance):
    _catch_at_work(role, rig).kill()
    return _seconds(rig.wait_for_arrears)


def kill_server(role, rig, chance):
    server = rig.host(role).processes()[role]
    with mid_stream(rig, chance):
        server.kill()
        return _seconds(rig.wait_for_news)


def kill_dispatcher(rig, chance):
    dispatcher = rig.host("dispatcher").processes()["dispatcher"]
    rig.feeder.feed([rig.wire.story_on_brief() for _ in range(20)])
    owed = rig.ledger.owed("webhook")
    rig.wait_for(
        "the dispatcher to send", lambda: not owed or owed & rig.ledger.received("webhook")
    )
    dispatcher.kill()
    return _seconds(
        lambda: rig.wait_for("the rest", lambda: owed <= rig.ledger.received("webhook"))
    )


def kill_everything(rig, chance):
    victims = [it for host in rig.hosts for it in host.processes()["supervisord"].children()]
    with mid_stream(rig, chance):
        for process in victims:
            process.kill()
        return _seconds(rig.wait_for_news)


def kill_supervisord(rig, chance):
    supervisord = (host := rig.host()).processes()["supervisord"]
    _stir(rig, chance)
    supervisord.kill()
    rig.wait_for("the orphans to exit", lambda: not host.running())
    host.up()


def restart_in_any_order(rig, chance):
    host, names = rig.host(), [*SERVERS, f"{chance.choice(WORKERS)}-1"]
    _stir(rig, chance)
    for verb in ("stop", "start"):
        host.run("ctl", verb, *chance.sample(names, len(names)))


def freeze_worker(role, rig, chance):
    """It thaws to find that another has done its work."""
    worker = _catch_at_work(role, rig)
    try:
        return _seconds(rig.wait_for_arrears)
    finally:
        worker.resume()


def poison(effect, rig, chance):
    culprit = {**rig.wire.story(role=chance.choice(WORKERS), poison=effect), "body": "Poison."}
    # Each worker takes half of a batch, so the second story never starts out alone.
    rig.feeder.feed([rig.wire.story(), culprit, *rig.wire.stories(2)])
    rig.wait_for("the poison to be parked", lambda: culprit["id"] in rig.parked())


def fill_disk(rig, chance):
    _stir(rig, chance)
    with rig.disk.full():
        refusal = _feed_until_refused(rig)
        assert refusal.code == "unavailable", f"a full disk was refused as {refusal.code}"
        assert "free" in refusal.message, f"a full disk was explained as: {refusal}"
        time.sleep(chance.uniform(0.5, 2))  # For the stories in flight to run into it.
    return _seconds(rig.wait_for_news)


def kill_subscriber(rig, chance):
    """It dies in the middle of a page, with a story in hand that it has not written out."""
    flaky = rig.subscribers["flaky"]
    bait, trap = _bait(flaky.name, rig)
    with flaky.falling_behind():
        for stories in (rig.wire.stories(chance.randint(4, 8)), [bait]):
            rig.feeder.feed(stories)
            rig.wait_for_arrears()
    rig.wait_for("the subscriber to take the bait", trap.is_symlink)
    flaky.kill()
    rig.ledger.rewind(flaky.name, rig.cursors()[flaky.name])
    flaky.start()
    rig.wait_for_news(flaky.name)


def never_read(rig, chance):
    with deaf_subscriber(rig.access, rig.host().address("delivery"), "deaf"):
        rig.wait_for("delivery to answer every pull", lambda: "deaf" in rig.cursors())
        rig.wait_for_news()


def kill_feeder(rig, chance):
    """It dies with at least one batch acknowledged and one unsent, and starts from the top."""
    bait, trap = _bait("feeder", rig)
    stories = [*rig.wire.stories(STORIES_A_FEED + chance.randrange(5)), bait]
    (file := rig.folder / "feed.jsonl").write_text(lines(stories))
    rig.ledger.offer(stories)
    with rig.access.spawn("feed", file, stderr=subprocess.DEVNULL) as feeder:
        try:
            rig.wait_for("the feeder to get part of the way", trap.is_symlink)
        finally:
            feeder.kill()
    rig.host().run("feed", file)
    rig.ledger.acknowledge(stories)


def jump_clock(rig, chance, days=None):
    """For a few seconds, it is past an embargo and past the retention, or as far behind."""
    rig.feeder.feed([embargoed := _embargoed(rig, 20 * _DAY_S), rig.wire.story()])
    rig.wait_for_arrears()
    with rig.clock_moved((days or chance.choice([40, 40, -40])) * _DAY_S):
        time.sleep(chance.uniform(2, 4))
        is_reported = bool(survey(rig.hosts[0].home).clock)
        if chance.random() < 0.5:  # A restart must not make the wrong time right.
            rig.host().processes()["delivery"].kill()
        rig.wait_for_news()
    rig.wait_for("the clock to be trusted again", lambda: not survey(rig.hosts[0].home).clock)
    if not is_reported:
        rig.ledger.accuse("jumps of the clock not reported", embargoed["embargo"])
    with rig.access.home.proxy("subscribe", timeout=30) as servers:
        start = servers.call(Subscribe(from_start=True)).cursor
        if horizon := servers.call(Pull(cursor=start, limit=1)).horizon:
            rig.ledger.accuse("erased within the retention", f"up to event {horizon}")


def replay_heavily(rig, chance):
    """A live blog's versions pile up, and then a subscriber scans the log for 2,000 names."""
    blog = {**rig.wire.story(), "body": "The match goes on."}
    rig.feeder.feed([{**blog, "version": str(number)} for number in range(1, 101)])
    rig.wait_for_arrears()

    def replay():
        with rig.access.client() as client:
            names = [f"Nobody {number}" for number in range(2_000)]
            list(client.subscribe(entities=names, from_start=True, idle=0))

    return _longest_delay_during(replay, rig)


def feed_heavily(rig, chance):
    """One batch with millions of numbers in its `meta`, from intake to delivery."""
    numbers = [0] * 50_000
    stories = [rig.wire.story(numbers=numbers) for _ in range(60)]

    def feed():
        rig.ledger.offer(stories)
        # In a process of its own, or encoding it would hold up this one's steady feeder.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            receipts = pool.submit(_feed_at_once, rig.access.home, stories).result()
        rig.ledger.acknowledge([s for s, it in zip(stories, receipts, strict=True) if not it.error])

    return _longest_delay_during(feed, rig, but_for=stories)


def _feed_at_once(home, stories):
    with home.proxy("feed", timeout=120) as servers:
        return servers.call(Feed(stories=stories)).receipts


def _longest_delay_during(load, rig, but_for=()):
    """That of the steady feeder's stories."""
    before = rig.ledger.offered() | {story["id"] for story in but_for}
    load()
    rig.wait_for_arrears()
    rig.wait_for_news()
    return rig.ledger.longest_delay(rig.ledger.offered() - before)


@contextlib.contextmanager
def mid_stream(rig, chance):
    """Kills and embargoes, settled and under way, go into the fault. Later versions test them."""

    def secrets():
        kill = {**rig.wire.story(), "status": "canceled", "version": "2"}
        return [kill, {**_embargoed(rig, 100 * _DAY_S), "version": "2"}]

    rig.feeder.feed(settled := secrets())
    rig.wait_for_arrears()
    under_way, ending = secrets(), _embargoed(rig, chance.uniform(0.3, 0.9))
    rig.feeder.feed([*rig.wire.stories(chance.randint(4, 12)), ending, *under_way])
    time.sleep(chance.choice([0, chance.uniform(0, 0.2)]))
    yield
    later = [
        {**rig.wire.story(), "id": it["id"], "version": chance.choice("13")}
        for it in settled + under_way
    ]
    rig.feeder.feed(later)
    rig.wait_for_flow()


def _embargoed(rig, seconds):
    embargo = datetime.now(UTC) + timedelta(seconds=seconds)
    return {**rig.wire.story(), "embargo": embargo.isoformat()}


def _stir(rig, chance):
    """Put stories at every stage, so that the fault has something to lose."""
    rig.feeder.feed(rig.wire.stories(chance.randint(4, 12)))
    time.sleep(chance.uniform(0, 0.3))


def _bait(role, rig):
    story = rig.wire.story(role=role)
    trap = rig.folder / f"{story['id']}.trap"
    story["meta"]["trap"] = str(trap)
    return story, trap


def _catch_at_work(role, rig):
    """A worker, frozen with a lease in hand. One picked at random would mostly be idle."""
    bait, trap = _bait(role, rig)
    rig.feeder.feed([rig.wire.story(), bait, *rig.wire.stories(2)])
    rig.wait_for(f"{role} to take the bait", trap.is_symlink)
    process = psutil.Process(int(trap.readlink().name))
    rig.wait_for(f"{role} to freeze", lambda: process.status() == psutil.STATUS_STOPPED)
    return process


def _feed_until_refused(rig):
    """SQLite may have room in pages that it already owns. Whatever it accepts, it must keep."""
    with rig.access.home.proxy("feed", timeout=30) as servers:
        for _ in range(1_000):
            rig.ledger.offer(stories := rig.wire.stories(1))
            try:
                servers.call(Feed(stories=stories))
            except RefusedError as refusal:
                return refusal
            rig.ledger.acknowledge(stories)
    raise AssertionError("intake went on accepting stories on a full disk")


def _seconds(wait):
    start = time.monotonic()
    wait()
    return time.monotonic() - start


@dataclass(frozen=True)
class Fault:
    name: str
    inflict: Callable
    weight: int = 1
    """How often a soak deals it. The slow ones come less often."""
    target_s: float | None = None

    def why_impossible(self, rig):
        reason = self.inflict is fill_disk and rig.disk.why_not_mounted
        return reason and f"cannot mount a disk to fill ({reason})"

    def strike(self, rig, chance):
        """Return once the deployment has healed, with the seconds of any measured recovery."""
        recovery_s = self.inflict(rig, chance)
        rig.wait_until_whole()
        return recovery_s


FAULTS = (
    *(Fault(f"kill {role}", partial(kill_worker, role), 4, TARGET_S) for role in WORKERS),
    *(Fault(f"kill {role}", partial(kill_server, role), 4, TARGET_S) for role in SERVERS),
    Fault("kill dispatcher", kill_dispatcher, 4, TARGET_S),
    Fault("kill everything", kill_everything),
    Fault("kill supervisord", kill_supervisord),
    Fault("restart in any order", restart_in_any_order),
    *(Fault(f"freeze {role}", partial(freeze_worker, role)) for role in WORKERS),
    Fault("poison that kills", partial(poison, "kills")),
    Fault("poison that hangs", partial(poison, "hangs")),
    Fault("full disk", fill_disk, 3),
    Fault("kill subscriber", kill_subscriber, 4),
    Fault("subscriber never reads", never_read, 3),
    Fault("kill feeder", kill_feeder, 3),
    Fault("damaged store", damage_store, 3),
    Fault("damaged row", damage_row),
    Fault("clock jump", jump_clock, 2),
    Fault("heavy replay", replay_heavily, 1, STALL_TARGET_S),
    Fault("heavy batch", feed_heavily, 1, STALL_TARGET_S),
)
