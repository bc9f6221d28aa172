"""Default training against stock spaCy's analysis, and against a tenth of the stories.

python benchmarks/training.py TRAIN_FILE
"""

import json
import random
import sys
import tempfile
from pathlib import Path

from rig import run_watched
from stock import stock_spacy_seconds

import lstc
from lstc.data.config import DEFAULT_PIPELINE
from lstc.linguistics.analyser import Analyser


def train_on(stories: list[lstc.Story]) -> tuple[float, int]:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "stories.jsonl")
        file.write_text("".join(json.dumps(story.to_record()) + "\n" for story in stories))
        command = [sys.executable, "-m", "trevi", "train", file, "-o", f"{folder}/model"]
        return run_watched([*command, "--encoder", "none"])


def main(file: str) -> None:
    stories = list(lstc.read_stories(file))
    for _ in Analyser.for_pipeline(DEFAULT_PIPELINE, None).analyse_corpus(stories):
        pass  # Into the cache.
    parsing = stock_spacy_seconds(stories, DEFAULT_PIPELINE)
    few_s, few_bytes = train_on(random.Random(0).sample(stories, len(stories) // 10))
    all_s, all_bytes = train_on(stories)
    print(f"Stock spaCy analyses the {len(stories):,} stories in {parsing:.0f} s")
    print(f"  training: {all_s:.0f} s, {all_s / parsing:.2f} of that, in {all_bytes / 1e9:.2f} GB")
    print(f"  over a tenth's: time {all_s / few_s:.1f} times, memory {all_bytes / few_bytes:.1f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
