"""How long `up` waits."""

from types import SimpleNamespace

import pytest

from trevi.admin.readiness import Startup
from trevi.admin.status import ProcessStatus
from trevi.deploy.home import Home
from trevi.protocol.errors import TreviError

NAME = "identifier-1"


class Starting:
    def __init__(self, folder):
        self.now, self.home = 0, Home(folder)
        self.home.create()
        self.log("INFO Ready for work.")  # In an earlier run.
        self.startup = Startup(self.home, lambda: self.now)

    def log(self, line):
        with (self.home.logs / f"{NAME}.log").open("a") as file:
            file.write(f"2030-01-01 00:00:00,000 {line}\n")

    def after(self, seconds, pid=1, ready=False):
        self.now += seconds
        process = ProcessStatus(name=NAME, role="identifier", pid=pid, state="RUNNING", ready=ready)
        return self.startup.is_ready(SimpleNamespace(processes=[process]))


@pytest.fixture
def starting(tmp_path):
    return Starting(tmp_path)


def test_loading_may_take_any_time(starting):
    assert not starting.after(3_600)
    starting.log("WARNING Waiting: The lexical server does not answer.")
    assert not starting.after(10)
    starting.log("INFO Loading the models and the lexicon.")
    assert not starting.after(3_600)
    assert starting.after(3_600, ready=True)


def test_worker_that_only_waits_is_given_up_on(starting):
    starting.log("WARNING Waiting: No such encoder.")
    assert not starting.after(60)
    with pytest.raises(TreviError, match=f"{NAME} did not start.*No such encoder"):
        starting.after(60)


def test_process_that_keeps_dying_is_given_up_on(starting):
    starting.log("ERROR No luck.")
    starting.after(1, pid=1), starting.after(1, pid=2)
    with pytest.raises(TreviError, match="No luck"):
        starting.after(1, pid=3)
