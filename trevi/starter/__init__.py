"""The model that works with no data of the user's, and the sample wire. See README.md here."""

import hashlib
import logging
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock

from lstc.cache import cache_folder
from lstc.formats.reading import read_stories
from lstc.learning.model import Model, load_model
from lstc.linguistics.pipeline import shared_pipeline
from lstc.offline import DEFAULT_PIPELINE, Progress, train, unseen

_log = logging.getLogger(__name__)

CORPUS = sorted((Path(__file__).parent / "corpus").glob("*.jsonl"))
SAMPLE_WIRE = Path(__file__).parent / "wire.jsonl"

# The top level of the IPTC Media Topics, © IPTC, CC BY 4.0.
TOPICS = {
    "medtop:01000000": "arts, culture, entertainment and media",
    "medtop:02000000": "crime, law and justice",
    "medtop:03000000": "disaster, accident and emergency incident",
    "medtop:04000000": "economy, business and finance",
    "medtop:05000000": "education",
    "medtop:06000000": "environment",
    "medtop:07000000": "health",
    "medtop:08000000": "human interest",
    "medtop:09000000": "labour",
    "medtop:10000000": "lifestyle and leisure",
    "medtop:11000000": "politics and government",
    "medtop:12000000": "religion",
    "medtop:13000000": "science and technology",
    "medtop:14000000": "society",
    "medtop:15000000": "sport",
    "medtop:16000000": "conflict, war and peace",
    "medtop:17000000": "weather",
}


def starter_model(progress: Progress = unseen) -> Model:
    """Trained on first use, and again when the corpus, the pipeline or TREVI changes."""
    recipe = hashlib.sha256(version("trevi-news").encode())
    recipe.update(shared_pipeline(DEFAULT_PIPELINE).fingerprint.encode())
    for file in CORPUS:
        recipe.update(file.read_bytes())
    path = cache_folder("starter") / f"{recipe.hexdigest()[:16]}.model"
    with FileLock(f"{path}.lock"):
        if not path.exists():
            _log.info("Training the starter model on its sample stories (once).")
            train(read_stories(*CORPUS), labels=TOPICS, progress=progress).save(path)
    return load_model(path)
