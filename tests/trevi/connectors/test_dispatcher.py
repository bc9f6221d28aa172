"""From `trevi subscriptions` through a real dispatcher to real receivers."""

import json
import re
import threading

import pytest
from standardwebhooks import Webhook

import trevi
from tests.receivers import Site
from tests.support import eventually, lines, records
from trevi.connectors.outputs.channels import chat
from trevi.connectors.outputs.messages import Wording


@pytest.fixture
def client(cluster, mail_server):
    if not cluster.home.settings().alerts.smtp:
        cluster.run("subscriptions", "configure", *mail_server.options)
    with cluster.client() as client:
        earlier = {it.name for it in client.subscriptions.list()}
        yield client
        for name in {it.name for it in client.subscriptions.list()} - earlier:
            client.subscriptions.remove(name)
    mail_server.answer = lambda _: "250 OK"


@pytest.fixture
def feed(cluster, client):
    def feed(story_id, title="", **fields):
        client.feed({"id": story_id, "source": "dispatched", "title": title, **fields})
        cluster.drain()

    return feed


def taken(site, count):
    eventually(lambda: len(site.taken()) >= count)
    return [(it["id"], it["event"]) for it in site.taken()]


def test_webhook_is_added_paused_changed_and_removed_with_no_restart(cluster, client, feed, site):
    cluster.run("subscriptions", "add", "hook", "--query", "quokka", "--webhook", site.url)
    feed("q1", "A quokka"), feed("w1", "A wombat")
    assert taken(site, 1) == [("q1", "story")]
    assert site.taken()[0]["matched"] == [
        {"term": "quokka", "field": "title", "start": 2, "end": 8}
    ]
    cluster.run("subscriptions", "pause", "hook")
    feed("q2", "Another quokka")
    assert client.subscriptions.show("hook").behind == 1
    cluster.run("subscriptions", "resume", "hook")
    taken(site, 2)
    cluster.run("subscriptions", "change", "hook", "--query", "wombat")
    feed("q3", "A third quokka"), feed("w2", "Two wombat"), feed("q1", status="canceled")
    assert taken(site, 4)[1:] == [("q2", "story"), ("w2", "story"), ("q1", "kill")]
    eventually(lambda: len(client.subscriptions.show("hook").deliveries) == 4)
    (shown,) = records(cluster.run("subscriptions", "show", "hook").stdout)
    assert [it["title"] for it in shown["deliveries"]] == ["", "Two wombat", "Another quokka", ""]
    for _, headers, body in site.requests:
        Webhook(shown["secret"]).verify(body, dict(headers))
    assert len(site.connections) == 1
    assert "cannot be pulled" in cluster.mistake("subscribe", "--name", "hook")
    cluster.run("subscriptions", "remove", "hook")
    assert "No subscription is named" in cluster.mistake("subscriptions", "show", "hook")


def test_hanging_receiver_delays_no_other(client, feed, site):
    hanging, may_answer = Site(), threading.Event()
    hanging.answer = lambda *_: may_answer.wait() and (204, {}, b"")
    for number in range(20):
        client.subscriptions.add(f"slow-{number}", "numbat", webhook=hanging.url)
    client.subscriptions.add("well", "numbat", webhook=site.url)
    feed("n1", "A numbat"), feed("n2", "The numbat")
    assert (len(taken(site, 2)), hanging.requests) == (2, [])
    may_answer.set()
    assert sorted(taken(hanging, 40)) == [("n1", "story")] * 20 + [("n2", "story")] * 20
    hanging.stop()


def test_gone_pauses_it_and_tells_the_operator(cluster, client, feed, site):
    site.answer = lambda *_: (410, {}, b"")
    client.subscriptions.add("gone", "dingo", webhook=f"{site.url}?key=hidden")
    feed("d1", "A dingo")
    eventually(lambda: client.subscriptions.show("gone").paused)
    told = cluster.run("status")
    assert "`trevi subscriptions resume gone`" in told.stderr
    assert "hidden" not in told.stdout + told.stderr
    with cluster.desk() as desk:
        eventually(lambda: "keep failing" in str(desk.get("/healthz").json()["warnings"]))
        assert "trevi_failing_destinations 1.0" in desk.get("/metrics").text
    with pytest.raises(trevi.TreviError, match="410"):
        client.subscriptions.test("gone")
    site.answer = lambda *_: (200, {}, b"")
    client.subscriptions.test("gone")
    client.subscriptions.resume("gone")
    assert taken(site, 2) == [("trevi-test", "test"), ("d1", "story")]
    assert cluster.status()["failing"] == []


def test_refused_story_is_set_aside_and_retried(cluster, client, feed, site):
    site.answer = lambda _, body: (422 if b"bad" in body else 200, {}, b"")
    client.subscriptions.add("picky", "galah", webhook=site.url)
    feed("g1", "A bad galah"), feed("g2", "A good galah")
    assert taken(site, 1) == [("g2", "story")]
    site.answer = lambda *_: (200, {}, b"")
    cluster.run("parked", "retry", "g1")
    assert taken(site, 2)[1] == ("g1", "story")
    eventually(lambda: "g1" not in cluster.run("parked", "list").stdout)


def test_mail_keeps_a_storys_text_as_text_and_its_kill_follows(client, feed, mail_server):
    client.subscriptions.add("birds", "kookaburra", email="birds@example.org")
    title = "<b>Łódź</b> =?utf-8?q?a=0D=0ABcc=3A_x@example.org?=\r\nBcc: y@example.org"
    feed("k1", title, body=f"{'Far away. ' * 80}A kookaburra & <script>.\n.\nThe end.")
    (mail,) = eventually(lambda: mail_server.to("birds@example.org"))
    assert mail_server.mails[-1][0] == ["birds@example.org"]
    assert mail["Bcc"] is None
    assert mail["Subject"].replace("\u200b", "") == f"[birds] {' '.join(title.split())}"
    assert dict(mail.raw_items())["List-Unsubscribe"].startswith("<http://127.0.0.1:")
    plain, html = (part.get_content() for part in mail.iter_parts())
    assert "A kookaburra & <script>. . The end." in plain
    assert "A <b>kookaburra</b> &amp; &lt;script&gt;." in html
    feed("k1", status="canceled")
    eventually(lambda: len(mail_server.to("birds@example.org")) == 2)
    notice = mail_server.to("birds@example.org")[1]
    assert notice["Subject"] == "[birds] KILLED: Story k1"
    assert notice["References"] == mail["References"]


def test_mail_waits_out_an_outage(client, feed, mail_server):
    mail_server.answer = lambda _: "451 Try later"
    client.subscriptions.add("later", "cassowary", email="later@example.org")
    feed("c1", "A cassowary")
    eventually(lambda: "451" in (client.subscriptions.show("later").last_error or ""))
    mail_server.answer = lambda _: "250 OK"
    assert len(eventually(lambda: mail_server.to("later@example.org"))) == 1


def test_chat_gets_the_template(client, feed, site):
    pytest.importorskip("apprise")
    template = "<!here> {{ title | upper }}{% if topics %} on {{ topics }}{% endif %}"
    url = site.url.replace("http", "json")
    client.subscriptions.add("chat", "bilby", notify=url, template=template)
    feed("b1", "<!channel> bilby", body="Wheat and corn harvest for the farmer.")
    (posted,) = eventually(site.taken)
    assert posted["message"] == "<!here> \uff1c!\u200bCHANNEL\uff1e BILBY on grain"


@pytest.mark.parametrize(
    "title", ["<!channel> now", "!here|all>", "<@U1> and @everyone", "&lt;!channel&gt;", "[a](b)"]
)
def test_headline_calls_nobody_in_slack(site, monkeypatch, title):
    slack = pytest.importorskip("apprise.plugins.slack")
    monkeypatch.setattr(slack.NotifySlack, "webhook_url", site.url)
    site.answer = lambda *_: (200, {}, b"ok")
    item = Wording("chat", None, None, chat.as_text).item(trevi.Result(title=title))
    chat.notify("slack://T1/B2/c3", [item], may_redirect=False)
    (text,) = [it["text"] for it in site.taken()[0]["attachments"]]
    assert re.findall(r"\w+", title)[-1] in text
    assert not re.search(r"[<>]|[@!]\w|\]\(", text)


def test_key_that_is_no_admins_sends_only_where_it_is_allowed(cluster, client, site, tmp_path):
    cluster.run("keys", "add", "reader", "--role", "subscribe", "-o", key := tmp_path / "key.json")
    client.subscriptions.add("not-theirs", "emu")
    with trevi.Client(key=key) as reader:
        with pytest.raises(trevi.RefusedError, match=r"--allow 127\.0\.0\.1"):
            reader.subscriptions.add("theirs", "emu", webhook=site.url)
        cluster.run("subscriptions", "configure", "--allow", f"127.0.0.1:{site.port}")
        reader.subscriptions.add("theirs", "emu", webhook=site.url)
        reader.subscriptions.test("theirs")
        assert [it.name for it in reader.subscriptions.list()] == ["theirs"]
        with pytest.raises(trevi.RefusedError, match="another key"):
            reader.subscriptions.pause("not-theirs")
        cluster.run("subscriptions", "configure", "--disallow", f"127.0.0.1:{site.port}")

        def is_refused():
            try:
                reader.subscriptions.test("theirs")
            except trevi.TreviError as error:
                return "not allowed" in str(error)

        eventually(is_refused)
    cluster.run("keys", "revoke", "reader")
    assert [client.subscriptions.show(it).paused for it in ("theirs", "not-theirs")] == [
        True,
        False,
    ]


def test_import_takes_the_good_rows_and_export_gives_them_back(cluster, client, site, tmp_path):
    (table := tmp_path / "briefs.csv").write_text(
        "Name;Query;E-mail;Digest;Webhook\r\n"
        "müller;wheat;m@example.org;daily 07:00 Europe/Rome;\r\n"
        f"hook;corn;;;{site.url}\r\n"
        "bad;(corn;;;\r\nlate;corn;a@example.org;daily 25:00;\r\nhook;oil;;;\r\n",
        encoding="utf-8-sig",
    )
    done = cluster.run("subscriptions", "import", table, check=False)
    assert done.returncode == 1
    assert sorted(line.split(": ")[0][-1] for line in done.stderr.splitlines()[:-1]) == list("456")
    exported = records(cluster.run("subscriptions", "export").stdout)
    ours = [it for it in exported if it["name"] in ("müller", "hook")]
    assert [it["query"] for it in ours] == ["corn", "wheat"]
    for it in ours:
        client.subscriptions.remove(it["name"])
    cluster.run("subscriptions", "import", "-", input=lines(ours))
    assert records(cluster.run("subscriptions", "export").stdout) == exported
    assert "whsec" not in cluster.run("subscriptions", "list").stdout
    misspelt = json.dumps({"name": "x", "query": "a", "webhok": site.url})
    assert (
        "'webhok'"
        in cluster.run("subscriptions", "import", "-", input=misspelt, check=False).stderr
    )


def test_client_holds_more_subscriptions_than_it_could_sockets(client, feed):
    client.subscriptions.add("pulled", "platypus")
    many = [client.subscribe(idle=0) for _ in range(1_100)]
    feed("p1", "A platypus")
    assert next(many[0]).id == next(many[-1]).id == next(client.subscribe("pulled")).id == "p1"
