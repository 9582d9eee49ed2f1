"""The engine on a real standalone cluster, with a folder and with MinIO as scratch."""

import contextlib
import io
import json
import re
import shutil
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import answers
import pytest
from minio_server import SECRET, USER
from pyarrow import fs
from spark_application import application
from standalone import SETTINGS, Standalone
from workload import BENCH, find_queries, suite_data, tables_in

import skewproof

pytestmark = pytest.mark.long

SQL_TESTS = Path(__file__).resolve().parents[1] / "sql"
BALANCE = dict(line.split("=") for line in (BENCH / "balance.conf").read_text().split())
# Each stage takes seconds. Two attempts of a task give their rows different values of `noise`.
ROWS = 12_000_000
SLOW = f"""
    SELECT /*+ MERGE(d) */ e.id, md5(e.text) AS text, d.id AS partner, rand() AS noise
    FROM (SELECT id, md5(string(id)) AS text, IF(id % 3 = 0, 7, id % 5000) AS k FROM range({ROWS})) e
    FULL JOIN range(2, 6000) d ON e.k = d.id
"""
TOTALS = "SELECT count(*), count(DISTINCT id), sum(id), sum(partner), sum(crc32(text)) FROM ({})"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Standalone(tmp_path_factory.mktemp("cluster")) as running:
        yield running


def application_on(cluster, settings):
    # Otherwise a running stage's status may be seconds old.
    return application(cluster.url, SETTINGS | settings | {"spark.ui.liveUpdate.period": "0"})


@pytest.fixture(params=["folder", "s3"])
def scratch(request, tmp_path, monkeypatch):
    """Arguments of a Session. Afterwards, no file may be left."""
    if request.param == "folder":
        yield {"scratch": tmp_path / "scratch", "conf": {}}
        assert list((tmp_path / "scratch").iterdir()) == []
        return
    endpoint, store = map(request.getfixturevalue, ["endpoint", "store"])
    # Even if the settings were lost on their way, no request would leave this machine.
    monkeypatch.setenv("AWS_ENDPOINT_URL_S3", endpoint)
    settings = {"endpoint": endpoint, "access.key": USER, "secret.key": SECRET}
    yield {
        "scratch": "s3a://lake/scratch",
        "conf": {f"spark.hadoop.fs.s3a.{name}": value for name, value in settings.items()},
    }
    assert store.get_file_info(fs.FileSelector("lake/scratch", recursive=True, allow_not_found=True)) == []


def open_session(spark, scratch, conf=None):
    return skewproof.Session(scratch["conf"] | (conf or {}), spark=spark, scratch=scratch["scratch"])


def rows(result):
    return [
        tuple(column[i].as_py() for column in table)
        for table in [result.to_arrow()]
        for i in range(len(table))
    ]


def outcomes(session, path):
    """What each record of a SQL test gives: its lines, or its error's class."""
    for header, text in re.findall(
        r"^((?:query|statement) .*)\n((?:(?!----).+\n?)+)", path.read_text(), re.M
    ):
        try:
            with contextlib.redirect_stdout(io.StringIO()) as shown:
                session.sql(text).show(1_000_000)
            lines = shown.getvalue().splitlines() if header.startswith("query") else []
            yield text, lines if header.endswith("ordered") else sorted(lines)
        except skewproof.Error as error:
            yield text, error.error_class


def stages(spark, latest=100):
    """Each costs a call into the JVM, and a job could end while thousands are fetched."""
    tracker = spark.sparkContext.statusTracker()
    last = spark.sparkContext._jsc.sc().dagScheduler().nextStageId()
    spark.sparkContext._jsc.sc().listenerBus().waitUntilEmpty()
    return [info for stage in range(last)[-latest:] if (info := tracker.getStageInfo(stage))]


def await_files(folder, pattern, count=6):
    deadline = time.monotonic() + 60
    while len(list(folder.glob(pattern))) < count:
        assert time.monotonic() < deadline
        time.sleep(0.02)


def run_disturbed(spark, tmp_path, moment, disturb):
    """Writes SLOW, calls `disturb` while its tasks write the shuffle or the output, and checks the rows."""
    out = tmp_path / "out"
    with (
        skewproof.Session(spark=spark, scratch=tmp_path / "scratch") as session,
        ThreadPoolExecutor() as pool,
    ):
        writing = pool.submit(session.sql(SLOW).write, out)
        await_files(
            tmp_path, "scratch/*/store-0/*/*-*" if moment == "shuffle" else ".skewproof-*/staged/part-*"
        )
        while stages(spark, 1)[-1].numActiveTasks < 2:
            assert not writing.done()
        disturb()
        writing.result()
    with skewproof.Session() as embedded:
        written = embedded.sql(TOTALS.format(f"SELECT * FROM parquet.`{out}`"))
        assert rows(written) == rows(embedded.sql(TOTALS.format(SLOW)))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out", "scratch"]
    assert list((tmp_path / "scratch").iterdir()) == []


class TestInAnApplication:
    @pytest.fixture(scope="class")
    @classmethod
    def spark(cls, cluster):
        with application_on(cluster, {}) as spark:
            yield spark

    @pytest.mark.parametrize("area", sorted(path.name for path in SQL_TESTS.iterdir()))
    def test_sql_tests_give_the_embedded_rows(self, spark, scratch, area, tmp_path):
        warehouse = {"spark.sql.warehouse.dir": tmp_path / "warehouse"}
        for path in sorted((SQL_TESTS / area).rglob("*.test")):
            with skewproof.Session(warehouse) as embedded:
                expected = list(outcomes(embedded, path))
            assert expected, path
            shutil.rmtree(tmp_path / "warehouse", ignore_errors=True)
            with open_session(spark, scratch, warehouse) as session:
                assert list(outcomes(session, path)) == expected, path
            shutil.rmtree(tmp_path / "warehouse", ignore_errors=True)

    @pytest.mark.parametrize("conf", [{}, BALANCE], ids=["default", "balance"])
    def test_suite_gives_the_embedded_rows(
        self, spark, scratch, conf, tmp_path, tmp_path_factory, monkeypatch
    ):
        monkeypatch.chdir(suite_data(tmp_path_factory.getbasetemp() / "suite", 500_000, 1, uniform=False))
        sessions = {"cluster": open_session(spark, scratch, conf), "embedded": skewproof.Session()}
        with sessions["cluster"], sessions["embedded"], answers.connect(tmp_path) as db:
            for query in find_queries(["suite"]):
                digests = []
                for name, session in sessions.items():
                    for table, relative_path in tables_in(Path()).items():
                        session.register(table, relative_path)
                    session.sql(query.sql).write(tmp_path / name, mode="overwrite")
                    digests.append(answers.digest(db.read_parquet(str(tmp_path / name / "*.parquet"))))
                assert digests[0] == digests[1], query.name

    def test_small_maps_are_merged_only_on_s3(self, spark, scratch):
        query = "SELECT count(DISTINCT id) FROM range(3000000)"
        with open_session(spark, scratch) as session:
            plan = session.sql(query).explain("analyze")
            assert rows(session.sql(query)) == [(3_000_000,)]
        assert ("merged into" in plan) == bool(scratch["conf"])

    def test_workers_read_a_table_from_the_drivers_memory(self, spark, scratch):
        import pyarrow

        with open_session(spark, scratch) as session:
            session.register("t", pyarrow.table({"k": [1, 2, 2, None]}))
            assert rows(session.sql("SELECT count(*) FROM range(100000) JOIN t ON id % 10 = k")) == [
                (30_000,)
            ]

    def test_sparks_dynamic_overwrite_keeps_the_other_partitions(self, spark, tmp_path):
        warehouse = {"spark.sql.warehouse.dir": tmp_path / "warehouse"}
        spark.conf.set("spark.sql.sources.partitionOverwriteMode", "dynamic")
        try:
            session = skewproof.Session(warehouse, spark=spark, scratch=tmp_path / "scratch")
        finally:
            spark.conf.unset("spark.sql.sources.partitionOverwriteMode")
        with session:
            session.sql("CREATE TABLE t PARTITIONED BY (day) AS SELECT 1 AS n, id AS day FROM range(2)")
            session.sql("INSERT OVERWRITE t SELECT 5, 1")
            assert rows(session.sql("TABLE t ORDER BY day")) == [(1, 0), (5, 1)]

    def test_an_error_keeps_its_class_and_stages_their_names(self, spark, tmp_path):
        with (
            skewproof.Session(spark=spark, scratch=tmp_path) as session,
            pytest.raises(skewproof.Error) as raised,
        ):
            session.sql("SELECT sum(1 / (id - 70000)) FROM range(100000)").to_arrow()
        assert (raised.value.error_class, raised.value.column) == ("DIVIDE_BY_ZERO", 12)
        assert stages(spark)[-1].name == "Range, HashAggregate, Exchange (4 tasks)"

    def test_cancelling_stops_the_job(self, spark, tmp_path):
        with skewproof.Session(spark=spark, scratch=tmp_path) as session:
            threading.Timer(1, session.cancel).start()
            with pytest.raises(skewproof.Error, match="cancelled"):
                session.sql("SELECT max(md5(string(id))) FROM range(20000000000)").to_arrow()
            cancelled = stages(spark, 1)[-1].stageId
            assert list(spark.sparkContext.statusTracker().getActiveJobsIds()) == []
            assert rows(session.sql("SELECT count(*) FROM range(9)")) == [(9,)]
        assert [stage.numActiveTasks for stage in stages(spark) if stage.stageId == cancelled] == [0]
        assert list(tmp_path.iterdir()) == []

    def test_the_budget_is_the_overhead(self, spark, tmp_path):
        with skewproof.Session(spark=spark, scratch=tmp_path) as session:  # noqa: SIM117
            with pytest.raises(skewproof.Error, match="budget of 384.0 MiB.*memoryOverhead"):
                session.sql("SELECT length(repeat('x', int(500000000 + id))) FROM range(1)").to_arrow()

    def test_scratch_that_the_workers_do_not_share_is_refused(self, spark, tmp_path, monkeypatch):
        monkeypatch.chdir(tmp_path)
        with pytest.raises(skewproof.Error, match="A worker cannot use the scratch address"):
            skewproof.Session(spark=spark, scratch="/proc/self/cwd/scratch")
        assert list((tmp_path / "scratch").iterdir()) == []

    @pytest.mark.parametrize("moment", ["shuffle", "write"])
    def test_a_lost_worker_loses_no_row(self, spark, cluster, tmp_path, moment):
        before = spark.sparkContext._jsc.sc().dagScheduler().nextStageId()
        try:
            run_disturbed(spark, tmp_path, moment, cluster.kill_worker)
        finally:
            cluster.add_workers(2 - len(cluster.workers))
        assert any(stage.numFailedTasks for stage in stages(spark) if stage.stageId >= before)
        while spark.sparkContext._jsc.sc().statusStore().executorList(True).size() < 3:
            time.sleep(0.1)


class TestWithSpeculation:
    @pytest.fixture(scope="class")
    @classmethod
    def spark(cls, cluster):
        settings = {"": "true", ".quantile": "0.5", ".multiplier": "2.5", ".efficiency.enabled": "false"}
        # Only the task that we stall should get a twin: ending another's would hold up an executor.
        settings[".minTaskRuntime"] = "4s"
        with application_on(
            cluster, {f"spark.speculation{name}": value for name, value in settings.items()}
        ) as spark:
            yield spark

    @pytest.mark.parametrize("moment", ["shuffle", "write"])
    def test_a_twin_doubles_no_row(self, spark, cluster, tmp_path, moment):
        status = spark.sparkContext._jsc.sc().statusStore()

        def stall_a_worker_until_its_task_has_a_twin():
            cluster.signal_worker(signal.SIGSTOP)
            try:
                stage = stages(spark, 1)[-1].stageId
                deadline = time.monotonic() + 30
                while not any(task.speculative() for task in tasks_of(stage)):
                    assert time.monotonic() < deadline, (stage, stages(spark))
                    time.sleep(0.1)
            finally:
                cluster.signal_worker(signal.SIGCONT)

        def tasks_of(stage):
            tasks = status.taskList(stage, 0, 100)
            return [tasks.apply(i) for i in range(tasks.size())]

        run_disturbed(spark, tmp_path, moment, stall_a_worker_until_its_task_has_a_twin)


class TestFromTheCommandLine:
    @pytest.fixture
    def on_cluster(self, cluster):
        return [
            "--master",
            cluster.url,
            "--scratch=scratch",
            *(f"--conf={k}={v}" for k, v in SETTINGS.items()),
        ]

    def test_runs_a_script_and_hands_spark_its_settings(self, sql, on_cluster, tmp_path):
        (tmp_path / "log").mkdir()
        settings = [
            "spark.eventLog.enabled=true",
            f"spark.eventLog.dir={tmp_path}/log",
            "spark.executor.pyspark.memory=512m",
        ]
        script = "SELECT count(DISTINCT md5(string(id))) FROM range(3000000)"
        done = sql(*on_cluster, *(f"--conf={setting}" for setting in settings), "--format=tsv", stdin=script)
        assert done.stdout == "3000000\n"
        assert list((tmp_path / "log").iterdir())
        assert list((tmp_path / "scratch").iterdir()) == []

    def test_profile_takes_a_master(self, sql, on_cluster, tmp_path):
        sql("-e", "SELECT IF(id < 900, 7, id) AS k FROM range(1000)", "--output=t")
        command = ["skewproof", "profile", "t", "--key=k", "--json", *on_cluster]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
        assert json.loads(done.stdout)["top"][0]["rows"] == 900, done.stderr

    @pytest.mark.parametrize(
        ("package", "message"),
        [
            ("raise ImportError('absent')", "cannot import skewproof"),
            ("__version__ = '0.0.1'", "has skewproof 0.0.1"),
        ],
    )
    def test_a_worker_without_our_package_says_how_to_ship_it(
        self, sql, on_cluster, tmp_path, package, message
    ):
        (tmp_path / "skewproof.py").write_text(package)
        shipped = f"--conf=spark.submit.pyFiles={tmp_path / 'skewproof.py'}"
        error = sql(*on_cluster, shipped, "-e", "SELECT 1", status=2).stderr
        assert message in error
        assert "spark.archives" in error


class TestOnALocalMaster:
    OPTIONS = (
        "--master=local[2]",
        "--scratch=scratch",
        "--conf=spark.ui.enabled=false",
        "--conf=spark.driver.host=127.0.0.1",
    )

    def test_an_interrupted_write_leaves_nothing(self, tmp_path):
        endless = "SELECT id FROM range(2000000000) WHERE id % 1000 = 0 OR md5(string(id)) = ''"
        command = ["skewproof", "sql", "-e", endless, "--output=out", *self.OPTIONS]
        with subprocess.Popen(command, cwd=tmp_path) as process:
            await_files(tmp_path, ".skewproof-*/staged/part-*", 1)
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == -signal.SIGINT
        assert list(tmp_path.rglob("*")) == [tmp_path / "scratch"]

    def test_verify_takes_a_master(self, sql, tmp_path):
        sql("-e", "SELECT id FROM range(1000)", "--output=old")
        sql("-e", "SELECT id FROM range(1, 1002)", "--output=new")
        command = ["skewproof", "verify", "old", "new", "--json", *self.OPTIONS]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
        verdict = json.loads(done.stdout)
        assert (verdict["only_in_baseline"], verdict["only_in_candidate"]) == (1, 2)
        assert list((tmp_path / "scratch").iterdir()) == []
