"""The starter model, which needs no training data, and the sample wire. See README.md here."""

import hashlib
import logging
from pathlib import Path
from typing import Any

from filelock import FileLock

import lstc
from lstc.data.config import DEFAULT_PIPELINE
from lstc.data.examples import Progress, no_progress
from lstc.linguistics.encoder import NONE, choose_encoder
from lstc.linguistics.pipeline import shared_pipeline
from lstc.util.cache import cache_folder

_log = logging.getLogger(__name__)

CORPUS = sorted(Path(__file__).parent.glob("*/*.jsonl"))
TOPICS = Path(__file__).parent / "topics.csv"
SAMPLE_WIRE = Path(__file__).parent / "wire.jsonl"


def starter_model(progress: Progress = no_progress) -> lstc.Model:
    """The cached starter model. It is trained again if its data, pipeline or code changes."""
    encoder = choose_encoder(None, "en")
    inputs = hashlib.sha256(shared_pipeline(DEFAULT_PIPELINE).fingerprint.encode())
    inputs.update((encoder or NONE).encode())
    code = [it for it in Path(lstc.__file__).parent.rglob("*") if it.suffix in (".py", ".txt")]
    for file in [*CORPUS, TOPICS, *sorted(code)]:
        inputs.update(file.read_bytes())
    path = cache_folder("starter") / f"{inputs.hexdigest()[:16]}.model"
    with FileLock(f"{path}.lock"):
        if not path.exists():
            _log.info("Training the starter model on its sample stories (once).")
            stories, name = lstc.read_stories(*CORPUS), encoder or NONE
            # The 17 topics cover all news, and real news is always unlike these stories.
            choices: dict[str, Any] = {"encoder": name, "always": True}
            lstc.train(stories, taxonomy=TOPICS, progress=progress, **choices).save(path)
    return lstc.load_model(path)
