"""Runs this copy of OGAM in another environment, without the packages that are installed beside it."""

import importlib.util
import os
import sys
import threading
from pathlib import Path


def _end_with_parent() -> None:
    os.read(0, 1)  # returns when the parent's end of the pipe closes, however the parent died
    os._exit(1)


def _run() -> int:
    if sys.version_info < (3, 10):  # noqa: UP036
        sys.exit("ogam serve: policy_python must be Python 3.10 or later")
    threading.Thread(target=_end_with_parent, daemon=True).start()
    spec = importlib.util.spec_from_file_location("ogam", Path(__file__).resolve().parents[1] / "__init__.py")
    assert spec is not None
    sys.modules["ogam"] = importlib.util.module_from_spec(spec)
    from ogam.cli.main import main

    return main()


if __name__ == "__main__":
    sys.exit(_run())
