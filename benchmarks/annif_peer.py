"""Annif with its Omikuji back end, driven through its command line.

Annif pins older releases of NumPy and scikit-learn, so it lives in an environment of its own.
"""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from peers import Stories, truth_of, words_of

import lstc
from lstc.util.arrays import Flags, Floats

_STEMMERS = {"en": "english", "pt": "portuguese"}
# The last three settings are those of Bonsai (Khandagale, Xiao and Babbar, 2020): shallow trees.
_PROJECT = """\
[news]
language = {language}
vocab = topics
analyzer = snowball({stemmer})
backend = omikuji
cluster_balanced = False
cluster_k = 100
max_depth = 3
"""
_PUNKT_FILES = ["abbrev_types.txt", "collocations.tab", "ortho_context.tab", "sent_starters.txt"]


class AnnifPeer:
    """A project, trained in a temporary folder that lasts as long as this object."""

    def __init__(self, train: Stories, topics: list[str], program: Path, language: str) -> None:
        self._program, self._topic_count = program.absolute(), len(topics)
        self._temporary = tempfile.TemporaryDirectory(prefix="annif-")
        self._folder = Path(self._temporary.name)
        project = _PROJECT.format(language=language, stemmer=_STEMMERS[language])
        self._write("projects.cfg", [project])
        # Annif would download a sentence splitter, which text without punctuation does not need.
        for name in _PUNKT_FILES:
            self._write(f"tokenizers/punkt_tab/english/{name}", [])
        self._write("topics.tsv", (f"<topic:{at}>\t{topic}" for at, topic in enumerate(topics)))
        self._write("train.tsv", map(_training_line, train, truth_of(train, topics)))
        self._run("load-vocab", "topics", "topics.tsv", "--language", language)
        self._run("train", "news", "train.tsv", "--jobs", "1")

    def __call__(self, stories: Stories) -> Floats:
        self._write("stories.tsv", (f"{words_of(story)}\t" for story in stories))
        limit = str(self._topic_count)
        self._run("index", "news", "stories.tsv", "--limit", limit, "--force")
        answers = (self._folder / "stories.annif.jsonl").read_text(encoding="utf-8")
        scores = np.zeros((len(stories), self._topic_count))
        for row, answer in zip(scores, answers.splitlines(), strict=True):
            for found in json.loads(answer)["results"]:
                row[int(found["uri"].removeprefix("topic:"))] = found["score"]
        return scores - 0.5

    def _write(self, name: str, lines: Iterable[str]) -> None:
        path = self._folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")

    def _run(self, *arguments: str) -> None:
        done = subprocess.run(
            [self._program, *arguments],
            cwd=self._folder,
            env=os.environ | {"NLTK_DATA": str(self._folder)},
            capture_output=True,
            text=True,
        )
        if done.returncode:
            raise SystemExit(f"`annif {arguments[0]}` failed:\n{done.stderr}")


def _training_line(story: lstc.Story, truth: Flags) -> str:
    return words_of(story) + "\t" + " ".join(f"<topic:{at}>" for at in np.flatnonzero(truth))
