"""Whether a release's own models give the same topics today, and how much faster.

    python benchmarks/released_models.py DATA_DIR CHECKOUT [--models FOLDER] [--runs N]

The checkout trains a model at each level, on a fifth of Reuters' training stories. Its `trevi
classify` and today's then take turns with that file, and are timed as in levels.py.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
from pathlib import Path

import levels
import rig

from trevi.connectors.outputs.rendering import json_line


def topics(checkout: Path, model: Path, lines: bytes) -> list[set[str]]:
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    command = rig.start("classify", "--model", model, "-", checkout=checkout, **pipes)
    output, _ = command.communicate(lines)
    return [{it["topic"] for it in json.loads(line)["topics"]} for line in output.splitlines()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--models", type=Path, help="keep the models here, and use any that are")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    corpus = levels.Corpus.read(options.data, "reuters21578")
    checkouts = options.checkout.resolve(), rig.HERE
    with tempfile.TemporaryDirectory() as scratch:
        (folder := options.models or Path(scratch)).mkdir(parents=True, exist_ok=True)
        archive = Path(scratch, "train.jsonl")
        archive.write_bytes(b"".join(json_line(it.to_record()) for it in corpus.train[::5]))
        for level, size in levels.START_UP.items():
            model = rig.trained(checkouts[0], archive, level, folder / f"released-{level}.model")
            stories = corpus.test if level == "fast" else corpus.test[::4]
            then, now = (topics(it, model, levels.as_lines(stories)) for it in checkouts)
            same = sum(theirs == ours for theirs, ours in zip(then, now, strict=True))
            before, after = (levels.trevi(model, corpus.opening(size), it) for it in checkouts)
            ratios = [before(stories) / after(stories) for _ in range(options.runs)]
            print(
                f"{level:<6}{statistics.median(ratios):.2f} times as fast "
                f"({min(ratios):.2f} to {max(ratios):.2f}); "
                f"the same topics for {same:,} of {len(stories):,} stories",
                flush=True,
            )


if __name__ == "__main__":
    main()
