"""Loops that Numba compiles on first use, and keeps on disk."""

import contextlib
from collections.abc import Callable
from typing import TypeVar, cast

import numba

from lstc.errors import TreviError
from lstc.util.cache import cache_folder

F = TypeVar("F", bound=Callable[..., object])


def compiled(function: F) -> F:
    """Numba notices a change only in the function's own file, so keep what it calls there too."""
    compile_ = numba.njit(nogil=True, cache=True)
    with contextlib.suppress(RuntimeError):  # It can write neither beside the source nor at home.
        return cast(F, compile_(function))
    with contextlib.suppress(RuntimeError, TreviError):
        numba.config.CACHE_DIR = str(cache_folder("compiled"))  # type: ignore[attr-defined]
        return cast(F, compile_(function))
    return cast(F, numba.njit(nogil=True)(function))  # Each process will compile it again.
