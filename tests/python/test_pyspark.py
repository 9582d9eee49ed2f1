"""skewproof.spark, against Spark's own join and counts."""

import collections
import datetime
import decimal
import random

import pyarrow
import pytest
from pyspark.sql import functions as F
from spark_application import application

import skewproof

HOWS = ["inner", "left", "right", "full", "semi", "anti"]
HOT = "it's {hot} \\ ${env:HOME}\n"


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    settings = {
        "spark.eventLog.enabled": "true",
        "spark.eventLog.dir": str(tmp_path_factory.mktemp("event logs")),
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
        "spark.sql.adaptive.coalescePartitions.enabled": "false",
        "spark.sql.autoBroadcastJoinThreshold": "-1",
        "spark.sql.shuffle.partitions": "4",
    }
    with application("local[2]", settings) as session:
        yield session


def assert_same(left, right, on, how, **options):
    """Returns the salted join."""
    salted = skewproof.spark.join(left, right, on, how, **options)
    plain = left.join(right, on, how)
    assert salted.schema == plain.schema
    assert collections.Counter(map(str, salted.collect())) == collections.Counter(map(str, plain.collect()))
    return salted


def is_salted(frame):
    return "salt" in frame._jdf.queryExecution().analyzed().toString()


def sides(spark, seed=1):
    """Both have NULL, repeated and unmatched keys, and identical rows."""
    draw = random.Random(seed)

    def side(rows, only_here, column):
        keys = [HOT, HOT, HOT, None, "a", "", only_here]
        data = {
            column: [draw.randrange(20) for _ in range(rows)],
            "k": [draw.choice(keys) for _ in range(rows)],
            "n": [draw.choice([1, 1, 2, None]) for _ in range(rows)],
        }
        return spark.createDataFrame(pyarrow.table(data))

    return side(120, "left", "x"), side(30, "right", "y")


@pytest.mark.parametrize("how", HOWS)
def test_each_join_type_gives_sparks_rows(spark, how):
    salted = assert_same(*sides(spark), "k", how, hot_keys=[HOT, None, "left", "right", "absent"], salts=5)
    assert is_salted(salted)


@pytest.mark.long
@pytest.mark.parametrize("how", [*HOWS, "cross", "outer", "left_outer", "RightOuter", "left_anti"])
@pytest.mark.parametrize("hot_side", ["left", "right"])
def test_several_columns_hot_on_either_side(spark, how, hot_side):
    hot_keys = [(1, HOT), (None, HOT), (2, "left"), (2, "right"), (1, None)]
    assert_same(*sides(spark, 2), ["n", "K"], how, hot_keys=hot_keys, hot_side=hot_side, salts=3)


@pytest.mark.parametrize(
    "how", [pytest.param(how, marks=[pytest.mark.long] * (how != "left")) for how in HOWS]
)
def test_keys_that_a_sample_finds_on_both_sides(spark, how):
    left = spark.range(20000).selectExpr(
        "id AS x", "INT(CASE id % 5 WHEN 0 THEN id WHEN 1 THEN NULL ELSE 7 END) AS k"
    )
    right = spark.range(20000).selectExpr("id AS y", "IF(id % 4 = 0, id % 9000, -1) AS k")
    right = right.union(spark.sql("VALUES (1L, 7L), (2L, 7L), (3L, NULL)"))
    assert is_salted(assert_same(left, right, ["k"], how, sample=0.5))


@pytest.mark.long
@pytest.mark.parametrize(
    ("left_key", "right_key", "hot"),
    [
        ("INT(id % 3)", "STRING(id)", 1),
        ("DOUBLE(IF(id % 2 = 0, 'NaN', '-0.0'))", "DOUBLE(IF(id = 0, 'NaN', STRING(id - 1)))", float("nan")),
        ("CAST(id % 3 AS DECIMAL(9, 2))", "id", decimal.Decimal(1)),
        ("DATE '2026-07-17' + INT(id % 3)", "DATE '2026-07-17' + INT(id)", datetime.date(2026, 7, 17)),
        (
            "timestamp_seconds(id % 3)",
            "timestamp_seconds(id)",
            datetime.datetime.fromtimestamp(0, datetime.UTC),
        ),
        ("unhex(hex(id % 3))", "unhex(hex(id))", b"\1"),
        ("IF(id % 2 = 0, 'A', 'a') COLLATE UTF8_LCASE", "char(64 + id) COLLATE UTF8_LCASE", "a"),
    ],
)
def test_types_of_keys(spark, left_key, right_key, hot):
    left = spark.range(40).selectExpr("id AS x", f"{left_key} AS k")
    right = spark.range(5).selectExpr("id AS y", f"{right_key} AS k")
    assert is_salted(assert_same(left, right, "k", "full", hot_keys=[hot]))
    assert_same(left, right, "k", "left")


@pytest.mark.long
def test_any_names_and_types_of_other_columns(spark):
    left = spark.range(40).selectExpr(
        "id % 3", "id", "-id", "map(id, 1)", "parse_json(STRING(id))", "make_dt_interval(id)", "struct(id)"
    )
    left = left.toDF("the `key`.${x}", "twice", "Twice", "{map}", "variant", "__salt", "salt")
    right = spark.range(5).selectExpr("id", "id").toDF("the `key`.${x}", "twice")
    assert is_salted(assert_same(left, right, "the `key`.${x}", "full", hot_keys=[1]))
    assert assert_same(left, right, "the `key`.${x}", "left").count() == 40


@pytest.mark.long
def test_a_key_with_no_literals_gets_sparks_own_join(spark, caplog):
    frame = spark.range(9).selectExpr("struct(id % 3) AS k", "id")
    assert not is_salted(assert_same(frame, frame, "k", "full", hot_keys=[({"col1": 1},)]))
    assert "Spark's own join" in caplog.text


@pytest.mark.long
def test_an_input_that_changes_is_read_once(spark):
    coin = F.udf(lambda: random.randrange(40), "long").asNondeterministic()
    right = spark.range(40).select(F.col("id").alias("y"), coin().alias("k"))
    left = spark.range(20).selectExpr("id AS k")
    joined = skewproof.spark.join(left, right, "k", "full", hot_keys=range(40), salts=2)
    assert sorted(row.y for row in joined.collect() if row.y is not None) == list(range(40))


@pytest.mark.parametrize("how", ["left", "full"])
def test_the_inputs_keep_their_columns_and_their_cache(spark, how):
    left, right = sides(spark)
    joined = skewproof.spark.join(left.cache(), right, "k", how, hot_keys=[HOT])
    assert joined.drop(right["n"]).select(left["x"], "n", right["y"]).columns == ["x", "n", "y"]
    assert left.storageLevel.useMemory
    assert spark.catalog.listTables() == []
    left.unpersist()


def test_bad_arguments(spark):
    left, right = sides(spark)
    with pytest.raises(TypeError, match="names of columns"):
        skewproof.spark.join(left, right, left.k == right.k)
    with pytest.raises(ValueError, match="each of the 2 `on` columns"):
        skewproof.spark.join(left, right, ["k", "n"], hot_keys=["a"])


def test_profile_counts_as_spark_does(spark):
    frame, _ = sides(spark)
    profile = skewproof.spark.profile(frame, ["k", F.col("n") + 1], where="x > 2", top=100)
    counts = collections.Counter((k, n and n + 1) for x, k, n in frame.collect() if x > 2)
    assert {tuple(key["value"]): key["rows"] for key in profile.top} == counts
    assert (profile.rows, profile.distinct_keys) == (counts.total(), len(counts))
    assert profile.key == "k, (n + 1)"


@pytest.mark.long
def test_a_skewed_full_outer_join_has_no_straggler(spark):
    rows = 200_000
    events = spark.range(0, rows, 1, 2).selectExpr("id", "IF(id % 5 < 2, 'UNKNOWN', STRING(id % 9000)) AS k")
    products = spark.range(0, 10000, 1, 2).selectExpr("IF(id = 0, 'UNKNOWN', STRING(id)) AS k", "id AS p")

    def run(joined):
        """A digest of its rows, and the most that one task of the join read."""
        digest = joined.selectExpr("count(*)", "sum(hash(*))").collect()
        stage = max(
            (s for s in skewproof.spark.doctor(spark).stages if s["join_type"]), key=lambda s: s["id"]
        )
        return digest, stage["rows"][-1]

    spark.conf.set("spark.sql.shuffle.partitions", "50")
    try:
        plain, plain_most = run(events.join(products, "k", "full"))
        salted, salted_most = run(skewproof.spark.join(events, products, "k", "full"))
    finally:
        spark.conf.set("spark.sql.shuffle.partitions", "4")
    print(f"The largest task read {plain_most} rows, and salted {salted_most}.")
    assert salted == plain
    assert plain_most > 0.4 * rows
    assert salted_most < 0.08 * rows
