"""Subscriptions with destinations: the delivery server, and the dispatcher's turns run in line."""

import random
from datetime import datetime

import pytest

from tests.servers.stores import seeded
from trevi.client.manager import SubscriptionManager
from trevi.connectors.outputs.dispatcher.exchange import Exchange
from trevi.connectors.outputs.dispatcher.turn import TurnInHand
from trevi.connectors.outputs.errors import SendError
from trevi.connectors.outputs.messages import Wording
from trevi.protocol.delivery import Correct, GetDeliveryStatus, RetryRefused
from trevi.protocol.destinations import SendingPolicy
from trevi.protocol.dispatch import Digest, PullMany, Report
from trevi.protocol.errors import RefusedError
from trevi.protocol.subscriptions import (
    ChangeSubscription,
    CloseSubscriptions,
    GetSubscription,
    OutputRecord,
    PutOutputs,
    PutSubscriptions,
)
from trevi.servers.delivery.retention import Retention

HOOK, MAIL = {"webhook": "http://127.0.0.1/hook"}, {"email": "desk@example.org"}
DIGEST, DAY_S = MAIL | {"digest": "daily 07:00"}, 86_400


class InlineExchange(Exchange):
    """With no threads, which the test's database would refuse."""

    def __init__(self, servers):
        self.call = servers.call
        self._fetches = Unbatched(self._fetch_all)
        self._reports = Unbatched(self._report_all)


class Unbatched:
    def __init__(self, call):
        self.ask = lambda question: call([question])[0]


class Newsroom:
    """It stands in for the dispatcher's scheduler and its channels."""

    def __init__(self, delivery):
        self.delivery, self.sent, self.is_down = delivery, [], False
        self.status, self.takes_digests = None, True
        self.manager = SubscriptionManager(self, owner="ours")
        self.restart()

    def call(self, request):
        return self.delivery.server.call(request)

    def restart(self, retention=None):
        self.delivery.restart(retention)
        self.after, self.steps = 0, {}

    def send(self, turn, message):
        if self.is_down or (isinstance(message, Digest) and not self.takes_digests):
            raise SendError("It is down", self.status)
        self.sent.append((turn.ticket.name, getattr(message, "events", [message])))
        self.last = message

    def pull(self):
        self.delivery.do_chores()
        pulled = self.call(PullMany(after=self.after))
        for turn in pulled.turns:
            self.steps[turn.ticket.name] = TurnInHand(turn, InlineExchange(self), self).steps()
        has_moved, self.after = pulled.last > self.after, pulled.last
        return has_moved

    def step(self):
        self.steps = {name: it for name, it in self.steps.items() if next(it, None) is not None}

    def dispatch(self):
        """Each message that is sent from now until nothing is left, as its events."""
        already = len(self.sent)
        while self.pull() or self.steps:
            self.step()
        return [[f"{it.event} {it.id}" for it in results] for _, results in self.sent[already:]]


@pytest.fixture
def room(delivery):
    return Newsroom(delivery)


def test_person_gets_the_notices_only_of_what_they_were_sent(room, delivery):
    room.manager.add("mail", **MAIL)
    (
        delivery.deliver("sent"),
        delivery.deliver("unsent"),
        delivery.deliver("unsent", status="canceled"),
    )
    assert room.dispatch() == [["story sent"]]
    delivery.server.call(Correct(id="sent", add={"grain": None}))
    delivery.deliver("sent", title="B"), delivery.deliver("other")
    assert room.dispatch() == [["update sent"], ["story other"]]
    delivery.deliver("sent", status="canceled"), delivery.deliver("other", status="withheld")
    assert room.dispatch() == [["kill sent"], ["update other"]]


def test_digest_has_each_story_once_and_leaves_out_the_killed(room, delivery, clock):
    room.manager.add("morning", "wheat", **DIGEST)
    for story, title in [("a", "wheat"), ("b", "wheat"), ("c", "oil"), ("a", "More wheat")]:
        delivery.deliver(story, title=title)
    assert room.dispatch() == []
    assert room.manager.show("morning").next_digest == datetime.fromisoformat("1970-01-01T07:00Z")
    delivery.deliver("b", status="canceled")
    clock.now = 7 * 3_600 - 1
    assert room.dispatch() == []
    clock.now += 1
    assert room.dispatch() == [["update a"]]
    assert room.sent[0][1][0].matched[0].start == len("More ")
    delivery.deliver("a", status="canceled")
    assert room.dispatch() == [["kill a"]]
    clock.now += DAY_S
    assert room.dispatch() == []


def test_restart_neither_drops_a_digest_nor_repeats_it(room, delivery, clock):
    room.manager.add("morning", **DIGEST)
    delivery.deliver("collected"), room.dispatch(), delivery.deliver("while it was down")
    clock.now = 9 * 3_600
    room.restart()
    room.is_down = True
    for _ in range(5):
        room.pull(), room.step()
    assert room.call(GetDeliveryStatus()).failing_count == 1
    room.restart()
    room.is_down = False
    assert room.dispatch() == [["story collected", "story while it was down"]]
    room.restart()
    assert (room.dispatch(), room.call(GetDeliveryStatus()).failing) == ([], [])


def test_receiver_that_refuses_every_story_is_reported_but_not_for_one(room, delivery):
    room.manager.add("hook", **HOOK)
    room.is_down, room.status, reported = True, 400, []
    for story in "abc":
        delivery.deliver(story), room.dispatch()
        reported.append(room.call(GetDeliveryStatus()).failing_count)
    assert reported == [0, 0, 1]


def test_long_digest_comes_in_parts(room, delivery, clock, monkeypatch):
    monkeypatch.setattr("trevi.servers.delivery.alerts.dispatching._STORIES_A_DIGEST", 2)
    room.manager.add("morning", **DIGEST)
    for story in "abc":
        delivery.deliver(story)
    clock.now = 7 * 3_600
    assert room.dispatch() == [["story a", "story b"], ["story c"]]


def test_what_waited_for_a_digest_goes_when_the_digest_is_taken_away(room, delivery):
    room.manager.add("morning", **DIGEST)
    delivery.deliver("a"), room.dispatch()
    assert room.manager.change("morning", **HOOK).digest is None
    assert room.dispatch() == [["story a"]]


def test_late_report_loses_nothing_when_the_digest_is_taken_away(room, delivery):
    room.manager.add("morning", **DIGEST), delivery.deliver("a")
    (turn,) = room.call(PullMany()).turns
    assert InlineExchange(room).fetch(turn.ticket, 1) is None
    room.manager.change("morning", digest=None)
    InlineExchange(room).report(Report(ticket=turn.ticket, seq=1, is_last=True))
    assert room.dispatch() == [["story a"]]


def test_refused_digest_is_set_aside_and_the_next_one_goes(room, delivery, clock):
    room.manager.add("morning", **DIGEST), delivery.deliver("a"), delivery.deliver("b")
    room.is_down, room.status, clock.now = True, 422, 7 * 3_600
    for _ in range(10):
        room.pull(), room.step()
    status = room.call(GetDeliveryStatus())
    assert (status.parked, status.failing_count) == (2, 1)
    room.is_down = False
    delivery.deliver("c")
    clock.now += DAY_S
    assert room.dispatch() == [["story c"]]
    room.call(RetryRefused(id="b"))
    assert room.dispatch() == [["story b"]]


def test_retry_takes_only_the_source_and_subscription_that_it_names(room, delivery, clock):
    room.manager.add("morning", **DIGEST), room.manager.add("early", **DIGEST)
    delivery.deliver("a", source="ap"), delivery.deliver("a")
    room.is_down, room.status, clock.now = True, 422, 7 * 3_600
    for _ in range(20):
        room.pull(), room.step()
    assert room.call(RetryRefused(id="a", source="ap", subscription="early")).count == 1
    room.is_down = False
    assert room.dispatch() == [["story a"]]
    assert room.call(GetDeliveryStatus()).parked == 3
    assert room.call(RetryRefused(id="a", source="")).count == 2
    assert room.call(RetryRefused(id="a")).count == 3


def test_failing_digest_holds_up_no_kill(room, delivery, clock):
    room.manager.add("morning", **DIGEST), delivery.deliver("a")
    clock.now = 7 * 3_600
    room.dispatch(), delivery.deliver("b")
    clock.now += DAY_S
    room.takes_digests = False
    for number in range(20):
        if number == 5:
            delivery.deliver("a", status="canceled")
        room.pull(), room.step()
    assert room.last.event == "kill"
    room.takes_digests = True
    assert room.dispatch() == [["story b"]]


def test_digest_says_once_that_retention_took_its_stories(room, delivery, clock):
    room.manager.add("morning", **DIGEST), delivery.deliver("a"), delivery.deliver("b")
    room.dispatch()
    clock.now = DAY_S
    room.restart(Retention(seconds=60)), room.dispatch()
    (item,) = Wording("morning", None, None).items(room.last)
    assert item.heading == "Some stories are missing"


def test_gap_is_told_even_if_its_last_story_is_killed_since(room, delivery, clock):
    terms = delivery.subscribe(name="pulled")
    room.manager.add("hook", **HOOK), delivery.deliver("a"), delivery.deliver("b")
    clock.now = DAY_S
    room.restart(Retention(seconds=60)), delivery.do_chores()
    delivery.deliver("b", status="canceled")
    assert room.dispatch() == [["gap gap-2"], ["kill b"]]
    assert delivery.pull(terms).events[0].event == "gap"


def test_last_deliveries_name_a_killed_story_without_its_text(room, delivery):
    room.manager.add("hook", **HOOK), delivery.deliver("a"), room.dispatch()
    delivery.deliver("a", status="canceled"), room.dispatch()
    shown = [(it.event, it.id, it.title) for it in room.manager.show("hook").deliveries]
    assert shown[1:] == [("story", "a", "")]


def test_idle_subscription_is_never_behind_and_sees_no_gap(room, delivery, clock):
    room.manager.add("rare", "wheat", **HOOK), room.dispatch()
    delivery.deliver("other")
    clock.now = DAY_S
    room.restart(Retention(seconds=60))
    assert (room.dispatch(), room.manager.show("rare").behind) == ([], 0)
    delivery.deliver("ours", title="wheat")
    assert room.dispatch() == [["story ours"]]


def test_paused_subscriber_pulls_nothing_and_misses_nothing(room, delivery):
    terms = delivery.subscribe(name="pulled")
    room.manager.pause("pulled"), delivery.deliver("a")
    assert delivery.pull(terms).events == []
    room.manager.resume("pulled")
    assert [it.id for it in delivery.pull(terms).events] == ["a"]


def test_output_keeps_the_place_of_its_subscriber_and_gives_it_back(room, delivery):
    delivery.subscribe(name="cms"), delivery.deliver("waiting")
    room.call(PutOutputs(outputs=[OutputRecord(name="cms", **HOOK)], owner="ours"))
    assert room.dispatch() == [["story waiting"]]
    with pytest.raises(RefusedError, match=r"settings\.json"):
        room.manager.change("cms", query="wheat")
    assert room.manager.pause("cms").in_settings
    room.manager.resume("cms"), room.dispatch()
    room.call(PutOutputs(outputs=[], owner="ours")), delivery.deliver("later")
    assert [it.id for it in delivery.pull(delivery.subscribe(name="cms")).events] == ["later"]


def test_damaged_destination_is_reported_and_its_stories_wait(room, delivery):
    room.manager.add("hook", **HOOK), room.dispatch()
    with delivery.database as database:
        database.execute("UPDATE subscriptions SET destination = substr(destination, 2)")
    room.restart(), delivery.deliver("a")
    assert room.dispatch() == []
    assert "'hook' is damaged" in room.call(GetDeliveryStatus()).damaged[0]
    assert list(room.manager.put([{"name": "hook", **HOOK}])) == [None]
    assert room.dispatch() == [["story a"]]


def test_account_neither_sees_nor_clashes_with_another(room, delivery):
    acme, other = (SubscriptionManager(room, account=it) for it in ("acme", "acme2"))
    for manager, query in [(acme, "a"), (other, "b"), (room.manager, "c")]:
        manager.add("wheat", query)
    assert [(it.name, it.query) for it in acme.list()] == [("wheat", "a")]
    assert len(list(room.manager.list())) == 3
    with pytest.raises(RefusedError, match=r"@example\.org; ask the operator"):
        acme.change("wheat", **MAIL)
    room.manager.change("@acme/wheat", **MAIL)
    assert acme.change("wheat", query="d").email == MAIL["email"]
    delivery.policy = SendingPolicy(["@example.org"])
    assert other.change("wheat", **MAIL).obstacle.startswith("No mail server")


def test_account_has_a_limit_and_an_admin_none(room, delivery):
    delivery.policy = SendingPolicy(max_subscriptions=2)
    acme, other = (SubscriptionManager(room, account=it) for it in ("acme", "acme2"))
    for manager, refused in [(room.manager, 0), (other, 1), (acme, 1)]:
        refusals = list(filter(None, manager.put({"name": name} for name in "abc")))
        assert ["The limit is 2" in str(it) for it in refusals] == [True] * refused
    assert acme.change("a", query="wheat").query == "wheat"
    acme.remove("b")
    assert acme.add("c").name == "c"


def test_key_over_its_limit_can_subscribe_but_not_add_or_send(room, delivery):
    delivery.policy = SendingPolicy(["@example.org"], max_subscriptions=1)
    delivery.subscribe(name="a")
    delivery.ask(ChangeSubscription(name="a", changes=MAIL))
    delivery.subscribe(name="b")
    assert delivery.ask(PutSubscriptions(subscriptions=[{"name": "c"}])).refusals
    with pytest.raises(RefusedError, match="The limit is 1"):
        delivery.ask(ChangeSubscription(name="b", changes=MAIL))


def test_key_gets_no_hold_on_an_accounts_subscription(room, delivery):
    planted = PutSubscriptions(subscriptions=[{"name": "@acme/a"}])
    assert delivery.ask(planted, "theirs").refusals[0].code == "forbidden"
    delivery.subscribe("theirs", name="@acme/a")
    SubscriptionManager(room, "ours", "acme").change("a", query="secret")
    with pytest.raises(RefusedError, match="another key"):
        delivery.subscribe("theirs", name="@acme/a")


@pytest.mark.parametrize("whose", [{"account": "acme"}, {"owner": "theirs"}])
def test_closing_stops_the_sending_and_ends_the_links(room, delivery, whose):
    def secrets():
        return [room.call(GetSubscription(name=it)).link_secret for it in ("@acme/a", "@acme2/a")]

    SubscriptionManager(room, "theirs").add("@acme/a", **HOOK), room.manager.add("@acme2/a", **HOOK)
    delivery.deliver("in hand"), room.pull()
    before = secrets()
    assert room.call(CloseSubscriptions(**whose)).paused == 1
    room.dispatch()
    assert [name for name, _ in room.sent] == ["@acme2/a"]
    assert [old == new for old, new in zip(before, secrets(), strict=True)] == [False, True]
    room.manager.resume("@acme/a")
    assert room.dispatch() == [["story in hand"]]


def test_adding_again_is_harmless_but_replaces_nothing(room):
    first = room.manager.add("hook", "wheat", **HOOK)
    assert room.manager.add("hook", "wheat", **HOOK) == first
    with pytest.raises(RefusedError, match="already named"):
        room.manager.add("hook", "corn", **HOOK)


@seeded(12)
def test_webhook_gets_every_version_that_it_is_owed_in_order(room, delivery, seed):
    """Through changes of query, pauses, outages and restarts, beside a plain model."""
    chance, words = random.Random(seed), ["wheat", "corn", "oil"]
    wanted, owed, killed = {}, {}, set()
    for number in range(120):
        name, story, word = chance.choice("xyz"), chance.choice("abcdef"), chance.choice(words)
        actions = ["story"] * 6 + ["step"] * 5 + ["kill", "save", "pause", "outage"]
        match chance.choice(actions) if number > 2 else "save":
            case "story" if story not in killed:
                delivery.deliver(story, title=word, version=str(number))
                for each, query in wanted.items():
                    if query in (word, None) or story in owed[each]:
                        owed[each].setdefault(story, []).append(str(number))
            case "kill" if number > 60:
                delivery.deliver(story, status="canceled"), killed.add(story)
            case "save":
                room.is_down = False
                for each in wanted:
                    room.manager.resume(each)
                room.dispatch()  # A change applies from the subscription's place.
                wanted[name] = chance.choice([*words, None])
                list(room.manager.put([{"name": name, "query": wanted[name], **HOOK}]))
                owed.setdefault(name, {})
            case "pause" if name in wanted:
                room.manager.change(name, paused=chance.random() < 0.5)
            case "outage":
                room.is_down = chance.random() < 0.5
                room.restart() if chance.random() < 0.5 else None
            case "step":
                room.pull(), room.step()
    room.is_down = False
    for name in wanted:
        room.manager.resume(name)
    room.dispatch()
    assert owed
    for name, stories in owed.items():
        for story, versions in stories.items():
            got = [it for to, (it,) in room.sent if (to, it.id) == (name, story)]
            if story in killed:
                assert got[-1].event == "kill"
            else:
                seen = list(dict.fromkeys(it.version for it in got))
                assert seen[-len(versions) :] == versions
