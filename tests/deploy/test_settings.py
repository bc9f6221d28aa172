import random

from trevi.deploy.settings import free_ports


def test_programs_that_seed_alike_do_not_pick_the_same_ports():
    def pick():
        random.seed(1)
        return free_ports("127.0.0.1")

    assert len({pick() for _ in range(5)}) > 1
