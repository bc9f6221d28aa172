"""Find a spaCy pipeline: a folder, an installed package, or a copy fetched into the cache."""

import importlib.util
import logging
import re
import shutil
import subprocess
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock

from lstc.errors import PipelineError
from lstc.util.cache import cache_folder

_log = logging.getLogger(__name__)
_PACKAGE_NAME = re.compile(r"[a-z]{2,3}(_[a-z0-9]+)+")


def portable_name(pipeline: str) -> str:
    """The pipeline's name as a model stores it: a folder's path is made absolute."""
    return str(Path(pipeline).resolve()) if Path(pipeline).is_dir() else pipeline


def locate(pipeline: str, fetch: bool = True) -> Path:
    """The folder that holds the pipeline's data, which may have to be fetched first."""
    if Path(pipeline).is_absolute():
        folder = Path(pipeline)
    elif _PACKAGE_NAME.fullmatch(pipeline):
        package = importlib.util.find_spec(pipeline)
        folder = (
            Path(package.origin).parent if package and package.origin else _cached(pipeline, fetch)
        )
    else:
        folder = None
    if folder is not None and (data := _data_in(folder)):
        return data
    raise PipelineError(
        f"There is no spaCy pipeline at {pipeline}; put it there, or "
        "name a package such as en_core_web_sm, or a folder that holds a config.cfg."
    )


def _data_in(folder: Path) -> Path | None:
    configs = [*folder.glob("config.cfg"), *folder.glob("*/config.cfg")]
    return configs[0].parent if configs else None


def _cached(name: str, fetch: bool) -> Path:
    series = ".".join(version("spacy").split(".")[:2])
    folder = cache_folder("pipelines") / f"{name}-{series}"
    if not (fetch or folder.exists()):
        raise PipelineError(f"The spaCy pipeline {name} has not been fetched yet.")
    with FileLock(f"{folder}.lock"):
        if not folder.exists():
            _log.info("Fetching the spaCy pipeline %s into %s (once).", name, folder.parent)
            with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                _fetch(name, series, Path(scratch) / "prefix").rename(folder)
    return folder


def _fetch(name: str, series: str, prefix: Path) -> Path:
    """Install the package under `prefix` with the first installer that has it."""
    conda = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    commands = [
        [sys.executable, "-m", "spacy", "download", name, "--no-deps", f"--target={prefix}"]
    ]
    if conda:
        options = ["-y", "-p", str(prefix), "--no-deps", "-c", "conda-forge", "--override-channels"]
        commands.insert(0, [conda, "create", *options, f"spacy-model-{name}={series}"])
    failures = []
    for command in commands:
        done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
        # Without a Python in the prefix, each installer has its own idea of site-packages.
        if done.returncode == 0 and (found := next(prefix.glob(f"**/{name}/meta.json"), None)):
            return found.parent
        last_words = (done.stderr.strip() or done.stdout.strip()).rpartition("\n")[2]
        failures.append(f"{Path(command[0]).name}: {last_words.strip():.120}")
    raise PipelineError(
        f"Cannot fetch the spaCy pipeline {name} ({'; '.join(failures)}). Check the name and the "
        "network, or install the package yourself, or give a pipeline's folder."
    )
