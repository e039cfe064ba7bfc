"""Where trials run: in local processes, or on Ray."""

import logging
import os
from collections.abc import Callable
from concurrent.futures import Future
from concurrent.futures.process import BrokenProcessPool
from typing import Any, Protocol
from unittest import mock

from ogam.errors import OgamError
from ogam.sim.workers import core_count, worker_pool

LOCAL_RAY = "local"


class WorkerLost(Exception):
    """The process died with the job in its hands. The pool still takes jobs."""


class Pool(Protocol):
    workers: int

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]: ...

    def result(self, job: Future[Any]) -> Any:
        """Raises `WorkerLost`, or what the function raised."""

    def close(self) -> None: ...


class LocalPool:
    def __init__(self, workers: int | None = None) -> None:
        self.workers = workers or core_count()
        self._executor = worker_pool(self.workers)

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        try:
            return self._executor.submit(function, *arguments)
        except BrokenProcessPool:
            self._executor = worker_pool(self.workers)
            return self._executor.submit(function, *arguments)

    def result(self, job: Future[Any]) -> Any:
        try:
            return job.result()
        except BrokenProcessPool as error:
            raise WorkerLost from error

    def close(self) -> None:
        self._executor.shutdown(cancel_futures=True)


class RayPool:
    """On the cluster at `address`, or on its own Ray for `LOCAL_RAY`. A job gets a core and `gpus`."""

    def __init__(self, address: str, workers: int | None = None, gpus: float = 0.0) -> None:
        os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
        if address == LOCAL_RAY:
            os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # loopback only, on Linux as well
        import ray

        self._ray, self._gpus = ray, gpus
        quiet: dict[str, Any] = {"log_to_driver": False, "logging_level": logging.ERROR}
        try:
            if address == LOCAL_RAY:
                # Even with dashboard and usage statistics off, this server would probe cloud metadata hosts.
                with mock.patch("ray._private.node.Node.start_api_server"):
                    ray.init(address, num_cpus=workers or core_count(), include_dashboard=False, **quiet)
            else:
                ray.init(address, **quiet)
        except (OSError, ValueError, RuntimeError) as error:
            raise OgamError(f"cannot use Ray at {address}: {error}") from error
        resources = ray.cluster_resources()
        room = int(min(resources.get("CPU", 0), resources.get("GPU", 0) / gpus if gpus else float("inf")))
        if not room:
            self.close()
            raise OgamError(f"Ray at {address} has no room for a worker with a core and {gpus:g} GPUs")
        self.workers = workers or room

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        # The runner retries, as it does locally. Without `max_calls`, a GPU job would reload the policy.
        remote = self._ray.remote(num_cpus=1, num_gpus=self._gpus, max_retries=0, max_calls=0)(function)
        return remote.remote(*arguments).future()

    def result(self, job: Future[Any]) -> Any:
        errors = self._ray.exceptions
        try:
            return job.result()
        except errors.RayTaskError as error:
            raise error.cause from None
        except errors.RayError as error:
            raise WorkerLost from error

    def close(self) -> None:
        self._ray.shutdown()
