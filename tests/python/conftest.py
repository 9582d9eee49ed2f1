import json
import signal
import subprocess

import pytest
from minio_server import endpoint, store  # noqa: F401


@pytest.fixture(autouse=True)
def usual_interrupts():
    """Spark leaves its own handler behind, and a shell starts background jobs with SIGINT ignored."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def sql(tmp_path):
    """Runs `skewproof sql` in the test's own folder, and checks its exit status."""

    def run(*arguments, status=0, stdin=""):
        done = subprocess.run(
            ["skewproof", "sql", *map(str, arguments)],
            cwd=tmp_path,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            timeout=120,
        )
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture
def verify(tmp_path):
    """Runs `skewproof verify` in the test's own folder. Gives its JSON, or its text for a `status`."""

    def run(*arguments, status=None):
        command = ["skewproof", "verify", *map(str, arguments), *["--json"] * (status is None)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8", timeout=120)
        if status is not None:
            assert done.returncode == status, done.stdout + done.stderr
            return done.stdout + done.stderr
        assert done.returncode in (0, 1), done.stderr
        result = json.loads(done.stdout)
        assert done.returncode == (0 if result["passed"] else 1)
        return result

    return run


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    from spark_application import application

    settings = {
        "spark.sql.shuffle.partitions": "1",
        "spark.sql.session.timeZone": "America/Los_Angeles",
        "spark.sql.datetime.java8API.enabled": "true",  # As the shell sets it.
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
    }
    with application("local[1]", settings) as session:
        yield session


@pytest.fixture
def skewed_join():
    """Arguments that run a join whose hot partition is split."""
    return [
        "--conf=spark.sql.autoBroadcastJoinThreshold=-1",
        "--conf=spark.sql.shuffle.partitions=50",
        "--conf=spark.sql.adaptive.advisoryPartitionSizeInBytes=64k",
        "--conf=spark.sql.adaptive.coalescePartitions.minPartitionSize=8k",
        "--conf=spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes=128k",
        "-e",
        "SELECT f.id, d.id AS d FROM (SELECT id, IF(id % 2 = 0, 7, id) AS k FROM range(100000)) f"
        " LEFT JOIN range(50000) d ON f.k = d.id",
    ]


@pytest.fixture
def profile(tmp_path):
    """Runs `skewproof profile` as `sql` runs its command. `profile.json` gives the parsed JSON."""

    def run(*arguments, status=0):
        command = ["skewproof", "profile", *map(str, arguments)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8", timeout=120)
        assert done.returncode == status, done.stdout + done.stderr
        return done

    run.json = lambda *arguments, status=0: json.loads(run(*arguments, "--json", status=status).stdout)
    return run


@pytest.fixture(scope="module")
def duck():
    import duckdb

    with duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:
        yield connection
