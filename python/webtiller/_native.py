"""Loads the engine, which is built from `python/src`."""

import ctypes
import itertools
import json
import os
from typing import NoReturn

_engine = ctypes.CDLL(os.path.join(os.path.dirname(__file__), "engine.bin"))
_engine.webtiller_load.restype = ctypes.c_char_p
_engine.webtiller_call.argtypes = [ctypes.c_uint64, ctypes.c_char_p]
_engine.webtiller_call.restype = ctypes.c_int64
_engine.webtiller_release.argtypes = [ctypes.c_uint64]
_engine.webtiller_release.restype = None

__version__: str
NOTTE_MODEL: str
NOTTE_MAX_STEPS: int
__version__, NOTTE_MODEL, NOTTE_MAX_STEPS = json.loads(_engine.webtiller_load())


class Handle:
    """Stands for the Rust side of one Python object."""

    _numbers = itertools.count()
    # On the class, since the module's names may be gone when the last handle is.
    _release = _engine.webtiller_release

    def __init__(self) -> None:
        self._number = next(self._numbers)

    def call(self, request: str) -> int:
        """Starts a call, and returns the socket that its outcome will arrive on."""
        socket: int = _engine.webtiller_call(self._number, request.encode())
        if socket < 0:
            raise OSError(-socket, os.strerror(-socket))
        return socket

    def __del__(self) -> None:
        self._release(self._number)

    def __reduce__(self) -> NoReturn:
        raise TypeError("an object of webtiller's engine cannot be copied or pickled")
