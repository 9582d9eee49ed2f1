"""`skewproof serve` as a server, with the stock client. What DataFrames compute is tested elsewhere."""

import json
import os
import subprocess
import sys
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from pathlib import Path

import grpc
import pyarrow as pa
import pytest
from pyspark import errors
from pyspark.errors.exceptions.connect import SparkConnectGrpcException
from pyspark.sql.connect import proto
from pyspark.sql.connect.proto.base_pb2_grpc import SparkConnectServiceStub
from server import serve

ENDLESS = "SELECT max(xxhash64(id)) FROM range(1000000000000000)"
MANY_ROWS = 4_000_000
MANY = f"SELECT id, id * 3 AS triple, xxhash64(id) AS noise FROM range({MANY_ROWS})"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    options = ["--memory=512m", "--threads=2", "--reattach-timeout=1s"]
    with serve(*options, folder=tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture
def client(server):
    session = server.session()
    yield session
    session.stop()


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return outcome


def used_bytes(client):
    return int(client.conf.get("spark.skewproof.server.usedMemory"))


def one(client, query):
    return client.sql(query).collect()[0][0]


class Calls:
    """One operation through the protocol's own calls, so that a test can break its streams."""

    def __init__(self, server, query):
        self.stub = SparkConnectServiceStub(grpc.insecure_channel(f"127.0.0.1:{server.port}"))
        self.ids = {"session_id": str(uuid.uuid4()), "operation_id": str(uuid.uuid4())}
        self.request = proto.ExecutePlanRequest(**self.ids)
        self.request.plan.root.sql.query = query
        self.request.request_options.add().reattach_options.reattachable = True

    def execute(self):
        return self.stub.ExecutePlan(self.request, timeout=30)

    def reattach(self, last=None):
        return self.stub.ReattachExecute(
            proto.ReattachExecuteRequest(**self.ids, last_response_id=last), timeout=30
        )

    def release(self, **what):
        self.stub.ReleaseExecute(proto.ReleaseExecuteRequest(**self.ids, **what))


def ids_in(responses):
    streams = [response.arrow_batch.data for response in responses if response.HasField("arrow_batch")]
    return pa.concat_tables(pa.ipc.open_stream(stream).read_all() for stream in streams)["id"].to_numpy()


def test_results_keep_their_order_and_types(client):
    table = client.sql(MANY + " ORDER BY id DESC").toArrow()
    assert (table["id"].to_numpy()[::-1] == range(MANY_ROWS)).all()
    row = client.sql(
        "SELECT -1.50 AS d, array(map('k', 2.5)) AS m, named_struct('a', 1, 'a', 2) AS s"
    ).first()
    assert row == (Decimal("-1.50"), [{"k": Decimal("2.5")}], (1, 2))
    empty = client.sql("SELECT id, array(1.5) AS a, 'x' AS s FROM range(0)")
    assert empty.collect() == []
    assert list(empty.toPandas().columns) == ["id", "a", "s"]
    assert client.version.startswith("4.")


def test_a_large_value_comes_in_chunks(server):
    calls = Calls(server, "SELECT 7 AS id, repeat('x', 100000) AS text")
    chunking = calls.request.request_options.add().result_chunking_options
    chunking.allow_arrow_batch_chunking = True
    chunking.preferred_arrow_chunk_size = 30000
    chunks = [response.arrow_batch for response in calls.execute() if response.HasField("arrow_batch")]
    assert [(chunk.chunk_index, chunk.num_chunks_in_batch) for chunk in chunks] == [(i, 4) for i in range(4)]
    table = pa.ipc.open_stream(b"".join(chunk.data for chunk in chunks)).read_all()
    assert table.to_pylist() == [{"id": 7, "text": "x" * 100000}]


def test_a_large_local_relation_is_uploaded(client):
    rows = pa.table({"n": range(300_000)})
    for _ in range(2):
        frame = client.createDataFrame(rows)
        assert frame.selectExpr("sum(n)").first()[0] == sum(range(300_000))


def test_files_and_code_are_refused_by_name(client, tmp_path):
    (tmp_path / "helper.py").write_text("x = 1")
    with pytest.raises(errors.UnsupportedOperationException, match="helper.py"):
        client.addArtifact(str(tmp_path / "helper.py"), pyfile=True)


def test_a_long_chain_of_calls(client):
    frame = client.range(3)
    for _ in range(150):
        frame = frame.selectExpr("id + 1 AS id")
    assert frame.columns == ["id"]
    assert [row.id for row in frame.collect()] == [150, 151, 152]


@pytest.mark.parametrize(
    ("query", "exception", "condition", "state"),
    [
        ("SELECT FROM WHERE (", errors.ParseException, "PARSE_SYNTAX_ERROR", "42601"),
        ("SELECT * FROM nowhere", errors.AnalysisException, "TABLE_OR_VIEW_NOT_FOUND", "42P01"),
        ("SELECT nope FROM range(1)", errors.AnalysisException, "UNRESOLVED_COLUMN", "42703"),
        ("SELECT 1 / id FROM range(1)", errors.ArithmeticException, "DIVIDE_BY_ZERO", "22012"),
        ("SELECT int(id || 'x') FROM range(1)", errors.NumberFormatException, "CAST_INVALID_INPUT", "22018"),
        ("SELECT array(1)[5]", errors.ArrayIndexOutOfBoundsException, "INVALID_ARRAY_INDEX", "22003"),
        ("SELECT to_timestamp('x', 'yyyy')", errors.DateTimeException, "CANNOT_PARSE_TIMESTAMP", "22007"),
        ("SELECT raise_error(string(x'ff'))", errors.SparkRuntimeException, "USER_RAISED_EXCEPTION", "P0001"),
        (
            "MERGE INTO a USING b ON true",
            errors.UnsupportedOperationException,
            "UNSUPPORTED_FEATURE",
            "0A000",
        ),
    ],
)
def test_errors_arrive_as_pysparks_classes(client, query, exception, condition, state):
    with pytest.raises(exception) as raised:
        client.sql(query).collect()
    assert raised.value.getCondition().partition(".")[0] == condition
    assert raised.value.getSqlState() == state
    assert one(client, "SELECT 1") == 1


def test_a_long_message_arrives_whole(client):
    with pytest.raises(errors.SparkRuntimeException) as raised:
        client.sql("SELECT raise_error(repeat('é', 20000) || 'end')").collect()
    assert "é" * 20000 + "end" in str(raised.value)


def test_settings(client):
    conf = client.conf
    assert conf.get("spark.sql.shuffle.partitions") == "200"
    assert conf.get("spark.sql.ansi.enabled", "unset") == "unset"
    conf.set("spark.sql.ansi.enabled", False)
    assert one(client, "SELECT 1 / 0") is None
    conf.unset("spark.sql.ansi.enabled")
    assert conf.get("spark.sql.ansi.enabled") == "true"

    client.sql("SET job.day = monday")
    conf.set("spark.hadoop.fs.s3a.secret.key", "hunter2")
    assert conf.getAll["job.day"] == "monday"
    assert "hunter2" not in str(conf.getAll)
    assert conf.isModifiable("spark.sql.session.timeZone") and not conf.isModifiable("job.day")

    with pytest.raises(errors.IllegalArgumentException, match="INVALID_CONF_VALUE"):
        conf.set("spark.sql.shuffle.partitions", "many")
    with pytest.raises(errors.SparkNoSuchElementException):
        conf.get("job.night")
    with pytest.warns(UserWarning, match="spark.sql.shuffle.partitions"):
        conf.set("spark.sql.shufle.partitions", 5)


def test_sessions_are_separate(server, client):
    client.sql("CREATE TEMP VIEW mine AS SELECT 1")
    client.conf.set("job.day", "monday")
    for other in (server.session(), server.session(f"session_id={client.session_id};user_id=other")):
        assert other.conf.get("job.day", None) is None
        with pytest.raises(errors.AnalysisException):
            other.sql("SELECT * FROM mine").collect()
        other.stop()
    assert one(client, "SELECT * FROM mine") == 1


def test_stop_frees_a_session(server, client):
    before = used_bytes(client)
    other = server.session()
    other.sql(f"CACHE TABLE many AS {MANY}")
    assert used_bytes(client) > before + MANY_ROWS * 8
    other.stop()
    eventually(lambda: used_bytes(client) <= before)
    with pytest.raises(SparkConnectGrpcException, match="SESSION_CLOSED"):
        one(server.session(f"session_id={other.session_id}"), "SELECT 1")


def test_an_idle_session_expires_and_a_busy_one_does_not():
    with serve("--session-timeout=1s") as server, ThreadPoolExecutor() as threads:
        idle, busy = server.session(), server.session()
        idle.sql(f"CACHE TABLE many AS {MANY}")
        query = threads.submit(one, busy, ENDLESS)
        time.sleep(3)
        with pytest.raises(SparkConnectGrpcException, match="SESSION_CLOSED"):
            one(idle, "SELECT 1")
        assert used_bytes(busy) < MANY_ROWS * 8
        assert eventually(busy.interruptAll)
        assert query.exception().getCondition() == "OPERATION_CANCELED"


def test_short_queries_pass_endless_ones_and_tags_interrupt(server, client):
    def endless(tag):
        client.addTag(tag)
        return one(client, ENDLESS)

    started = set()
    client.registerProgressHandler(lambda stages, operation_id, **_: stages and started.add(operation_id))
    with ThreadPoolExecutor() as threads:
        first, second = threads.submit(endless, "first"), threads.submit(endless, "second")
        try:
            eventually(lambda: len(started) == 2)
            other = server.session()
            assert one(client, "SELECT sum(id) FROM range(1000)") == 499500
            assert one(other, "SELECT sum(id) FROM range(1000)") == 499500
            assert other.interruptAll() == []
            assert len(client.interruptTag("first")) == 1
            assert first.exception().getCondition() == "OPERATION_CANCELED"
            assert not second.done()
        finally:
            interrupted = client.interruptAll()
        assert len(interrupted) == 1
        assert second.exception().getCondition() == "OPERATION_CANCELED"
    assert one(client, "SELECT 1") == 1


def test_threads_share_a_session(client):
    def work(n):
        client.conf.set("spark.sql.shuffle.partitions", n)
        client.sql(f"CREATE TEMP VIEW v{n} AS SELECT id % {n} AS k FROM range({n * 20000})")
        return one(
            client, f"SELECT sum(c) FROM (SELECT count(*) c FROM v{n} JOIN range({n}) ON k = id GROUP BY k)"
        )

    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(work, range(1, 25))) == [n * 20000 for n in range(1, 25)]


def test_reattach_resumes_after_the_last_response(server):
    calls = Calls(server, MANY)
    stream = calls.execute()
    responses = [next(stream) for _ in range(3)]
    calls.release(release_until={"response_id": responses[1].response_id})
    stream.cancel()
    stream = calls.reattach(responses[-1].response_id)
    responses.append(next(stream))
    with pytest.raises(grpc.RpcError, match="POSITION_NOT_AVAILABLE"):
        next(calls.reattach())
    with pytest.raises(grpc.RpcError, match="OPERATION_ALREADY_EXISTS"):
        next(calls.execute())

    responses += calls.reattach(responses[-1].response_id)
    assert responses[-1].HasField("result_complete")
    assert (ids_in(responses) == range(MANY_ROWS)).all()
    with pytest.raises(grpc.RpcError, match="DISCONNECTED"):
        list(stream)
    calls.release(release_all={})
    with pytest.raises(grpc.RpcError, match="OPERATION_NOT_FOUND"):
        next(calls.reattach())


def test_an_abandoned_query_stops_and_is_not_run_again(server):
    calls = Calls(server, ENDLESS)
    stream = calls.execute()
    next(stream)
    stream.cancel()
    time.sleep(2.5)
    for call in (calls.reattach, calls.execute):
        with pytest.raises(grpc.RpcError, match="OPERATION_ABANDONED"):
            next(call())


def test_a_paused_reader_holds_the_rest_back(server, client):
    # Each text is stored once, so only its copies on their way to the client could fill the server.
    rows = client.sql("SELECT repeat('x', 10000) FROM range(100000)").toLocalIterator()
    next(rows)
    time.sleep(2)
    assert server.resident_mb() < 750
    assert len(client.interruptAll()) == 1
    with pytest.raises(SparkConnectGrpcException, match="OPERATION_CANCELED"):
        list(rows)


READER = """
import sys
from pyspark.sql import SparkSession
rows = SparkSession.builder.remote(sys.argv[1]).getOrCreate().sql(sys.argv[2]).toLocalIterator()
next(rows)
print("reading", flush=True)
sys.stdin.read()
"""


def test_eight_clients_of_which_one_is_killed():
    def work(n):
        session = server.session()
        table = session.sql(
            f"SELECT a.id, a.id + b.id AS total FROM range(2000000) a"
            f" JOIN range({n * 100000}) b ON a.id % {n * 100000} = b.id ORDER BY a.id"
        ).toArrow()
        ids = table["id"].to_numpy()
        return (
            len(ids) == 2000000
            and (ids[1:] > ids[:-1]).all()
            and (table["total"].to_numpy() == ids + ids % (n * 100000)).all()
        )

    with serve("--memory=256m") as server, ThreadPoolExecutor(7) as threads:
        watcher = server.session()
        assert work(1)
        eventually(lambda: used_bytes(watcher) == 0)
        time.sleep(1.5)
        resident_before = server.resident_mb()
        command = [sys.executable, "-c", READER, server.address, MANY]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as victim:
            assert victim.stdout.readline() == "reading\n"
            assert used_bytes(watcher) > MANY_ROWS * 8
            others = [threads.submit(work, n) for n in range(1, 8)]
            time.sleep(0.2)
            victim.kill()
        assert all(other.result() for other in others)
        eventually(lambda: used_bytes(watcher) == 0)
        eventually(lambda: server.resident_mb() < resident_before + 40)
        print(f"resident MB before: {resident_before:.0f}, after: {server.resident_mb():.0f}")


def test_each_query_leaves_a_log_and_a_report(tmp_path):
    with serve("--event-log=logs", "--report=reports", folder=tmp_path) as server:
        client = server.session()
        assert one(client, "SELECT count(DISTINCT id % 7) FROM range(1000)") == 7
        with pytest.raises(errors.ArithmeticException):
            one(client, "SELECT 1 / id FROM range(1)")
        logs = sorted((tmp_path / "logs").iterdir())
        assert len(logs) == 2
    assert "DIVIDE_BY_ZERO" in logs[1].read_text()
    assert sorted(page.stem for page in (tmp_path / "reports").iterdir()) == [log.name for log in logs]
    diagnosis = subprocess.run(["skewproof", "doctor", "--json", logs[0]], capture_output=True)
    assert json.loads(diagnosis.stdout)["stages"]


def test_a_signal_stops_a_write_and_removes_what_it_staged(tmp_path):
    with serve(folder=tmp_path) as server:
        calls = Calls(server, f"INSERT OVERWRITE DIRECTORY 'out' USING parquet {ENDLESS}")
        calls.request.plan.command.sql_command.input.sql.query = calls.request.plan.root.sql.query
        stream = calls.execute()
        next(stream)
    assert server.process.returncode == 0
    assert list(tmp_path.iterdir()) == []


def refusal(*options):
    done = subprocess.run(["skewproof", "serve", *options], capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout) == (2, "")
    return done.stderr


# These are reserved for documentation, so no machine could listen on them if the guard failed.
@pytest.mark.parametrize("host", ["192.0.2.1", "2001:db8::1"])
def test_another_address_needs_a_token(host, monkeypatch):
    monkeypatch.delenv("SPARK_CONNECT_AUTHENTICATE_TOKEN", raising=False)
    assert "needs a token" in refusal("--port=0", f"--host={host}")


def test_it_listens_on_loopback_alone(server):
    tables = [Path("/proc/net", name).read_text().splitlines()[1:] for name in ("tcp", "tcp6")]
    sockets = [line.split() for table in tables for line in table]
    listening = [
        fields[1] for fields in sockets if fields[3] == "0A" and fields[1].endswith(f":{server.port:04X}")
    ]
    assert listening and all(address.partition(":")[0].endswith("0100007F") for address in listening)


def test_bad_options_are_refused(server, tmp_path):
    (tmp_path / "empty").write_text("\n")
    assert "token" in refusal("--port=0", f"--token-file={tmp_path / 'empty'}")
    assert "--port" in refusal(f"--port={server.port}")
    assert "--session-timeout" in refusal("--port=0", "--session-timeout=soon")
    assert "--event-log" in refusal("--port=0", f"--event-log={tmp_path / 'empty'}")
    assert "NAME=PATH" in refusal("--port=0", "--table=events")


def test_each_call_needs_the_token():
    with serve("--conf=spark.connect.authenticate.token=sesame") as server:
        client = server.session("token=sesame")
        assert one(client, "SELECT 1") == 1
        assert client.conf.get("spark.connect.authenticate.token", None) is None
        with pytest.raises(SparkConnectGrpcException, match="needs its token"):
            one(server.session("token=sesamo"), "SELECT 1")
        channel = grpc.insecure_channel(f"127.0.0.1:{server.port}")
        service = proto.base_pb2.DESCRIPTOR.services_by_name["SparkConnectService"]
        for method in service.methods:
            with pytest.raises(grpc.RpcError) as raised:
                list(channel.unary_stream(f"/{service.full_name}/{method.name}")(b""))
            assert raised.value.code() == grpc.StatusCode.UNAUTHENTICATED


def test_tls(tmp_path):
    make = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=localhost"
    subprocess.run(make.split(), cwd=tmp_path, check=True, capture_output=True)
    (tmp_path / "token").write_text("sesame\n")
    with serve("--tls-cert=cert", "--tls-key=key", "--token-file=token", folder=tmp_path) as server:
        script = "from pyspark.sql import SparkSession as S; print(S.builder.getOrCreate().range(7).count())"
        environment = os.environ | {
            "SPARK_REMOTE": f"{server.address}/;use_ssl=true;token=sesame",
            "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH": str(tmp_path / "cert"),
        }
        assert subprocess.check_output([sys.executable, "-c", script], env=environment, timeout=60) == b"7\n"


@pytest.mark.parametrize("time", ["60min", "2d", "3600000", "-1"])
def test_a_timeout_is_read_as_spark_spells_it(time):
    with serve(f"--conf=spark.connect.session.manager.defaultSessionTimeout={time}") as server:
        assert server.session().range(3).count() == 3


def test_an_interrupt_during_the_commit_does_not_fail_the_write(client, tmp_path):
    out = tmp_path / "out"

    def append(start, end):
        rows = client.range(start, end).selectExpr("id", "id AS p")
        rows.write.mode("append").partitionBy("p").parquet(str(out))

    append(0, 1)
    with ThreadPoolExecutor() as threads:
        write = threads.submit(append, 1, 3000)
        while not write.done() and len(list(out.glob("p=*"))) == 1:
            time.sleep(0.001)
        client.interruptAll()
        write.result()
    assert client.read.parquet(str(out)).count() == 3000


def test_the_printed_address_takes_a_token():
    environment = os.environ | {"SPARK_CONNECT_AUTHENTICATE_TOKEN": "sesame"}
    job = "from pyspark.sql import SparkSession as S; print(S.builder.getOrCreate().range(7).count())"
    command = ["skewproof", "serve", "--port=0"]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            environment["SPARK_REMOTE"] = process.stdout.readline().split()[-1]
            printed = subprocess.check_output([sys.executable, "-c", job], env=environment, timeout=60)
        finally:
            process.terminate()
    assert printed == b"7\n"


def test_text_that_is_not_utf8_leaves_replies_readable(client, capsys):
    latin = client.sql("SELECT string(X'E9') AS k")
    latin.explain(True)
    assert "\ufffd" in capsys.readouterr().out
    with pytest.raises(errors.PySparkException, match="not UTF-8"):
        latin.groupBy().pivot("k").count().printSchema()
