"""What a destination may be, and who may send where."""

import itertools
from datetime import datetime

import pytest
from pydantic import ValidationError

from trevi.protocol.destinations import Destination, SendingPolicy
from trevi.protocol.digest_schedule import DigestSchedule
from trevi.protocol.templates import FIELDS, fill_template

POLICY = SendingPolicy(
    ["hooks.example.org", "*.example.net", "@example.org", "slack://", "json://chat.example.org"]
)


@pytest.mark.parametrize(
    ("kind", "address", "is_allowed"),
    [
        ("webhook", "https://HOOKS.example.org:8443/a?b=c", True),
        ("webhook", "https://user:word@a.b.example.net/", True),
        ("webhook", "https://example.net/", False),
        ("webhook", "https://notexample.net/", False),
        ("webhook", "https://hooks.example.org.example.com/", False),
        ("webhook", "https://hooks.example.org@example.com/", False),
        ("webhook", "https://example.com\\@hooks.example.org/", False),
        ("webhook", "https://example.com#@hooks.example.org/", False),
        ("webhook", "https://example.org/", False),
        ("email", "Desk@Example.org", True),
        ("email", "desk@hooks.example.org", False),
        ("notify", "slack://a/b/c/#news", True),
        ("notify", "slack://a/b/c?template=words.json", False),
        ("notify", "json://chat.example.org/path", True),
        ("notify", "json://hooks.example.org/path", False),
    ],
)
def test_non_admin_sends_only_where_it_is_allowed(kind, address, is_allowed):
    restricted = Destination(**{kind: address}, is_restricted=True)
    assert (POLICY.refusal(restricted) is None) == is_allowed
    assert SendingPolicy().refusal(restricted)
    assert SendingPolicy().refusal(Destination(**{kind: address})) is None


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"email": "a@example.com, b@example.org"}, "one e-mail address"),
        ({"email": "a%example.com@example.org"}, "one e-mail address"),
        ({"email": "a@example.org\nBcc: b@example.org"}, "one e-mail address"),
        ({"webhook": "example.org/hook"}, "web address"),
        ({"webhook": "http://example.org", "email": "a@example.org"}, "one destination"),
        ({"webhook": "http://example.org", "digest": "hourly"}, "email or notify"),
        ({"webhook": "http://example.org", "secret": "hunter2"}, "base64"),
        ({"digest": "daily"}, "no schedule"),
        ({"digest": "daily 07:00 Rome"}, "time zone"),
        ({"digest": "daily 07:00 Europe"}, "time zone"),
        ({"template": "{{ titel }}"}, "no field 'titel'"),
        ({"template": "{{ title"}, "cannot be read"),
        ({"template": "{{ title | truncate('a') }}"}, "cannot be read"),
        ({"template": "{{ title.upper() }}"}, "only fields"),
        ({"template": "{{ title * 99 }}"}, "only fields"),
        ({"template": "{% for it in body %}{% endfor %}"}, "only fields"),
    ],
)
def test_mistake_is_named(fields, cause):
    with pytest.raises(ValidationError, match=cause):
        Destination(**fields)


def test_story_is_never_read_as_a_template():
    assert fill_template("{{ title }}", dict.fromkeys(FIELDS, "{{ 7 * 7 }}")) == "{{ 7 * 7 }}"


@pytest.mark.parametrize(
    ("schedule", "times"),
    [
        ("daily 7:00 Europe/Rome", ["03-28T06:00", "03-29T05:00", "03-30T05:00"]),
        ("daily 02:30 Europe/Rome", ["03-28T01:30", "03-29T01:30", "03-30T00:30"]),
        ("daily 02:30 Europe/Rome", ["10-24T00:30", "10-25T00:30", "10-26T01:30"]),
        ("hourly Europe/Rome", ["10-25T00:00", "10-25T01:00", "10-25T02:00"]),
        ("Hourly :15 Asia/Kolkata", ["01-01T00:45", "01-01T01:45"]),
    ],
)
def test_digests_follow_the_readers_clock(schedule, times):
    instants = [datetime.fromisoformat(f"2026-{it}Z").timestamp() for it in times]
    for earlier, later in itertools.pairwise(instants):
        for start in (earlier, earlier + 61.5, later - 1):
            assert DigestSchedule.parse(schedule).next_after(start) == later
