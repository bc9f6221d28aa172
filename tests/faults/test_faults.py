"""Every kind of fault once, on one deployment. Only the soak judges how long recovery takes."""

import random

import pytest

from tests.faults.faults import FAULTS
from tests.faults.rig import Rig

pytestmark = pytest.mark.acceptance

SEED = 1


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    with Rig(tmp_path_factory.mktemp("rig"), SEED) as rig:
        yield rig


@pytest.mark.parametrize("fault", FAULTS, ids=lambda it: it.name.replace(" ", "-"))
def test_promises_hold(rig, fault):
    if reason := fault.why_impossible(rig):
        pytest.skip(reason)
    fault.strike(rig, random.Random(f"{SEED} {fault.name}"))
    assert rig.audit().complaints() == []


def test_the_topic_filter_has_something_to_pass_and_to_stop(rig):
    rig.wait_for_news("one-topic")
    received = rig.ledger.received
    rig.wait_for("another topic", lambda: received("everything") > received("one-topic"))
