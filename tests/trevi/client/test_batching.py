import threading

import pytest

from trevi.client.batching import ready_batches


def test_everything_comes_in_order_and_within_the_limit():
    batches = list(ready_batches(range(100), limit=7))
    assert [item for batch in batches for item in batch] == list(range(100))
    assert max(map(len, batches)) <= 7


def test_slow_input_is_not_waited_for_and_its_error_comes_after_its_items():
    go_on = threading.Event()

    def slow():
        yield 1
        go_on.wait()
        yield 2
        raise OSError("broken")

    batches = ready_batches(slow(), limit=10)
    assert next(batches) == [1]
    go_on.set()
    assert next(batches) == [2]
    with pytest.raises(OSError, match="broken"):
        next(batches)
