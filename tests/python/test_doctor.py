"""doctor on the logs of real Spark jobs whose illness is known."""

import functools
import json
import shlex
import shutil
import subprocess
from collections import Counter

import pyarrow as pa
import pytest
import spark_jobs
from pyspark.sql import functions as F
from spark_application import application

long = pytest.mark.long

# The job, then the cause, the key and AQE's reason of its first finding.
ILL_JOBS = [
    ("aqe_off", "key_skew", "product_id", "aqe_off"),
    ("below_threshold", "key_skew", "product_id", "below_threshold"),
    *(
        pytest.param(*case, marks=long)
        for case in [
            ("skew_join_off", "key_skew", "product_id", "skew_join_off"),
            ("one_piece", "key_skew", "product_id", "below_threshold"),
            ("stateless_stream", "key_skew", "product_id", "below_threshold"),
            ("skew_on_a_cluster", "key_skew", "product_id", "below_threshold"),
            ("below_factor", "key_skew", "product_id", "below_factor"),
            ("full_join", "key_skew", "product_id", "join_type"),
            ("hot_right_side", "key_skew", "shop", "join_type"),
            ("extra_shuffle", "key_skew", "shop", "extra_shuffle"),
            ("plan_shape", "key_skew", "product_id", "plan_shape"),
            ("map_granularity", "key_skew", "product_id", "map_granularity"),
            ("hidden_by_averaging", "key_skew", "product_id", "hidden_by_averaging"),
            ("window", "key_skew", "upper(shop)", "not_a_join"),
            ("window_without_key", "key_skew", None, "not_a_join"),
            ("streaming", "key_skew", "shop", "streaming"),
            ("cached_plan", "key_skew", "shop", "cached_plan"),
            ("out_of_memory", "key_skew", "shop", "join_type"),
            ("output_explosion", "output_explosion", "k", "below_threshold"),
            ("killed_explosion", "output_explosion", "k", "aqe_off"),
            ("cost_skew", "cost_skew", None, None),
            ("wide_values", "cost_skew", None, None),
            ("slow_executor", "slow_executor", None, None),
            ("undersized", "undersized", None, None),
            ("uneven_scan", "uneven_scan", None, None),
            ("one_gzip_file", "uneven_scan", None, None),
            ("tiny_tasks", "tiny_tasks", None, None),
        ]
    ),
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("doctor")
    spark_jobs.write_tables(path)
    return path


@pytest.fixture(scope="module")
def log(folder):
    return functools.cache(lambda name: spark_jobs.run_job(name, folder))


def doctor(*arguments, status=0):
    done = subprocess.run(
        ["skewproof", "doctor", *map(str, arguments)], capture_output=True, encoding="utf-8", timeout=120
    )
    assert done.returncode == status, done.stderr
    return done


def diagnose(*arguments):
    return json.loads(doctor(*arguments, "--json").stdout)


def first_finding(*arguments):
    return diagnose(*arguments)["findings"][0]


def join_stage(diagnosis):
    return next(stage for stage in diagnosis["stages"] if stage["operation"] == "join")


def read_events(log_folder):
    with pa.input_stream(next(log_folder.glob("events_*")), compression="zstd") as stream:
        return [json.loads(line) for line in stream.read().splitlines()]


def write_events(events, path):
    path.write_text("".join(json.dumps(event, separators=(",", ":")) + "\n" for event in events))
    return path


def without_slowest_end(log_folder, path):
    """The log as it stood while the join's slowest task was the only one left."""
    stage = join_stage(diagnose(log_folder))["id"]
    events = read_events(log_folder)
    ends = [e for e in events if e["Event"] == "SparkListenerTaskEnd" and e["Stage ID"] == stage]
    slowest = max(ends, key=lambda end: end["Task Metrics"]["Executor Run Time"])
    return write_events([e for e in events[: events.index(ends[-1]) + 1] if e is not slowest], path)


@pytest.mark.parametrize(
    "name",
    [
        "healthy_join",
        "healthy_day_before",
        *(
            pytest.param(name, marks=long)
            for name in [
                "healthy_without_aqe",
                "healthy_aggregate",
                "healthy_sort",
                "healthy_python",
                "fixed_on_eight_slots",
            ]
        ),
    ],
)
def test_a_healthy_job_has_no_findings(log, name):
    diagnosis = diagnose(log(name))
    assert diagnosis["findings"] == []
    assert "healthy" in diagnosis["verdict"][0]


def test_it_says_what_aqe_fixed(log):
    diagnosis = diagnose(log("fixed_by_aqe"))
    assert diagnosis["findings"] == []
    assert "AQE split 1 skewed partition of events into 8 pieces." in join_stage(diagnosis)["aqe_actions"]


@pytest.mark.parametrize(("name", "cause", "key", "reason"), ILL_JOBS)
def test_the_cause_the_key_and_the_reason(log, name, cause, key, reason):
    finding = first_finding(log(name))
    assert (finding["cause"], finding["key"], finding["aqe_declined"]) == (cause, key, reason)
    assert finding["seconds_lost"] > 0
    assert finding["unfinished"] == (name in ("out_of_memory", "killed_explosion"))
    assert (finding["salt_count"] is not None) == (cause in ("key_skew", "output_explosion"))


def test_a_stage_is_told_in_the_users_terms(log):
    stage = join_stage(diagnose(log("aqe_off")))
    assert stage["description"] == "left outer join of events and products on product_id"
    assert (stage["join_type"], stage["tables"], stage["tasks"]) == ("LeftOuter", ["events", "products"], 20)
    times = sorted(
        event["Task Metrics"]["Executor Run Time"]
        for event in read_events(log("aqe_off"))
        if event["Event"] == "SparkListenerTaskEnd" and event["Stage ID"] == stage["id"]
    )
    assert stage["run_time_ms"] == [times[i] for i in (0, 5, 10, 15, 19)]


def test_without_the_data_null_is_only_likely(log):
    finding = first_finding(log("aqe_off"))
    assert (finding["partition"], finding["hot_values"]) == (42 % 20, [])
    assert None in finding["likely_values"]
    assert "upstream" in finding["advice"][0]["text"]


def test_the_data_gives_the_hot_values(log, folder):
    shutil.copytree(folder / "events", folder / "copy")
    for option in ["--read-data", f"--table=events={folder / 'events'}", f"--table=t={folder / 'copy'}"]:
        finding = first_finding(log("aqe_off"), option)
        assert finding["hot_values"] == [None]
        assert finding["hot_value_counts"][0]["rows"] == spark_jobs.ROWS * 8 // 10


def test_a_table_that_cannot_be_read_is_told_of(log, tmp_path):
    diagnosis = diagnose(log("aqe_off"), f"--table=events={tmp_path / 'gone'}")
    assert diagnosis["findings"][0]["hot_values"] == []
    assert "gone" in diagnosis["skipped"][0]


@long
def test_hot_values_follow_the_jobs_expressions_and_filters(log):
    finding = first_finding(log("window"), "--read-data")
    assert finding["hot_values"] == ["UNKNOWN", "OUTLET"]
    assert finding["hot_value_counts"][0]["table_rows"] == spark_jobs.ROWS - 10
    assert first_finding(log("output_explosion"), "--read-data")["hot_values"] == [7]


@pytest.mark.parametrize(
    "name", ["aqe_off", "below_threshold", pytest.param("hidden_by_averaging", marks=long)]
)
def test_a_task_that_still_hangs(log, tmp_path, name):
    finding = first_finding(without_slowest_end(log(name), tmp_path / "app.inprogress"))
    assert (finding["cause"], finding["key"], finding["unfinished"]) == ("key_skew", "product_id", True)


@pytest.mark.parametrize(
    ("name", "cause"),
    [("aqe_off", "key_skew"), pytest.param("output_explosion", "output_explosion", marks=long)],
)
def test_a_task_that_has_hung_for_an_hour(log, tmp_path, name, cause):
    path = without_slowest_end(log(name), tmp_path / "app.inprogress")
    events = [json.loads(line) for line in path.read_text().splitlines()]
    later = max(event.get("Task Info", {}).get("Launch Time", 0) for event in events) + 3_600_000
    events.append({"Event": "SparkListenerExecutorRemoved", "Timestamp": later, "Executor ID": "idle"})
    assert [finding["cause"] for finding in diagnose(write_events(events, path))["findings"]] == [cause]


@long
def test_only_the_data_shows_a_hot_key_that_aqe_packed_into_one_task(log):
    diagnosis = diagnose(log("packed_hot_key"))
    assert "--read-data" in diagnosis["verdict"][-1]
    (finding,) = diagnose(log("packed_hot_key"), "--read-data")["findings"]
    assert (finding["cause"], finding["hot_values"], finding["remedy"]) == ("key_skew", [7], "salt")
    even = diagnose(log("packed_even_keys"), "--read-data")
    assert "key_skew" not in [finding["cause"] for finding in diagnosis["findings"] + even["findings"]]


def test_the_plan_names_the_key_before_any_task_has_ended(log, tmp_path):
    stage = join_stage(diagnose(log("below_threshold")))["id"]
    events = [
        event
        for event in read_events(log("below_threshold"))
        if event["Event"] != "SparkListenerTaskEnd" or event["Stage ID"] != stage
    ]
    last_start = max(i for i, event in enumerate(events) if event.get("Stage ID") == stage)
    finding = first_finding(write_events(events[: last_start + 1], tmp_path / "app.inprogress"))
    assert (finding["key"], finding["aqe_declined"]) == ("product_id", "below_threshold")


@pytest.mark.parametrize("name", ["healthy_day_before", "fixed_by_aqe"])
def test_a_healthy_job_in_progress_has_no_findings(log, tmp_path, name):
    events = read_events(log(name))
    ends = [i for i, event in enumerate(events) if event["Event"] == "SparkListenerTaskEnd"]
    for end in ends[::2]:
        assert diagnose(write_events(events[: end + 1], tmp_path / "app.inprogress"))["findings"] == []


def test_the_salt_count_follows_the_target(log):
    hot_bytes = join_stage(diagnose(log("aqe_off")))["bytes"][4]
    assert first_finding(log("aqe_off"), "--target-task-size", hot_bytes // 20)["salt_count"] == 32


def test_the_advice_names_the_tools(log, folder):
    advice = first_finding(log("aqe_off"))["advice"][-1]
    tables = [word for name in ("events", "products") for word in ("--table", f"{name}={folder / name}")]
    assert shlex.split(advice["command"])[:8] == ["skewproof", "fix", "-f", "job.sql", *tables]
    assert "--conf spark.sql.adaptive.enabled=false" in advice["command"]
    assert 'skewproof.spark.join(left, right, ["join_key_1"], "left_outer")' in advice["pyspark"]


@pytest.mark.parametrize(
    "name", ["aqe_off", *(pytest.param(name, marks=long) for name in ["full_join", "map_granularity"])]
)
def test_the_advised_command_rewrites_the_job(log, tmp_path, name):
    job = spark_jobs.LEFT_JOIN.replace("LEFT", "FULL" if name == "full_join" else "LEFT")
    (tmp_path / "job.sql").write_text(job)
    command = first_finding(log(name), "--read-data")["advice"][-1]["command"]
    assert subprocess.check_output(command, shell=True, cwd=tmp_path, text=True).strip() != job


def test_the_baseline_shows_that_the_hot_key_is_new(log):
    diagnosis = diagnose(log("aqe_off"), "--baseline", log("healthy_day_before"))
    finding = diagnosis["findings"][0]
    change = next(stage for stage in diagnosis["baseline"]["stages"] if stage["stage"] == finding["stage"])
    assert finding["new_since_baseline"]
    assert any("largest task's rows" in sentence for sentence in change["changes"])
    assert first_finding(log("aqe_off"), "--baseline", log("below_threshold"))["new_since_baseline"] is False


def test_a_folder_is_ranked_by_time_lost(log, tmp_path):
    for name in ["healthy_join", "aqe_off"]:
        shutil.copytree(log(name), tmp_path / log(name).name)
    ranking = diagnose(tmp_path)["applications"]
    assert [run["application_name"] for run in ranking] == ["aqe_off", "healthy_join"]
    assert "Of 2 applications, 1 lost time." in doctor(tmp_path).stdout
    assert "one application" in doctor(tmp_path, "--report", tmp_path / "a.html", status=2).stderr


def test_the_terminal_view_leads_with_the_verdict(log, tmp_path):
    text = doctor(log("below_threshold"), "--report", tmp_path / "a.html").stdout
    assert text.startswith("The job lost")
    assert "is under the 256.0 MiB threshold" in " ".join(text.split())
    assert "--conf spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes=" in text
    assert "product_id" in (tmp_path / "a.html").read_text()


@pytest.mark.parametrize(
    ("switch", "reason"), [("skewJoin.enabled", "skew_join_off"), ("enabled", "aqe_off")]
)
def test_our_own_log_has_the_hot_values(sql, tmp_path, switch, reason):
    sql(
        "--event-log=logs",
        "--threads=2",
        f"--conf=spark.sql.adaptive.{switch}=false",
        "--conf=spark.sql.autoBroadcastJoinThreshold=-1",
        "-e",
        """SELECT max(hash(string(f.id * 1.5D + d.id)))
           FROM (SELECT id, IF(id % 10 < 9, 7, id) AS k FROM range(8000000)) f
           LEFT JOIN range(500000) d ON f.k = d.id""",
    )
    finding = first_finding(tmp_path / "logs")
    assert (finding["key"], finding["hot_values"], finding["aqe_declined"]) == ("k", [7], reason)


def test_bad_arguments(tmp_path):
    assert "missing" in doctor(tmp_path / "missing", status=2).stderr
    assert "32g" in doctor(tmp_path, "--target-task-size=1.5g", status=2).stderr


@long
@pytest.mark.parametrize(
    "name", ["aqe_off", "below_threshold", "one_piece", "extra_shuffle", "hidden_by_averaging"]
)
def test_the_advised_settings_remove_the_straggler(log, folder, name):
    before = diagnose(log(name))
    after = diagnose(spark_jobs.run_job(name, folder, before["findings"][0]["settings"]))
    assert [finding for finding in after["findings"] if finding["cause"] == "key_skew"] == []
    assert join_stage(after)["rows"][4] * 3 < join_stage(before)["rows"][4]


@long
@pytest.mark.parametrize(
    ("name", "options", "remedy", "on", "how"),
    [
        ("plan_shape", [], "broadcast", "product_id = id", "left"),
        ("full_join", ["--read-data"], "branch", "product_id = id", "full"),
        ("output_explosion", [], "salt", "k", "inner"),
        ("output_explosion", ["--read-data"], "salt", "k", "inner"),
    ],
)
def test_the_lines_to_paste_keep_the_rows(log, name, options, remedy, on, how):
    finding = first_finding(log(name), *options)
    assert finding["remedy"] == remedy
    key, _, other_key = on.partition(" = ")
    with application("local[1]") as spark:
        left = spark.range(40).selectExpr("id AS a", f"nullif(if(id < 20, 7, id % 9), 3) AS {key}")
        right = spark.range(30).selectExpr("id AS b", f"nullif(id % 10 + 2, 5) AS {other_key or key}")
        condition = left[key] == right[other_key or key]
        expected = Counter(left.join(right, condition, how).select("a", "b").collect())
        for advice in finding["advice"][-2:]:
            names = {"F": F, "left": left, "right": right, "condition": condition}
            exec(advice["pyspark"], names)
            joined = names.get("joined") or names["left"].join(names["right"], condition, how)
            assert Counter(joined.select("a", "b").collect()) == expected
