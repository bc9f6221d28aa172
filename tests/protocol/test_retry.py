import pytest

from trevi.protocol.retry import repeat, retry, wait_until


def failing(*errors):
    left = list(errors)

    def action():
        if left:
            raise left.pop(0)
        return "done"

    return action


def test_pauses_double_up_to_the_longest_unless_the_error_asks_for_more():
    slow, pauses = OSError(), []
    slow.retry_after_s = 5_000
    action = failing(*[OSError()] * 4, slow)
    assert retry(action, OSError, first_pause_s=1, longest_pause_s=4, sleep=pauses.append) == "done"
    assert pauses[:4] == pytest.approx([0.9, 1.8, 3.6, 3.6], rel=0.12)
    assert pauses[4] == 5_000


@pytest.mark.parametrize(
    "terms", [{"on": KeyError}, {"within_s": 0}, {"give_up": lambda error: "disk" in str(error)}]
)
def test_giving_up_raises_the_error_itself(terms):
    with pytest.raises(OSError, match="disk"):
        retry(failing(OSError("disk")), **{"on": OSError} | terms, sleep=pytest.fail)


def test_each_cause_is_logged_once(caplog):
    retry(failing(*map(OSError, "aaabb")), OSError, sleep=lambda _: None)
    assert caplog.messages == ["Waiting: a", "Waiting: b"]


def test_repeating_stops_when_told_even_in_an_outage():
    steps = []

    def step():
        steps.append(len(steps))
        if len(steps) > 2:
            raise OSError

    repeat(step, OSError, stopping=lambda: len(steps) == 4)
    assert steps == [0, 1, 2, 3]


def test_waiting_says_whether_the_condition_came_true():
    assert wait_until(iter([0, 0, 1]).__next__) is True
    assert wait_until(lambda: False, within_s=0) is False
