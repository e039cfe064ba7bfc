"""Single key presses."""

import os
import select
import sys
import termios
import tty
from typing import Any


class Keys:
    """A context manager in which keys arrive without Enter. Where stdin is no terminal, none ever does."""

    def __init__(self) -> None:
        self.is_terminal = sys.stdin is not None and sys.stdin.isatty()
        self._saved: Any = None

    def __enter__(self) -> "Keys":
        if self.is_terminal:
            self._saved = termios.tcgetattr(sys.stdin)
            tty.setcbreak(sys.stdin)
        return self

    def __exit__(self, *_: object) -> None:
        if self.is_terminal:
            termios.tcsetattr(sys.stdin, termios.TCSADRAIN, self._saved)

    def poll(self) -> str:
        if self.is_terminal and select.select([sys.stdin], [], [], 0)[0]:
            return os.read(sys.stdin.fileno(), 1).decode(errors="replace").lower() or "q"
        return ""

    def discard(self) -> None:
        """Forget keys pressed early, so that none of them starts a motion."""
        termios.tcflush(sys.stdin, termios.TCIFLUSH)
