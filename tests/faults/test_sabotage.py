"""A harness that cannot fail proves nothing."""

import random

from tests.faults.faults import kill_server
from tests.faults.rig import Rig


def test_an_acknowledgement_before_the_commit_is_caught(tmp_path):
    with Rig(tmp_path, seed=1, sabotage=True) as rig:
        rig.wait_for_news()
        rig.wait_for_arrears()  # The sabotage alone loses nothing.
        kill_server("parser", rig, random.Random(1))
        verdict = rig.audit()
    assert verdict.lost
    assert {"lost to everything", "lost to flaky"} <= verdict.breaches.keys()
