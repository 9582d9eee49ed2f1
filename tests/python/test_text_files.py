"""CSV and JSON Lines as people and programs save them, with and without Spark's options."""

import bz2
import csv
import gzip
import io
import json
import random
import zlib

import pyarrow as pa
import pytest

SMALL_SPLITS = "--conf=spark.sql.files.maxPartitionBytes=1k"


@pytest.fixture
def save(tmp_path):
    def write(name, content):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)

    return write


@pytest.fixture
def read(sql, save):
    """A file's rows as dicts, or with `status=2` the error. `using` follows CREATE TEMPORARY VIEW t."""

    def run(content, *arguments, name="t.csv", using=None, query="SELECT * FROM t", status=0):
        if content is not None:
            save(name, content)
        if using is None:
            arguments += (f"--table=t={name}",)
        else:
            query = (
                f"CREATE TEMPORARY VIEW t {using.replace('OPTIONS (', f'OPTIONS (path {name!r}, ')}; {query}"
            )
        done = sql(*arguments, "--format=json", "-e", query, status=status)
        return done.stderr if status else [json.loads(line) for line in done.stdout.split("\n")[:-1]]

    return run


CLEAN = 'id,name,day,amount\n1,"Lee, Ann",2026-07-17,1234.5\n2,Zoë,2026-01-02,-5.25\n3,,2026-11-30,\n'
CLEAN_ROWS = [
    {"id": 1, "name": "Lee, Ann", "day": "2026-07-17", "amount": 1234.5},
    {"id": 2, "name": "Zoë", "day": "2026-01-02", "amount": -5.25},
    {"id": 3, "name": None, "day": "2026-11-30", "amount": None},
]


def rewritten(**dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(csv.reader(io.StringIO(CLEAN)))
    return text.getvalue()


def with_days(*days):
    return CLEAN.replace("2026-07-17", days[0]).replace("2026-01-02", days[1]).replace("2026-11-30", days[2])


SAVED_FORMS = {
    "clean": CLEAN,
    "byte order mark": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "empty rows": CLEAN.replace("\n2", "\n\n  \n,,,\n2") + "\n,,,\n",
    "title": "Sales in July,,,\n,,,\n" + CLEAN,
    "export details": "# Exported: 2026-07-17\nSource,shop\n" + CLEAN,
    "sep line": "sep=;\n" + rewritten(delimiter=";"),
    "tabs": rewritten(delimiter="\t"),
    "bars": rewritten(delimiter="|"),
    "all quoted": rewritten(quoting=csv.QUOTE_ALL),
    "spaces": CLEAN.replace(",", ", ").replace("Lee,  Ann", "Lee, Ann"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "decimal comma": rewritten(delimiter=";").replace("1234.5", "1.234,5").replace("5.25", "5,25"),
    "accountant": CLEAN.replace("1234.5", '"1,234.50"').replace("-5.25", "(5.25)"),
    "day first": with_days("17/07/2026", "02/01/2026", "30/11/2026"),
    "month first": with_days("7/17/2026", "1/2/2026", "11/30/2026"),
    "month names": with_days("17 Jul 2026", "2 Jan 2026", "30 Nov 2026"),
}


@pytest.mark.parametrize("content", SAVED_FORMS.values(), ids=SAVED_FORMS)
def test_a_saved_form_reads_as_the_clean_file(read, content):
    assert read(content) == CLEAN_ROWS


@pytest.mark.parametrize(
    ("name", "compress"),
    [
        ("t.CSV.gz", lambda data: gzip.compress(data[:9]) + gzip.compress(data[9:])),
        ("t.csv.bz2", bz2.compress),
        ("t.csv.deflate", zlib.compress),
        ("t.zst", lambda data: pa.compress(data, "zstd", asbytes=True)),
        ("t.csv.lz4", lambda data: pa.compress(data, "lz4", asbytes=True)),
    ],
)
def test_a_compressed_file_is_read_whole_or_refused(read, name, compress):
    data = compress(CLEAN.encode())
    assert read(data, name=name) == CLEAN_ROWS
    assert name in read(data[:-6], name=name, status=2)


def test_inference_keeps_every_value(read):
    columns = {
        "007": "string",
        "0x1F": "string",
        "NA": "string",
        "+4930123456": "string",
        "12345678901234567890": "decimal(20,0)",
        "12345678901234567.89": "decimal(19,2)",
        "-7": "bigint",
        "1e3": "double",
        "NaN": "double",
    }
    names = [f"c{i}" for i in range(len(columns))]
    # The telling value comes last, in another split.
    lines = [",".join(names), *[",".join("1" * len(columns))] * 500, ",".join(columns)]
    query = f"SELECT {', '.join(f'typeof({name}) AS {name}' for name in names)} FROM t LIMIT 1"
    assert list(read("\n".join(lines), SMALL_SPLITS, query=query)[0].values()) == list(columns.values())


def test_a_header_is_told_from_data(read):
    assert read("1,a\n2,b\n") == [{"_c0": 1, "_c1": "a"}, {"_c0": 2, "_c1": "b"}]
    assert read("city,2025,2026\nKöln,1,2\n") == [{"city": "Köln", "2025": 1, "2026": 2}]
    assert read("a,b\n") == []
    assert read(",a,A\n0,x,y\n") == [{"_c0": 0, "a1": "x", "A2": "y"}]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN + "4,x\n", "t.csv, line 5: The row has 2 values"),
        (CLEAN.replace("\n", "\r\n") + '4,"x,,\r\n5,y,,\r\n', "line 5: A quote is not closed"),
        (CLEAN.replace("\n", "\n-,,,EUR\n", 1), "line 2: The row below the header seems to hold units"),
        (CLEAN + "Total,,,1229.25\n", "line 5: The last row seems to hold totals"),
        (CLEAN.replace("amount\n", "amount\n,,,EUR\n"), "line 2: The row below the header"),
        (CLEAN.encode("latin-1"), "line 3: The text is not UTF-8"),
        (CLEAN.encode("utf-16"), "UTF-16"),
        (with_days("01/02/2026", "03/04/2026", "05/06/2026"), "the day or with the month"),
        ("id;amount\n1;1,234\n2;5,678\n", "decimals or thousands"),
        ("", "is empty"),
    ],
)
def test_a_doubtful_file_is_an_error_that_names_the_cause(read, content, cause):
    assert cause in read(content, status=2)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_splits_never_cut_a_quoted_value(read, line_end):
    draw = random.Random(1)
    pieces = ["a", ",", '"', '""', "\n", "\r\n", "\n7,x\n", '\n8,"y"\n', "b" * 300]
    rows = [
        {"id": i, "text": "t" + "".join(draw.choices(pieces, k=draw.randrange(30))) + "t"} for i in range(900)
    ]
    rows[400]["text"] = "1,x\n" * 100_000
    text = io.StringIO()
    writer = csv.DictWriter(text, ["id", "text"], lineterminator=line_end)
    writer.writeheader()
    writer.writerows(rows)
    serialize = "--conf=spark.skewproof.testing.serializeTasks=true"
    assert read(text.getvalue(), SMALL_SPLITS, serialize, query="SELECT * FROM t ORDER BY id") == rows


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_each_line_is_in_one_split(read, line_end):
    query = "SELECT count(*) AS n, sum(id) AS total FROM t"
    expected = [{"n": 5000, "total": sum(range(5000))}]
    lines = line_end.join(["id", *map(str, range(5000))])
    assert (
        read(lines, SMALL_SPLITS, using="(id INT) USING csv OPTIONS (header true)", query=query) == expected
    )
    lines = line_end.join(f'{{"id": {i}}}' for i in range(5000))
    assert read(lines, SMALL_SPLITS, name="t.jsonl", query=query) == expected


def test_files_of_one_folder_merge_by_name_and_are_pruned(read, save):
    save("in/day=1/a.csv", "id,x\n1,2\n")
    save("in/day=2/b.csv", "X;id\n2.5;2\n")
    assert read(None, name="in") == [{"id": 1, "x": 2, "day": 1}, {"id": 2, "x": 2.5, "day": 2}]
    save("in/day=2/b.csv", "x,id\n1,2\n")
    assert "by position" in read(None, name="in", using="USING csv OPTIONS (header true)", status=2)
    save("in/day=2/b.csv", "broken")
    using = "(id INT, x INT, day INT) USING csv OPTIONS (comment 'i')"
    assert read(None, name="in", using=using, query="SELECT id FROM t WHERE day = 1") == [{"id": 1}]


def test_modes(read):
    def rows(mode, status=0):
        using = f"(a INT, b DATE, _corrupt_record STRING) USING csv OPTIONS (mode '{mode}')"
        found = read("1,2026-07-17\nx,2026-07-18\n3\n", using=using, status=status)
        return found if status else [tuple(row.values()) for row in found]

    assert rows("permissive") == [
        (1, "2026-07-17", None),
        (None, "2026-07-18", "x,2026-07-18"),
        (3, None, "3"),
    ]
    assert rows("DROPMALFORMED") == [(1, "2026-07-17", None)]
    assert "line 3: The row has 1 values" in rows("FAILFAST", 2)
    assert "line 2: 'x' in column `a` is no int" in read(
        "1\nx\n", using="(a INT) USING csv OPTIONS (sep ',')", status=2
    )


@pytest.mark.parametrize(("content", "line"), [("café,n\na,1\n", 1), ("name,n\na,1\nZoë,2\n", 3)])
def test_csv_that_is_not_utf8_is_refused_or_marked(read, content, line):
    latin, using = content.encode("latin-1"), "USING csv OPTIONS (header true%s)"
    assert f"line {line}: The text is not UTF-8" in read(latin, using=using % "", status=2)
    marked = csv.DictReader(latin.decode(errors="replace").splitlines())
    assert read(latin, using=using % ", mode 'PERMISSIVE'") == list(marked)


def test_a_corrupt_record_is_utf8(read):
    using = "(n INT, _corrupt_record STRING) USING csv OPTIONS (mode 'PERMISSIVE')"
    assert read(b"Zo\xeb\n", using=using) == [{"n": None, "_corrupt_record": "Zo\ufffd"}]


def test_another_encoding(read):
    for encoding in ["utf-16", "cp1252"]:
        using = f"USING csv OPTIONS (header true, encoding '{encoding}')"
        assert read("name\nZoë €\n".encode(encoding), using=using) == [{"name": "Zoë €"}]


OBJECTS = [
    {"id": 1, "tags": ["a", "é😀\n"], "place": {"x": 1.5, "y": None}, "big": 2**70, "mixed": "a"},
    {"id": 2, "tags": [], "place": {"x": 2.0, "y": True}, "big": 1, "mixed": "[1]"},
]
JSON_LINES = "\n".join(map(json.dumps, OBJECTS)).replace('"[1]"', "[1]")
JSON_FORMS = {
    "lines": JSON_LINES,
    "windows": "\ufeff" + JSON_LINES.replace("\n", "\r\n \r\n") + "\r\n",
    "commas": JSON_LINES.replace("\n", ",\n"),
    "single quotes": JSON_LINES.replace('"', "'"),
    "array": json.dumps(OBJECTS, indent=1),
    "indented objects": "\n".join(json.dumps(each, indent=1) for each in OBJECTS),
}


@pytest.mark.parametrize("content", JSON_FORMS.values(), ids=JSON_FORMS)
def test_forms_of_json(read, content):
    assert read(content, name="export") == OBJECTS


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_lines_of_one_layout_still_decide_the_types(read, line_end):
    objects = [{"n": i, "big": 2**62 + i, "in": {"items": [i] * (i % 3), "s": 'a"é' * i}} for i in range(60)]
    objects[40] |= {"n": 0.5, "big": 2**63, "in": {"items": [True], "s": None}}
    content = line_end.join(map(json.dumps, objects))
    query = "SELECT DISTINCT typeof(struct(*)) AS type FROM t"
    expected = "struct<big:decimal(20,0),in:struct<items:array<string>,s:string>,n:double>"
    assert read(content, name="t.json", query=query) == [{"type": expected}]
    rows = read(content, SMALL_SPLITS, name="t.json", query="SELECT n, `in`.s FROM t ORDER BY big % 100, n")
    objects.sort(key=lambda each: (each["big"] % 100, each["n"]))
    assert rows == [{"n": each["n"], "s": each["in"]["s"]} for each in objects]


def test_integers_of_every_length(read):
    numbers = [int("9876543210987654"[:size]) for size in range(1, 17)] + [0, 10, 10_000_000, -5]
    assert read("n\n" + "\n".join(map(str, numbers))) == [{"n": number} for number in numbers]
    assert read("n\n12345\n7\n007\n") == [{"n": "12345"}, {"n": "7"}, {"n": "007"}]


def test_long_json(read):
    objects = [{"id": i, "text": "é" * (i % 50)} for i in range(20_000)] + [{"id": -1, "text": "x" * 2**20}]
    assert read(json.dumps(objects), name="t.json") == objects
    lines = "\n".join(map(json.dumps, objects)) + '\n{"late": 1}'
    query = "SELECT count(*) AS n, max(length(text)) AS longest, sum(late) AS late FROM t"
    assert read(lines, name="t.json", query=query) == [{"n": 20_002, "longest": 2**20, "late": 1}]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"a": 1}\n{"a": 2,}\n', "t.json, line 2: The JSON is malformed at '}'"),
        ('{"a": 1}\n\n{"a": "b', "line 3: The JSON is cut short"),
        ('{"a": 1}\n7\n', "line 2: A row must be a JSON object"),
        ('[{"a": 1},\n{"a": 2}', "cut short"),
        ('{"a": 1}\n{"A": 2}\n', "two letter cases"),
        ('{"a":' + "[" * 100_000, "line 1"),
        (b'{"a": "Zoe"}\n{"a": "Zo\xeb"}\n', "line 2: The text is not UTF-8"),
        (b'[{"a": "Zoe"},\n{"a": "Zo\xeb"}]', "line 2: The text is not UTF-8"),
    ],
    ids=range(8),
)
def test_bad_json_names_its_line(read, content, cause):
    assert cause in read(content, name="t.json", status=2)


def test_json_with_declared_types(read):
    content = '{"m": {"k": 1}, "d": "17.07.2026", "n": 1.005}\n{"m": {"k": "x"}, "n": 2}\n{'
    using = "(m MAP<STRING, INT>, d DATE, n DECIMAL(4,2)) USING json OPTIONS (dateFormat 'dd.MM.yyyy'%s)"
    assert 'line 2: "x" in `m.value` is no int' in read(content, name="t.json", using=using % "", status=2)
    assert read(content, name="t.json", using=using % ", mode 'PERMISSIVE'") == [
        {"m": {"k": 1}, "d": "2026-07-17", "n": 1.01},
        {"m": None, "d": None, "n": 2},
        {"m": None, "d": None, "n": None},
    ]


@pytest.mark.parametrize("columns", ["text", "text, nullif(id, 2) AS id"])
@pytest.mark.parametrize("form", ["csv", "json", "orc"])
def test_our_output_reads_back(read, sql, form, columns):
    values = r"""VALUES (1, ''), (2, NULL), (3, ' a '), (4, 'x,"y"\r\n\\'), (5, '\\"') AS v(id, text)"""
    query = f"SELECT /*+ COALESCE(1) */ {columns} FROM {values}"
    sql("-e", query, "--output=out", f"--format={form}")
    expected = [json.loads(line) for line in sql("-e", query, "--format=json").stdout.splitlines()]
    assert read(None, name="out") == expected


@pytest.mark.parametrize(
    ("marker", "kind"),
    [
        ("_delta_log/0.json", "Delta"),
        (".hoodie/hoodie.properties", "Hudi"),
        ("metadata/v1.metadata.json", "Iceberg"),
    ],
)
def test_a_managed_table_is_refused_by_name(read, save, sql, marker, kind):
    save(f"lake/t/{marker}", "{}")
    sql("-e", "SELECT 1 AS id", "--output=lake/t/data", status=2)
    save("lake/t/data/day=1/a.csv", "id\n1\n")
    for path in ["lake", "lake/t", "lake/t/data/day=1", "lake/t/data/day=1/a.csv", "lake/*/data/*/*.csv"]:
        assert kind in read(None, name=path, status=2)


def test_patterns(read, save):
    for name in ["a/1.csv", "a/2.csv", "b/3.csv", "c/4.csv", "a/_5.csv"]:
        save(name, f"id\n{name[-5]}\n")
    for pattern, ids in {"{a,b}/*.csv": [1, 2, 3], "?/[14].csv": [1, 4], "{a,{a,c}}": [1, 2, 4]}.items():
        assert read(None, name=pattern) == [{"id": each} for each in ids]
