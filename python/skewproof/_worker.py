"""The engine in one of Spark's Python workers. Spark keeps the process from task to task."""

import functools
import os
import sys
import threading
import zipimport

from pyspark import TaskContext

from skewproof import _native

# The process may next run the user's own Python, which needs the memory.
IDLE_SECONDS = 3


def forget_zip_finders() -> None:
    """Before each task, PySpark has every cached finder read its archive's directory again, which takes
    40 ms. Python makes a new finder when an import needs one."""
    for path, finder in list(sys.path_importer_cache.items()):
        if isinstance(finder, zipimport.zipimporter):
            del sys.path_importer_cache[path]


class Worker:
    def __init__(self, share_bytes: int) -> None:
        self._native = _native.Worker(share_bytes, os.environ.get("SPARK_LOCAL_DIRS", "").partition(",")[0])
        self._resting: threading.Timer | None = None

    def run(self, parcel: bytes, attempts: int) -> bytes:
        """Spark gives up after so many `attempts`."""
        task = TaskContext.get()
        assert task is not None
        if self._resting:
            self._resting.cancel()
            self._resting.join()
        try:
            return self._native.run(parcel, task.taskAttemptId(), task.attemptNumber() + 1 >= attempts)
        finally:
            forget_zip_finders()
            self._resting = threading.Timer(IDLE_SECONDS, self._native.rest)
            self._resting.daemon = True
            self._resting.start()


@functools.lru_cache(maxsize=1)
def of_this_process(share_bytes: int) -> Worker:
    return Worker(share_bytes)
