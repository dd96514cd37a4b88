"""Numba set-up. Its cache does not notice a change here: delete `__pycache__` after editing."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

_F = TypeVar("_F", bound=Callable[..., Any])

# Fused multiply-adds only: reordering would undo the rounding tricks in exp and log.
_OPTIONS = {"fastmath": {"contract"}, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: _F) -> _F:
    """Compile on first use, and keep the result on disk where any cache folder is writable."""
    try:
        return cast(_F, numba.njit(cache=True, nogil=True, **_OPTIONS)(function))
    except RuntimeError:
        return cast(_F, numba.njit(nogil=True, **_OPTIONS)(function))


def helper(function: _F) -> _F:
    """Compile a function that only kernels call, to be inlined into them."""
    return cast(_F, numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function))
