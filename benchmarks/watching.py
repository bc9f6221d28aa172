"""What a watched folder takes for each file: one file at a time, and in batches.

    python benchmarks/watching.py [--files 2000]

The deployment has no workers, so only intake is measured.
"""

import argparse
import json
import time
from unittest import mock

import rig

from trevi import Client
from trevi.connectors.sources import feeder, folder
from trevi.deploy.connections import Source
from trevi.deploy.home import Home

BODY = "Farmers shipped more wheat and corn after a large harvest. " * 30


def measure(home: Home, files: int, batch: int) -> tuple[float, float]:
    """Milliseconds a file: on the clock, and of the watcher's and the parser server's CPU."""
    (watched := home.folder / f"in-{batch}").mkdir()
    for number in range(files):
        story = {"id": f"{batch}-{number}", "title": "Wheat exports rise", "body": BODY}
        (watched / f"{number}.json").write_text(json.dumps(story))
    server = {"parser": rig.processes(home)["parser"]}

    def clocks() -> tuple[float, float]:
        return time.perf_counter(), time.process_time() + rig.cpu_seconds(server)["parser"]

    with (
        Client(home.folder) as client,
        mock.patch.multiple(folder, SETTLED_S=0, _FILES_A_BATCH=batch),
        mock.patch.object(folder.Watcher, "run", folder.Watcher.look),
    ):
        before = clocks()
        feeder.run(Source(watch=str(watched)), client)
        after = clocks()
    if len(list((watched / "done").iterdir())) != files:
        raise SystemExit("Not every file was fed.")
    return 1_000 * (after[0] - before[0]) / files, 1_000 * (after[1] - before[1]) / files


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--files", type=int, default=2_000)
    parser.add_argument("--model", help="Saves training the starter model, which is not used.")
    options = parser.parse_args()
    with rig.deployment(options.model, parser_workers=0, identifiers=0, desk=False) as home:
        measure(home, 20, 2)  # Imports and connections.
        print("| Files a batch | ms a file | CPU ms a file |\n|---|---|---|")
        for batch in (1, folder._FILES_A_BATCH):
            print("| {} | {:.2f} | {:.2f} |".format(batch, *measure(home, options.files, batch)))


if __name__ == "__main__":
    main()
