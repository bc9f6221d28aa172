"""What a story costs a whole deployment at `fast`, beside another checkout's.

    python benchmarks/cluster_cost.py CORPUS_DIR CHECKOUT [--models FOLDER] [--turns N]

Each checkout trains its own model, and runs its own default deployment, `trevi feed` and `trevi
subscribe`. Training stories warm them up. They then take turns at the test stories, which declare
their language. A turn counts the CPU time of every process, until the desk has indexed them all.
"""

import argparse
import contextlib
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO

import psutil
import rig

import lstc
from trevi.connectors.outputs.rendering import json_line
from trevi.deploy.home import Home

WARM_UP = 3_000
_QUIET_FOR_S, _QUIET_SHARE = 0.4, 0.03

Costs = dict[str, float]
"""Each process's CPU milliseconds a story."""


class Wire:
    def __init__(
        self, processes: dict[str, psutil.Process], into: IO[bytes], out: IO[bytes]
    ) -> None:
        self.processes, self._into, self._out = processes, into, out

    def carry(self, stories: Sequence[lstc.Story]) -> Costs:
        lines = b"".join(json_line(it.to_record() | {"language": "en"}) for it in stories)
        before = rig.cpu_seconds(self.processes)
        threading.Thread(target=self._write, args=(lines,), daemon=True).start()
        if not all(self._out.readline() for _ in stories):
            raise SystemExit("The subscriber ended before it had every story.")
        rig.wait_until(self._is_desk_quiet)
        after = rig.cpu_seconds(self.processes)
        return {name: 1000 * (after[name] - before[name]) / len(stories) for name in after}

    def _write(self, lines: bytes) -> None:
        self._into.write(lines)
        self._into.flush()

    def _is_desk_quiet(self) -> bool:
        """Its index's format is the checkout's own, so that cannot be asked."""
        desk = self.processes["desk"]
        began = rig.cpu_ns(desk)
        time.sleep(_QUIET_FOR_S)
        return rig.cpu_ns(desk) - began < 1e9 * _QUIET_FOR_S * _QUIET_SHARE


@contextlib.contextmanager
def wire(checkout: Path, model: Path) -> Iterator[Wire]:
    with tempfile.TemporaryDirectory(prefix="trevi-") as folder, contextlib.ExitStack() as stack:

        def client(*arguments: str, **pipes: int) -> psutil.Popen:
            started = rig.start("--home", folder, *arguments, checkout=checkout, **pipes)
            stack.callback(started.terminate)
            return started

        stack.callback(rig.trevi, "--home", folder, "down", checkout=checkout)
        rig.trevi("--home", folder, "up", "--port", 0, "--model", model, checkout=checkout)
        feeder = client("feed", "-", stdin=subprocess.PIPE)
        subscriber = client("subscribe", "--name", "all", "--from-start", stdout=subprocess.PIPE)
        clients = {"feeder": feeder, "subscriber": subscriber}
        yield Wire(rig.processes(Home(folder)) | clients, feeder.stdin, subscriber.stdout)


def show(turns: list[tuple[Costs, Costs]]) -> None:
    def median(side: int, name: str) -> float:
        return statistics.median(turn[side].get(name, 0) for turn in turns)

    print(f"{'CPU ms a story':<20}{'The checkout':>14}{'This one':>10}")
    for name in dict.fromkeys(name for costs in turns[0] for name in costs):
        print(f"  {name:<18}{median(0, name):14.2f}{median(1, name):10.2f}")
    rates = [[1000 / sum(costs.values()) for costs in turn] for turn in turns]
    theirs, ours = map(statistics.median, zip(*rates, strict=True))
    ratios = [ours / theirs for theirs, ours in rates]
    print(f"{'Stories a CPU second':<20}{theirs:14,.0f}{ours:10,.0f}")
    print(f"{statistics.median(ratios):.2f} times ({min(ratios):.2f} to {max(ratios):.2f})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--models", type=Path, help="keep the trained models here for next time")
    parser.add_argument("--turns", type=int, default=5)
    options = parser.parse_args()
    corpus, checkouts = options.corpus.resolve(), (options.checkout.resolve(), rig.HERE)
    train, test = (list(lstc.read_stories(corpus / f"{it}.jsonl.gz")) for it in ("train", "test"))
    with tempfile.TemporaryDirectory() as scratch, contextlib.ExitStack() as stack:
        (folder := (options.models or Path(scratch)).resolve()).mkdir(exist_ok=True)
        archive = corpus / "train.jsonl.gz"
        models = (folder / f"{corpus.name}-{it}.model" for it in ("checkout", "fast"))
        theirs, ours = (
            stack.enter_context(wire(checkout, rig.trained(checkout, archive, "fast", model)))
            for checkout, model in zip(checkouts, models, strict=True)
        )
        for it in (theirs, ours):
            it.carry(train[:WARM_UP])
        parts = (test[turn :: options.turns] for turn in range(options.turns))
        show([(theirs.carry(part), ours.carry(part)) for part in parts])


if __name__ == "__main__":
    main()
