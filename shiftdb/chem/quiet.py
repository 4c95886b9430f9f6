"""RDKit's log is one switch for the whole process, so threads must take turns at it."""

import os
import threading
from collections.abc import Callable
from typing import Any

from rdkit import rdBase


class _Quiet:
    """Silences RDKit from the first thread's entry to the last one's exit."""

    def __init__(self) -> None:
        self._reset()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._reset)

    def _reset(self) -> None:
        self._lock, self._inside = threading.RLock(), 0
        self._block: Any = None

    def __enter__(self) -> None:
        with self._lock:
            self._inside += 1
            self._block = self._block or rdBase.BlockLogs()

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                self._block = None

    def read(self, reader: Callable[[], Any]) -> tuple[Any, str]:
        """What `reader` returns; if that is None, also what RDKit said of it alone."""
        with self._lock, self:
            if (result := reader()) is not None:
                return result, ""
            if not hasattr(rdBase, "CaptureErrorLog"):  # the last RDKit for Intel Macs lacks it
                return None, ""
            with rdBase.CaptureErrorLog() as log:
                reader()
            try:
                return None, log.messages
            except UnicodeDecodeError as error:  # RDKit quotes its input by the byte
                return None, error.object.decode(errors="replace")


quiet = _Quiet()
