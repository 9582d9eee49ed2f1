"""Small jobs for real Spark, each healthy or ill in one known way.

Each is an application with a log of its own. All share one JVM, so only the first runs cold.
`python spark_jobs.py FOLDER [NAME...]` keeps their logs in FOLDER/logs.
"""

import contextlib
import gzip
import os
import sys
import threading
import time
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import functions as F
from spark_application import application

ADAPTIVE = "spark.sql.adaptive."
PARTITIONS = "spark.sql.shuffle.partitions"
AQE_OFF = {ADAPTIVE + "enabled": "false"}
LOW_LIMITS = {
    ADAPTIVE + "skewJoin.skewedPartitionThresholdInBytes": "2m",
    ADAPTIVE + "advisoryPartitionSizeInBytes": "2m",
}
NO_COALESCING = {ADAPTIVE + "coalescePartitions.enabled": "false"}
LITTLE_MEMORY = {"spark.testing.memory": 48 << 20, "spark.testing.reservedMemory": 0}
ROWS = 1_500_000
LEFT_JOIN = "SELECT * FROM events e LEFT JOIN products p ON e.product_id = p.id"
JOBS = {}


def job(settings=None, master="local[2]"):
    def register(run):
        JOBS[run.__name__] = (run, settings or {}, master)
        return run

    return register


def consume(frame):
    frame.write.format("noop").mode("overwrite").save()


def query(name, text, settings=None):
    JOBS[name] = (lambda spark, _: consume(spark.sql(text)), settings or {}, "local[2]")


def write_tables(folder):
    """Of the events, 80% have no product_id, and 80% the shop 'UNKNOWN'. user_id is even."""
    database = duckdb.connect(config={"autoinstall_known_extensions": False})
    (folder / "events").mkdir()
    for part in range(8):
        events = database.sql(f"""
            SELECT i AS event_id, if(i % 10 < 8, NULL, i % 49999) AS product_id, i % 49999 AS user_id,
                   CASE WHEN i % 10 < 8 THEN 'UNKNOWN' WHEN i % 10 = 8 THEN 'outlet'
                        ELSE 's' || i % 9973 END AS shop,
                   if(i % 10 < 8, 'web site', 'app') AS channel, md5(i::TEXT) AS note
            FROM range({part * ROWS // 8}, {(part + 1) * ROWS // 8}) t(i)""")
        events.write_parquet(str(folder / "events" / f"{part}.parquet"))
    products = pa.table({"id": range(50_000), "name": [f"s{i}" for i in range(50_000)]})
    (folder / "products").mkdir()
    pq.write_table(products, folder / "products" / "0.parquet")


query("healthy_join", "SELECT * FROM events e JOIN products p ON e.user_id = p.id")
query("healthy_without_aqe", "SELECT * FROM events e JOIN products p ON e.user_id = p.id", AQE_OFF)
query("healthy_aggregate", "SELECT channel, count(*) FROM events GROUP BY 1", AQE_OFF | {PARTITIONS: 200})
query("healthy_sort", "SELECT * FROM events ORDER BY note")
query(
    "healthy_day_before",
    LEFT_JOIN.replace("events", "(SELECT event_id, user_id AS product_id, note FROM events)"),
    AQE_OFF,
)
query("fixed_by_aqe", LEFT_JOIN, LOW_LIMITS)
JOBS["fixed_on_eight_slots"] = (*JOBS["fixed_by_aqe"][:2], "local[8]")
query("aqe_off", LEFT_JOIN, AQE_OFF)
query("skew_join_off", LEFT_JOIN, LOW_LIMITS | {ADAPTIVE + "skewJoin.enabled": "false"})
query("below_threshold", LEFT_JOIN)
query("one_piece", LEFT_JOIN, {ADAPTIVE + "skewJoin.skewedPartitionThresholdInBytes": "2m"})
query("below_factor", LEFT_JOIN, LOW_LIMITS | {ADAPTIVE + "skewJoin.skewedPartitionFactor": "1000"})
query("full_join", LEFT_JOIN.replace("LEFT", "FULL"), LOW_LIMITS)
query("hot_right_side", "SELECT * FROM products p LEFT JOIN events e ON e.shop = p.name", LOW_LIMITS)
query(
    "extra_shuffle",
    "SELECT shop, max(note), max(name) FROM events e LEFT JOIN products p ON e.shop = p.name GROUP BY shop",
    LOW_LIMITS,
)
query(
    "plan_shape",
    """SELECT * FROM events e
       LEFT JOIN (SELECT id, count(*) FROM products GROUP BY id) p ON e.product_id = p.id""",
    LOW_LIMITS,
)
query("map_granularity", LEFT_JOIN.replace("events", "(SELECT /*+ COALESCE(1) */ * FROM events)"), LOW_LIMITS)
query(
    "window",
    """SELECT *, row_number() OVER (PARTITION BY upper(shop) ORDER BY note) FROM events
       WHERE channel IN ('web site', 'app') AND event_id >= 10""",
    NO_COALESCING,
)
query("window_without_key", "SELECT *, row_number() OVER (ORDER BY note) FROM events")
query(
    "output_explosion",
    """WITH t AS (SELECT id, if(id < 12000, 7, id) AS k FROM range(0, 400000, 1, 4))
       SELECT sum(hash(a.id, b.id)) FROM t a JOIN (SELECT id + 1 AS id, k FROM t) b ON a.k = b.k""",
    NO_COALESCING,
)
query(
    "cost_skew",
    """SELECT max(sha2(repeat(string(id), if(id BETWEEN 50000 AND 59999, 20000, 1)), 512))
       FROM range(0, 160000, 1, 16)""",
)
query(
    "undersized",
    "SELECT *, row_number() OVER (PARTITION BY user_id ORDER BY note) FROM events",
    AQE_OFF | LITTLE_MEMORY | {PARTITIONS: 4},
)
query(
    "wide_values",
    """SELECT max(sha2(repeat(v, 10), 512)) FROM (
           SELECT /*+ REPARTITION(8, k) */ id % 640 AS k,
                  repeat(md5(string(id)), if(id % 640 = 5, 20000, 1)) v
           FROM range(0, 64000, 1, 4))""",
)
NARROW_JOIN = (
    "SELECT count(*) FROM (SELECT {} AS k FROM range(0, 9000000, 1, 4)) JOIN range(100) d ON k = d.id"
)
query("packed_hot_key", NARROW_JOIN.format("if(id % 10 < 9, 7, id % 100)"))
query("packed_even_keys", NARROW_JOIN.format("id % 100"))
query("tiny_tasks", "SELECT sum(id) FROM range(0, 10000, 1, 1500)")


@job(LOW_LIMITS)
def cached_plan(spark, _):
    consume(spark.table("events").hint("rebalance", "shop").sortWithinPartitions("note").cache())


@job()
def streaming(spark, folder):
    events = spark.readStream.schema(spark.table("events").schema).parquet(str(folder / "events"))
    notes = events.groupBy("shop").agg(F.size(F.collect_set("note")))
    writer = notes.writeStream.format("noop").outputMode("update").trigger(availableNow=True)
    writer.start().awaitTermination()


@job()
def uneven_scan(spark, folder):
    lines = folder / "lines"
    lines.mkdir(exist_ok=True)
    for part in range(8):
        text = "".join(f"{i},{i * 7919 % 100003}\n" for i in range(2_000_000 if part == 0 else 20_000))
        (lines / f"{part}.csv.gz").write_bytes(gzip.compress(text.encode(), 1))
    consume(spark.read.csv(str(lines), "a BIGINT, b BIGINT"))


@job()
def one_gzip_file(spark, folder):
    text = "".join(f"{i},{i * 7919 % 100003}\n" for i in range(4_000_000))
    (folder / "one.csv.gz").write_bytes(gzip.compress(text.encode(), 1))
    consume(spark.read.csv(str(folder / "one.csv.gz"), "a BIGINT, b BIGINT"))


@job()
def stateless_stream(spark, folder):
    events = spark.readStream.schema(spark.table("events").schema).parquet(str(folder / "events"))
    joined = events.join(spark.table("products"), F.expr("product_id = id"), "left")
    joined.writeStream.format("noop").trigger(availableNow=True).start().awaitTermination()


@job(LITTLE_MEMORY)
def out_of_memory(spark, _):
    join = "SELECT /*+ SHUFFLE_HASH(e) */ * FROM products p FULL JOIN events e ON e.shop = p.name"
    with contextlib.suppress(Exception):
        consume(spark.sql(join))


@job(AQE_OFF)
def killed_explosion(spark, _):
    join = """WITH t AS (SELECT id, if(id % 4 = 0, 7, id) AS k FROM range(0, 400000, 1, 4))
              SELECT * FROM t JOIN (SELECT id + 1 AS id, k FROM t) USING (k)"""
    threading.Timer(10, spark.sparkContext.cancelAllJobs).start()
    with contextlib.suppress(Exception):
        consume(spark.sql(join))


@job()
def healthy_python(spark, _):
    consume(spark.range(0, 80_000, 1, 8).select(F.udf(lambda n: n + 1, "long")("id")))


def wait_for_executors(spark):
    while spark._jsc.sc().getExecutorMemoryStatus().size() < 3:
        time.sleep(0.1)


@job({"spark.executor.memory": "512m"}, master="local-cluster[2,2,512]")
def skew_on_a_cluster(spark, _):
    wait_for_executors(spark)
    consume(spark.sql(LEFT_JOIN))


@job({"spark.executor.memory": "512m"}, master="local-cluster[2,1,512]")
def slow_executor(spark, _):
    def work(rows):
        time.sleep(1.5 if os.path.basename(os.getcwd()) == "1" else 0.1)
        return rows

    wait_for_executors(spark)
    spark.sparkContext.parallelize(range(40), 40).mapPartitions(work).count()


# Spark reads this limit once in a JVM, so the job has to pass the default of 2,000.
query("hidden_by_averaging", LEFT_JOIN, LOW_LIMITS | {PARTITIONS: 2001})


def run_job(name, folder, more_settings=None):
    """Runs a job on the tables in `folder`, and returns its log."""
    run, settings, master = JOBS[name]
    logs = folder / "logs" / (name + ("_again" if more_settings else ""))
    logs.mkdir(parents=True)
    common = {
        "spark.app.name": name,
        "spark.eventLog.enabled": "true",
        "spark.eventLog.dir": str(logs),
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
        "spark.sql.autoBroadcastJoinThreshold": -1,
        PARTITIONS: 20,
        "spark.sql.files.maxPartitionBytes": "8m",
    }
    with application(master, common | settings | (more_settings or {})) as spark:
        for table in ("events", "products"):
            spark.read.parquet(str(folder / table)).createTempView(table)
        run(spark, folder)
    return next(logs.iterdir())


if __name__ == "__main__":
    root = Path(sys.argv[1]).resolve()
    if not (root / "events").exists():
        write_tables(root)
    for job_name in sys.argv[2:] or JOBS:
        print(run_job(job_name, root), flush=True)
