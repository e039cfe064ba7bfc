"""One simulator process per core."""

import multiprocessing
import os
import signal
import threading
from concurrent.futures import ProcessPoolExecutor


def core_count() -> int:
    return len(os.sched_getaffinity(0))


def worker_pool(workers: int | None = None) -> ProcessPoolExecutor:
    """Spawned, since a GL context does not survive a fork."""
    return ProcessPoolExecutor(workers or core_count(), multiprocessing.get_context("spawn"), _prepare)


def render_in_one_thread() -> None:
    os.environ["LP_NUM_THREADS"] = "0"  # Mesa's software renderer then draws in the caller


def _prepare() -> None:
    render_in_one_thread()
    os.dup2(2, 1)  # the parent's stdout may be JSON
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C reaches every process; one message is enough
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """A killed parent would leave its workers waiting for ever, with the policy's memory."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
