"""What one command, node or call costs, and how that is measured."""

import re
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil


class Cost(NamedTuple):
    seconds: float
    megabytes: float


class Timing(NamedTuple):
    """`large` is at ten times the `size`, for what has one."""

    name: str
    size: str
    start_up: float | None
    usual: Cost
    large: Cost | None = None


def peak_megabytes(pid):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1e3


def run(*arguments, may_refuse=False, idle=time.sleep):
    """A new Python's wall time and the sum of its processes' peaks, and what it printed."""
    peaks, began = {}, time.perf_counter()
    with tempfile.TemporaryFile("w+") as printed:
        command = [sys.executable, *map(str, arguments)]
        process = psutil.Popen(command, stdin=subprocess.DEVNULL, stdout=printed, stderr=printed)
        while process.poll() is None:
            with suppress(psutil.Error, OSError, TypeError):  # it has just exited
                for each in (process, *process.children(recursive=True)):
                    peaks[each.pid] = peak_megabytes(each.pid)
            idle(min(0.1, 0.002 + (time.perf_counter() - began) / 50))
        seconds = time.perf_counter() - began
        printed.seek(0)
        text = printed.read()
    assert process.returncode in (0, 2 * may_refuse), text
    return Cost(seconds, sum(peaks.values())), text


def ogam(*arguments, **options):
    return run("-m", "ogam.cli", *arguments, **options)[0]
