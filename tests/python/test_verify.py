import functools
import json

import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet as pq
import pytest

EVENTS = """SELECT id AS event_id, CAST(id % 700 AS DECIMAL(12, 2)) AS amount,
    IF(id % 2 = 0, 'US', 'DE') AS country,
    CASE WHEN id % 100 < 30 THEN 'UNKNOWN' WHEN id % 100 < 33 THEN NULL ELSE 'P' || id % 500 END AS product_id
    FROM range(4000)"""
PRODUCTS = """SELECT IF(id = 0, 'UNKNOWN', 'P' || id) AS product_id, 'c' || id % 7 AS category
    FROM range(400)"""
COLUMNS = "SELECT e.event_id, e.product_id, e.amount, e.country, p.category"
JOB = f"{COLUMNS} FROM events e LEFT JOIN products p ON e.product_id = p.product_id"


def counts(result):
    return result["only_in_baseline"], result["only_in_candidate"]


@pytest.fixture
def queries(verify, tmp_path):
    """Compares two scripts."""

    def run(baseline, candidate, *options, **keywords):
        (tmp_path / "a.sql").write_text(baseline)
        (tmp_path / "b.sql").write_text(candidate)
        return verify("a.sql", "b.sql", *options, **keywords)

    return run


@pytest.fixture
def values(queries):
    """Compares two VALUES lists."""

    def run(names, baseline, candidate, *options, **keywords):
        scripts = [f"SELECT * FROM VALUES {rows} AS t({names})" for rows in (baseline, candidate)]
        return queries(*scripts, *options, **keywords)

    return run


@pytest.fixture
def tables(sql):
    sql("-e", EVENTS, "--output=events")
    sql("-e", PRODUCTS, "--output=products")
    return ["--table=events=events", "--table=products=products"]


# The classic bad fixes.


def test_random_salts_on_both_sides_lose_matches(queries, tables):
    salted = f"""{COLUMNS} FROM (SELECT *, int(rand() * 8) AS salt FROM events) e
        LEFT JOIN (SELECT *, int(rand() * 8) AS salt FROM products) p
        ON e.product_id = p.product_id AND e.salt = p.salt"""
    result = queries(JOB, salted, *tables, "--key=event_id", "--join-key=product_id")
    assert result["rows"] == {"baseline": 4000, "candidate": 4000}
    lost = result["only_in_baseline"]
    assert lost == result["only_in_candidate"] > 2000
    assert result["key"]["changed_columns"] == [{"column": "category", "rows": lost}]
    assert result["join_key"]["unmatched_columns"] == ["category"]
    assert result["join_key"]["unmatched_rows"] == {"baseline": 656, "candidate": 656 + lost}


def test_a_filtered_out_sentinel_is_named(queries, tables):
    filtered = f"{JOB} WHERE NOT e.product_id <=> 'UNKNOWN'"
    result = queries(JOB, filtered, *tables, "--join-key=product_id")
    assert counts(result) == (1200, 0)
    assert "All 1,200 missing rows have product_id = 'UNKNOWN'." in result["verdict"]
    report = result["join_key"]
    gone = {"rows": {"baseline": 1200, "candidate": 0}, "only_in_baseline": 1200, "only_in_candidate": 0}
    assert report["hot"] == {"keys": 1, **gone}
    assert report["sentinels"] == report["differing_keys"] == [{"key": "UNKNOWN", **gone}]
    assert report["null"]["rows"] == {"baseline": 120, "candidate": 120}
    assert report["cold"]["rows"] == {"baseline": 2680, "candidate": 2680}
    assert report["repeated"]["only_in_baseline"] == 1200


def test_a_repeated_preserved_side_adds_unmatched_rows(queries, tables):
    repeated = f"""{COLUMNS} FROM (SELECT *, explode(sequence(0, 3)) AS salt FROM events) e
        LEFT JOIN (SELECT *, pmod(hash(category), 4) AS salt FROM products) p
        ON e.product_id = p.product_id AND e.salt = p.salt"""
    result = queries(
        JOB, repeated, *tables, "--key=event_id", "--join-key=product_id", "--unmatched=category"
    )
    assert counts(result) == (0, 12000)
    assert result["key"]["baseline"]["unique_keys"] == result["key"]["candidate"]["repeated_keys"] == 4000
    assert result["key"]["added_rows"] == 12000
    assert result["join_key"]["unmatched_rows"] == {"baseline": 656, "candidate": 12656}


def test_a_sound_salt_passes(queries, tables):
    salted = f"""{COLUMNS} FROM (SELECT *, pmod(hash(event_id), 4) AS salt FROM events) e
        LEFT JOIN (SELECT *, explode(sequence(0, 3)) AS salt FROM products) p
        ON e.product_id = p.product_id AND e.salt = p.salt"""
    text = queries(JOB, salted, *tables, "--key=event_id", "--join-key=product_id", status=0)
    assert text.startswith("PASS: both sides have the same 4,000 rows.")


# Equality.


@pytest.mark.parametrize(
    ("baseline", "candidate", "equal"),
    [
        ("double('NaN')", "double('inf') - double('inf')", True),
        ("array(-0.0D)", "array(0.0D)", True),
        ("map('a', 1, 'b', 2)", "map('b', 2, 'a', 1)", True),
        ("map('a', 1, 'b', 2)", "map('a', 2, 'b', 1)", False),
        ("array(map(1, map(2, 3, 4, 5)))", "array(map(1, map(4, 5, 2, 3)))", True),
        ("named_struct('a', 1, 'b', 2)", "named_struct('B', 2, 'a', 1)", True),
        ("named_struct('a', 1, 'b', 2)", "named_struct('b', 1, 'a', 2)", False),
        ("named_struct('a', map(1, 2), 'a', 3)", "named_struct('a', map(1, 2), 'a', 4)", False),
        ("array(1, 2)", "array(2, 1)", False),
        ("CAST(array() AS ARRAY<INT>)", "CAST(NULL AS ARRAY<INT>)", False),
        ("CAST(array() AS ARRAY<INT>)", "array(CAST(NULL AS INT))", False),
        ("0", "CAST(NULL AS INT)", False),
        ("X'00'", "X''", False),
        ("make_interval(0, 1)", "make_interval(0, 0, 0, 30)", False),
        ("NULL", "NULL", True),
    ],
)
def test_what_counts_as_equal(queries, baseline, candidate, equal):
    result = queries(f"SELECT {baseline} AS v", f"SELECT {candidate} AS v")
    assert (result["equal"], counts(result)) == (equal, (0, 0) if equal else (1, 1))


def test_wholly_different_sides_are_counted_in_little_memory(sql, verify):
    sql("-e", "SELECT id, 'a' || id AS s FROM range(700000)", "--output=a")
    sql("-e", "SELECT id, 'b' || id AS s FROM range(600000)", "--output=b")
    result = verify("a", "b", "--memory=32m", "--samples=3")
    assert counts(result) == (700_000, 600_000)
    assert [len(side) for side in result["samples"].values()] == [3, 3]


def test_many_copies_of_one_row(queries):
    result = queries("SELECT 1 AS v FROM range(65536)", "SELECT 1 AS v FROM range(131072)")
    assert result["samples"] == {"baseline": [], "candidate": [{"row": {"v": 1}, "copies": 65536}]}


def test_ignoring_columns_fields_and_array_order(queries):
    baseline = "SELECT 1 AS id, 5 AS `a,b`, 6 AS old, array(named_struct('n', array(1, 2), 'at', 1)) AS s"
    candidate = "SELECT 1 AS id, '' AS `a,b`, array(named_struct('n', array(2, 1), 'at', 2)) AS s"
    ignore = ["--ignore=a,b", "--ignore=OLD, s.at"]
    assert counts(queries(baseline, candidate, *ignore)) == (1, 1)
    assert queries(baseline, candidate, *ignore, "--ignore-array-order")["equal"]
    assert not queries("SELECT array(1, 1, 2)  v", "SELECT array(1, 2, 2) v", "--ignore-array-order")["equal"]


# Schemas.


def test_schema_differences_are_named(queries):
    baseline = "SELECT 1 AS id, 2 AS gone, named_struct('x', 1, 'y', 2) AS s, 1.5 AS price"
    candidate = "SELECT 1.50 AS price, named_struct('x', 1) AS s, 1 AS ID, 'x' AS salt"
    result = queries(baseline, candidate)
    assert (result["equal"], counts(result)) == (False, (0, 0))
    assert [tuple(difference.values()) for difference in result["schema_differences"]] == [
        ("gone", "int", None, None),
        ("s.y", "int", None, None),
        ("price", "decimal(2,1)", "decimal(3,2)", "decimal(3,2)"),
        ("salt", None, "string", None),
    ]
    assert "`salt` (string) is only in the candidate" in queries(baseline, candidate, status=1)
    assert queries(baseline, candidate, "--ignore=gone,s.y,salt", "--ignore-types")["equal"]


def test_other_types_never_round_a_difference_away(queries):
    whole = "SELECT CAST(10 AS DECIMAL(38, 0)) AS v"
    assert queries(whole, "SELECT CAST(10 AS DECIMAL(38, 20)) AS v", "--ignore-types")["equal"]
    assert counts(queries(whole, "SELECT CAST(10.001 AS DECIMAL(38, 20)) AS v")) == (1, 1)
    assert counts(queries("SELECT 1 AS v", "SELECT '01' AS v")) == (1, 1)
    assert counts(queries("SELECT map(1, array(2)) v", "SELECT map(1L, array(2.0)) v")) == (0, 0)
    assert counts(queries("SELECT NULL AS v", "SELECT array(named_struct('a b', 1)) AS v")) == (1, 1)


@pytest.mark.parametrize("form", ["{}", "array(named_struct('id', {}))"])
def test_a_long_id_is_not_the_double_nearest_to_it(values, form):
    def rows(suffix):
        return ", ".join(f"({form.format(f'{n}{suffix}')})" for n in (7, 2**60, 2**60 + 1))

    assert counts(values("v", rows("L"), rows("D"), "--ignore-types")) == (1, 1)
    assert counts(values("v", rows("D"), rows("L"), "--ignore-types", "--tolerance=0.5")) == (1, 1)
    small = f"({form.format('7L')})", f"({form.format('7.1D')})"
    assert values("v", *small, "--ignore-types", "--tolerance=0.5")["equal"]


def test_sides_without_a_common_column(queries):
    result = queries("SELECT id AS a FROM range(3)", "SELECT id AS b FROM range(2)", "--key=a")
    assert counts(result) == (3, 2)
    assert result["key"] is None


def test_repeated_and_odd_names(queries):
    select = (
        "SELECT 1 AS a, {} AS a, 3 AS `x.y```, 4 AS high, named_struct('$' || '{{v}}', map(1, 2)) AS `<s>`"
    )
    assert queries(select.format(2), select.format(2))["equal"]
    result = queries(select.format(2), select.format(5), "--key=x.y`")
    row = {"a": 1, "a#2": 5, "x.y`": 3, "high": 4, "<s>": {"${v}": {"1": 2}}}
    assert result["samples"]["candidate"] == [{"row": row, "copies": 1}]


@pytest.mark.parametrize("second", ["a", "A"])
def test_a_file_with_a_name_twice_is_refused(verify, tmp_path, second):
    for name, value in [("a.parquet", 2), ("b.parquet", 3)]:
        pq.write_table(pa.table([[1], [value]], names=["a", second]), tmp_path / name)
    assert "COLUMN_ALREADY_EXISTS" in verify("a.parquet", "b.parquet", status=2)


def test_empty_sides(verify, sql, tmp_path):
    sql("-e", "SELECT id FROM range(0)", "--output=none")
    sql("-e", "SELECT id FROM range(3)", "--output=some")
    (tmp_path / "bare").mkdir()
    (tmp_path / "bare/_SUCCESS").touch()
    (tmp_path / "header.csv").write_text("id\n")
    options = ["--key=id", "--sum=id", "--by=id", "--join-key=id"]
    for empty in ["none", "bare", "header.csv"]:
        assert verify(empty, empty, *options)["both_empty"]
        assert "BOTH SIDES ARE EMPTY" in verify("none", empty, status=0)
        assert verify("none", empty, "--require-rows", status=1).startswith("FAIL")
        result = verify("some", empty, *options)
        assert counts(result) == (3, 0)
        assert "The candidate is empty." in result["verdict"]


@pytest.mark.parametrize(
    "files",
    [
        ["_temporary/0/part-0.csv"],
        ["_temporary/0/part-1.csv", "part-0.csv"],
        ["day=1/_temporary/0/part-0.csv"],
        [".spark-staging-7/part-0.csv"],
        ["part-0.csv._COPYING_"],
    ],
)
def test_a_half_written_folder_is_no_side(verify, tmp_path, files):
    for name in files:
        (tmp_path / "out" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "out" / name).write_text("id\n1\n")
    assert "UNFINISHED_OUTPUT" in verify("out", "out", status=2)
    (tmp_path / "out/_SUCCESS").touch()
    assert verify("out", "out")["equal"]


# Floats.


def test_a_tolerance_has_no_buckets(values):
    sides = ("k, v", "(1, 0.0999999D), (2, 5D)", "(1, 0.1000001D), (2, 5D)")
    result = values(*sides)
    assert counts(result) == (1, 1)
    assert result["floats"]["only_difference"]
    assert result["floats"]["largest"] == pytest.approx(2e-7)
    assert "--tolerance" in values(*sides, status=1)
    assert "The only difference is in floating-point values" in values(*sides, "--tolerance=0.1", status=0)
    assert values(*sides, "--relative-tolerance=3e-6")["equal"]
    assert counts(values(*sides, "--tolerance=1e-7", "--relative-tolerance=1e-6")) == (1, 1)


@pytest.mark.parametrize(
    ("baseline", "candidate", "expected"),
    [
        ("(1D), (1.1D)", "(1.1D), (1.2D)", (0, 0)),
        ("(1D), (2D), (3D)", "(2D), (3D)", (1, 0)),
        ("(1D), (1D)", "(1.01D)", (1, 0)),
        ("(1D), (1D)", "(1.01D), (9D)", (1, 1)),
        ("(double('NaN'))", "(0D)", (1, 1)),
        ("(double('inf'))", "(1E308D)", (1, 1)),
        ("(double(NULL))", "(0D)", (1, 1)),
        ("(1.00)", "(1.01)", (1, 1)),
        ("(array(1F, NULL))", "(array(1.1F, NULL))", (0, 0)),
        ("(array(1D, 2D))", "(array(1D, 3D))", (1, 1)),
        ("(map('a', array(1D), 'b', NULL))", "(map('b', NULL, 'a', array(1.1D)))", (0, 0)),
        ("(named_struct('x', 1D, 'n', 1))", "(named_struct('x', 1.1D, 'n', 2))", (1, 1)),
    ],
)
def test_a_tolerance_excuses_only_rows_with_a_partner(values, baseline, candidate, expected):
    assert counts(values("v", baseline, candidate, "--tolerance=0.15")) == expected


def test_a_key_is_exact_under_a_tolerance(values):
    sides = ("k, v", "(1D, 1D), (2D, 2D)", "(1.01D, 1D), (2D, 2.01D)", "--tolerance=0.1")
    assert values(*sides)["equal"]
    assert counts(values(*sides, "--key=k")) == (1, 1)


# Keys and totals.


def test_a_key_shows_what_changed(values):
    baseline = "(1, 'a', 1), (2, 'b', 2), (2, 'c', 3), (3, 'd', 4), (NULL, 'e', 5)"
    candidate = "(1, 'a', 9), (2, 'c', 3), (2, 'b', 2), (4, 'd', 4), (NULL, NULL, 5)"
    key = values("k, s, n", baseline, candidate, "--key=K")["key"]
    census = {"unique_keys": 3, "repeated_keys": 1, "repeated_rows": 2, "null_key_rows": 1}
    assert key["baseline"] == key["candidate"] == {**census, "most_repeated": [{"key": 2, "rows": 2}]}
    assert (key["removed_rows"], key["added_rows"], key["changed_rows"]) == (1, 1, 2)
    assert key["samples"] == [
        {"key": None, "changes": [{"column": "s", "baseline": "e", "candidate": None}]},
        {"key": 1, "changes": [{"column": "n", "baseline": 1, "candidate": 9}]},
    ]


def test_totals_by_dimension(values):
    baseline = "('US', 1.25, 1D), ('US', 2.00, 2D), ('DE', 4.00, 0.3D), (NULL, 8.00, 4D)"
    candidate = "('US', 1.25, 1D), ('DE', 4.00, 0.1D + 0.2D), (NULL, 8.00, 4D)"
    totals = values("c, amount, f", baseline, candidate, "--sum=amount,f", "--by=c")["totals"]
    assert totals["all"]["sums"]["amount"] == {"baseline": 15.25, "candidate": 13.25}
    assert [(group["by"]["c"], group["differs"]) for group in totals["groups"]] == [
        ("US", True),
        (None, False),
        ("DE", False),
    ]
    assert totals["groups"][0]["rows"] == {"baseline": 2, "candidate": 1}
    most = "(9223372036854775807), (9223372036854775807)"
    assert values("n", most, most, "--sum=n")["totals"]["all"]["sums"]["n"]["baseline"] == str(2**64 - 2)


def test_a_total_that_overflows_leaves_the_verdict(values):
    most = f"({'9' * 38}), ({'9' * 38})"
    result = values("n", most, most, "--sum=n")
    assert (result["passed"], result["totals"]) == (True, None)
    assert "more than 38 digits" in result["verdict"][-1]


# Scripts.


def test_scripts_do_not_see_each_others_views_and_settings(queries):
    script = "CREATE TEMP VIEW v AS SELECT {} AS n; SELECT n, current_timezone() AS zone FROM v"
    result = queries("SET TIME ZONE 'Asia/Tokyo';" + script.format(1), script.format(2))
    assert [side[0]["row"] for side in result["samples"].values()] == [
        {"n": 1, "zone": "Asia/Tokyo"},
        {"n": 2, "zone": "UTC"},
    ]


def test_a_script_may_not_write(queries, tmp_path):
    text = queries("SELECT 1", "INSERT OVERWRITE DIRECTORY 'out' USING parquet SELECT 1", status=2)
    assert "b.sql:1:1" in text
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--key=nme"], "Did you mean `name`?"),
        (["--ignore=nme"], "Did you mean `name`?"),
        (["--ignore=name"], "no column to compare"),
        (["--sum=name"], "column of numbers"),
        (["--tolerance=-1"], "tolerance"),
        (["--sla=45"], "with its unit"),
        (["--sla=45m"], "--candidate-log"),
        (["--max-cost-growth=1.2"], "percentage"),
        (["--max-cost-growth=20%"], "both event logs"),
        (["--report=a.sql"], "will not replace"),
    ],
)
def test_bad_options(queries, options, message):
    assert message in queries("SELECT 'a' AS name", "SELECT 'a' AS name", *options, status=2)


def test_a_missing_side_is_an_error(verify):
    assert "PATH_NOT_FOUND" in verify("nowhere", "nowhere", status=2)


# Speed and cost.


def write_log(path, task_millis, executors, ends=True):
    """One stage, whose tasks read a byte of the shuffle for each millisecond, and write 100."""
    start, end = 1_000_000, 1_000_000 + max(task_millis)
    stage = {
        "Stage ID": 0,
        "Stage Attempt ID": 0,
        "Number of Tasks": len(task_millis),
        "Submission Time": start,
    }
    events = [("LogStart", {"Spark Version": "3.5.1"}), ("ApplicationStart", {"Timestamp": start})]
    for number in range(executors):
        events.append(
            ("ExecutorAdded", {"Timestamp": start, "Executor ID": str(number), "Executor Info": {}})
        )
    events.append(("StageSubmitted", {"Stage Info": stage}))
    for index, millis in enumerate(task_millis):
        times = {"Launch Time": start, "Finish Time": start + millis}
        metrics = {
            "Executor Run Time": millis,
            "JVM GC Time": 2,
            "Disk Bytes Spilled": 5,
            "Shuffle Read Metrics": {"Remote Bytes Read": millis},
            "Shuffle Write Metrics": {"Shuffle Bytes Written": 100},
        }
        task = {"Stage ID": 0, "Stage Attempt ID": 0, "Task End Reason": {"Reason": "Success"}}
        info = {"Task ID": index, "Index": index, "Attempt": 0, "Executor ID": "0", **times}
        events.append(("TaskEnd", {**task, "Task Info": info, "Task Metrics": metrics}))
    events.append(("StageCompleted", {"Stage Info": {**stage, "Completion Time": end}}))
    events += [("ApplicationEnd", {"Timestamp": end})] * ends
    lines = [json.dumps({"Event": f"SparkListener{name}", **body}, separators=",:") for name, body in events]
    path.write_text("\n".join(lines) + "\n")


@pytest.fixture
def runs(queries, tmp_path):
    """Two hours on 2 executors, against half an hour on 10."""
    write_log(tmp_path / "slow", [60_000] * 94 + [120_000] * 5 + [7_200_000], executors=2)
    write_log(tmp_path / "fast", [1_800_000] * 110, executors=10)
    logs = ["--baseline-log=slow", "--candidate-log=fast"]
    return lambda *options, **keywords: queries("SELECT 1", "SELECT 1", *logs, *options, **keywords)


def test_the_figures_of_a_run(runs):
    slow = runs()["runs"]["baseline"]
    assert slow["task_time_ms"] == {"p50": 60_000, "p95": 120_000, "max": 7_200_000}
    assert (slow["seconds"], slow["stage_seconds"], slow["executor_hours"]) == (7200, 7200, 4)
    assert (slow["shuffle_bytes"], slow["spill_bytes"], slow["gc_time_ms"]) == (10_000, 500, 200)
    assert slow["shuffle_read_max_to_median"] == 120


@pytest.mark.parametrize(
    ("limit", "passed"),
    [
        ("--sla=45m", True),
        ("--sla=29m59s", False),
        ("--max-cost-growth=25%", True),
        ("--max-cost-growth=20%", False),
        ("--max-shuffle-growth=10%", True),
        ("--max-spill-growth=9%", False),
        ("--max-file-growth=900%", False),  # These logs do not tell.
    ],
)
def test_limits(runs, limit, passed):
    result = runs(limit)
    assert (result["equal"], result["passed"], result["limits"][0]["passed"]) == (True, passed, passed)
    assert runs(limit, status=0 if passed else 1).startswith("PASS" if passed else "FAIL")


def test_an_unfinished_run_meets_no_limit(runs, tmp_path):
    write_log(tmp_path / "fast", [1000], executors=1, ends=False)
    assert "meets no limit" in runs("--sla=45m", status=1)


@pytest.mark.long
def test_output_files_of_real_spark(queries, tmp_path):
    from spark_application import application

    (tmp_path / "logs").mkdir()
    settings = {"spark.eventLog.enabled": "true", "spark.eventLog.dir": str(tmp_path / "logs")}
    with application("local[1]", settings) as spark:
        spark.range(100).repartition(3).write.parquet(str(tmp_path / "out"))
    run = queries("SELECT 1", "SELECT 1", "--candidate-log=logs", "--sla=10m")["runs"]["candidate"]
    assert (run["output_files"], run["complete"], run["failed_attempts"]) == (3, True, 0)
    assert 0 < run["executor_hours"] * 3600 <= run["seconds"]


def test_the_report_shows_values_as_text(runs, queries, tmp_path):
    runs("--report=runs.html")
    assert 'id="run"' in (tmp_path / "runs.html").read_text()
    text = queries("SELECT '<b>\x1b' AS `<i>`", "SELECT '' AS `<i>`", "--report=rows.html", status=1)
    assert "\x1b" not in text
    page = (tmp_path / "rows.html").read_text()
    assert "&lt;b&gt;" in page
    assert "<b>" not in page and "<i>" not in page


@pytest.mark.parametrize(
    ("kind", "write"),
    [
        (pa.timestamp("ns"), pq.write_table),
        (pa.timestamp("ns"), functools.partial(pq.write_table, use_deprecated_int96_timestamps=True)),
        (pa.duration("ns"), pq.write_table),
        (pa.timestamp("ns", "UTC"), pyarrow.orc.write_table),
    ],
)
@pytest.mark.parametrize("nested", [False, True])
def test_stored_nanoseconds_are_refused_and_not_rounded(verify, tmp_path, kind, write, nested):
    for name, nanos in [("a", 5000), ("b", 5001)]:
        times = pa.array([[nanos, None]], pa.list_(kind))
        write(pa.table({"at": times if nested else times.values[:1], "k": [1]}), str(tmp_path / name))
    assert verify("a", "a")["equal"]
    assert "Column `at` of b has nanoseconds" in verify("a", "b", status=2)
    assert verify("a", "b", "--ignore=at")["equal"]
