"""The model that works with no data of the user's, and the sample wire. See README.md here."""

import hashlib
import logging
from pathlib import Path

from filelock import FileLock

import lstc
from lstc.cache import cache_folder
from lstc.examples import Progress, unseen
from lstc.linguistics.pipeline import shared_pipeline
from lstc.recipe import DEFAULT_PIPELINE

_log = logging.getLogger(__name__)

CORPUS = sorted((Path(__file__).parent / "corpus").glob("*.jsonl"))
TOPICS = Path(__file__).parent / "topics.csv"
SAMPLE_WIRE = Path(__file__).parent / "wire.jsonl"


def starter_model(progress: Progress = unseen) -> lstc.Model:
    """Trained on first use, and again when its data, the pipeline or lstc's code changes."""
    recipe = hashlib.sha256(shared_pipeline(DEFAULT_PIPELINE).fingerprint.encode())
    code = [it for it in Path(lstc.__file__).parent.rglob("*") if it.suffix in (".py", ".txt")]
    for file in [*CORPUS, TOPICS, *sorted(code)]:
        recipe.update(file.read_bytes())
    path = cache_folder("starter") / f"{recipe.hexdigest()[:16]}.model"
    with FileLock(f"{path}.lock"):
        if not path.exists():
            _log.info("Training the starter model on its sample stories (once).")
            lstc.train(lstc.read_stories(*CORPUS), taxonomy=TOPICS, progress=progress).save(path)
    return lstc.load_model(path)
