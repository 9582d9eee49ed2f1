"""Starts `skewproof serve` on loopback, for the benchmarks and the tests."""

import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# PySpark can deadlock if the garbage collector finalises a session in the middle of another's call.
KEPT_SESSIONS: list[Any] = []


@dataclass(frozen=True)
class Server:
    process: "subprocess.Popen[str]"
    port: int
    cleanup: ExitStack

    @property
    def address(self) -> str:
        return f"sc://localhost:{self.port}"

    def session(self, parameters: str = "") -> Any:
        """A new session of the stock client. `parameters` are those of an address, such as `token=T`."""
        from pyspark.sql.connect.session import SparkSession

        session = SparkSession(f"{self.address}/;{parameters}" if parameters else self.address)
        KEPT_SESSIONS.append(session)
        # A client that outlives its server keeps retrying its calls in the background.
        self.cleanup.callback(session.stop)
        return session

    def resident_mb(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition("VmRSS:")[2].split()[0]) / 1024


@contextmanager
def serve(*options: str | Path, folder: Path | None = None) -> Iterator[Server]:
    """`folder` is the server's working folder."""
    command = ["skewproof", "serve", "--port=0", *options]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout is not None
            first_line = process.stdout.readline()
            if not first_line:
                raise RuntimeError(f"the server ended with status {process.wait()}")
            with ExitStack() as cleanup:
                yield Server(process, int(first_line.rpartition(":")[2].partition("/")[0]), cleanup)
        finally:
            process.terminate()
            try:
                process.wait(timeout=30)
            finally:
                process.kill()
