"""Where things that can be made again are kept."""

import os
from pathlib import Path

import platformdirs

from lstc.errors import TreviError


def cache_root() -> Path:
    return Path(os.environ.get("TREVI_CACHE") or platformdirs.user_cache_dir("trevi")).absolute()


def cache_folder(name: str) -> Path:
    folder = cache_root() / name
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise TreviError(
            f"Cannot make the cache folder {folder} ({error.strerror}); "
            "set TREVI_CACHE to a folder that you can write to."
        ) from error
    return folder
