"""One simulator process per core."""

import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor


def worker_pool() -> ProcessPoolExecutor:
    """Spawned, since a GL context does not survive a fork."""
    return ProcessPoolExecutor(
        len(os.sched_getaffinity(0)), multiprocessing.get_context("spawn"), _use_one_thread
    )


def _use_one_thread() -> None:
    os.environ["LP_NUM_THREADS"] = "0"  # Mesa's software renderer then draws in the caller
