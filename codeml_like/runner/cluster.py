"""A Dask cluster as a pool of workers."""

import logging
import pickle
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from typing import Any

lazy from distributed import KilledWorker

from .. import __version__
from ..data.errors import InputError
from .executors import DIED, Outcome, attempt

_SECONDS_TO_CONNECT = 10


@contextmanager
def cluster(address: str) -> Iterator[_Cluster]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "a scheduler needs Dask. Install it from your clone of pycodeml: pip install '.[dask]'"
        ) from None
    with _without_logs():
        try:
            client = Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            raise InputError(
                f"no Dask scheduler answers at {address} ({error}). Give the address that "
                "`dask scheduler` prints, such as tcp://127.0.0.1:8786."
            ) from None
        try:
            yield _Cluster(client, address)
        finally:
            client.close()


@contextmanager
def _without_logs() -> Iterator[None]:
    """Dask logs tracebacks of what is reported here in a sentence."""
    logger = logging.getLogger("distributed")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            yield
    finally:
        logger.setLevel(level)


class _Cluster:
    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address = client, address
        self._executor = client.get_executor(pure=False)

    def capacity(self) -> int:
        """Enough that no worker waits, and so few that the tasks start nearly in their order."""
        with self._connected():
            return 2 * sum(self._client.nthreads().values()) + 1

    def start(self, work: Callable[[Any], Any], item: Any) -> Future:
        # As bytes, since Dask would search tuples for tasks of its own.
        task = pickle.dumps((work, item))
        with self._connected():
            return self._executor.submit(_attempt_on_worker, __version__, task)

    def outcome(self, finished: Future) -> Outcome:
        with self._connected():
            if isinstance(finished.exception(), KilledWorker):
                return Outcome(None, DIED, is_lost=True)
            return finished.result()

    @contextmanager
    def _connected(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except (Exception, CancelledError) as error:
            raise InputError(
                f"the cluster at {self._address} failed ({str(error) or type(error).__name__}). "
                "Its scheduler and workers need pycodeml installed, and must keep running. The "
                "same command goes on from what has finished."
            ) from None


def _attempt_on_worker(version: str, task: bytes) -> Outcome:
    if version != __version__:
        raise InputError(
            f"a worker has pycodeml {__version__}, and this is {version}. Install the same on all."
        )
    return attempt(*pickle.loads(task))
