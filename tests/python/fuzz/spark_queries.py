"""Widens queries.py to the types and clauses that only Spark can judge.

These queries too have one right answer, up to the sign of a zero.
"""

from collections.abc import Callable

from fuzz.queries import Generator, Query
from fuzz.spark_judge import as_text
from fuzz.spark_terms import SparkTerms
from fuzz.tables import SPARK_COLUMNS, Kind
from fuzz.terms import Term, commas

ITEMS = {Kind.INTEGERS: Kind.INTEGER, Kind.DOUBLES: Kind.DOUBLE, Kind.STRUCTS: Kind.STRUCT}


class SparkGenerator(SparkTerms, Generator):
    table_columns = {name: kind for name, (kind, _) in SPARK_COLUMNS.items()}
    most_calls = 6  # Spark's time goes to stages, and hardly grows with these.
    limits_subqueries = False  # Spark can lose rows under a correlated LIMIT.

    def shown(self, columns: list[Term]) -> str:
        return ", ".join(f"typeof({term.sql}), {as_text(term.sql)}" for term in columns)

    def as_integer(self, subquery_test: str) -> str:
        """Spark gives false for an IN that is NULL, and NOT may come before or after that."""
        return f"IF({subquery_test.replace('NOT IN (SELECT', 'IN (SELECT')}, 1, 0)"

    def with_grouping_sets(self, depth: int) -> Query:
        query = self.query(depth)
        keys = self.some(query.columns, 1, 3)
        sets = [f"({commas(self.some(keys, 0, 2))})" for _ in range(self.draw.randint(0, 3))]
        grouping = self.draw.choice(
            [
                f"ROLLUP({commas(keys)})",
                f"CUBE({commas(keys)})",
                f"GROUPING SETS ({', '.join([f'({commas(keys)})', *sets])})",
                f"{keys[0].sql}, ROLLUP({commas(keys[::-1])})",
            ]
        )
        marks = [Term(mark, Kind.INTEGER) for mark in ["grouping_id()", f"grouping({keys[-1].sql})"]]
        calls = [self.aggregate(query.columns) for _ in range(self.draw.randint(1, self.most_calls))]
        having = " HAVING grouping_id() = 1 OR count(*) > 2" if self.chance(0.2) else ""
        rest = f"{query.source} GROUP BY {grouping}{having}"
        return self.select([self.draw.choice(marks), *keys, *calls], rest, 8 * query.max_rows + 8)

    def grouped_by_map(self, depth: int) -> Query:
        query = self.query(depth)
        key, value = self.column(query.columns, (Kind.INTEGER,)).sql, self.column(query.columns)
        # Spark's generated code turns a NULL into a zero when it sorts the entries.
        entries = [f"0, coalesce({value.sql}, {self.literal(value.kind)})", f"1, {self.literal(value.kind)}"]
        either = f"IF({key} > 1, map({', '.join(entries)}), map({', '.join(entries[::-1])}))"
        counts = f"(SELECT m, count(*) AS n FROM (SELECT {either} AS m FROM {query.source}) GROUP BY m)"
        return self.select([Term("n", Kind.INTEGER), Term("m[0]", value.kind)], counts, query.max_rows)

    def grouped_by_time(self, _depth: int) -> Query:
        time = self.draw.choice(["t", "n"])
        length, slide = self.draw.choice(
            [("1 day", "7 hours"), ("90 minutes", "1 hour"), ("1 week", "2 days")]
        )
        more = self.draw.choice(["", f", '{slide}'", f", '{length}', '15 minutes'"])
        kind = self.table_columns[time]
        edges = [Term(edge, kind) for edge in ["window.start", "window.end"]]
        rest = f"small GROUP BY window({time}, '{length}'{more})"
        return self.select([Term("count(*)", Kind.INTEGER), *edges], rest, 200)

    def pivoted(self, depth: int) -> Query:
        query = self.query(depth)
        group, key = (
            self.fresh(Kind.INTEGER),
            self.column(query.columns, (Kind.INTEGER, Kind.STRING, Kind.DATE)),
        )
        value = self.column(query.columns)
        call = self.plain_aggregate([Term("value", value.kind), Term("number", Kind.INTEGER)])
        number = self.column(query.columns, (Kind.INTEGER,)).sql
        items = f"{number} % 3 AS {group.sql}, {key.sql} AS key, {value.sql} AS value, {number} AS number"
        literals = dict.fromkeys(["NULL"] * self.chance(0.3) + [self.literal(key.kind) for _ in range(3)])
        cells = [self.fresh(call.kind) for _ in literals]
        values = ", ".join(f"{literal} AS {cell.sql}" for literal, cell in zip(literals, cells, strict=True))
        rest = f"(SELECT {items} FROM {query.source}) PIVOT ({call.sql} FOR key IN ({values}))"
        return self.select([group, *cells], rest, query.max_rows)

    def unpivoted(self, depth: int) -> Query:
        query = self.query(depth)
        kind = self.column(query.columns).kind
        values = [self.value(query.columns, (kind,)) for _ in range(self.draw.randint(1, 3))]
        wide = self.select(
            [self.column(query.columns, (Kind.INTEGER,)), *values], query.source, query.max_rows
        )
        name, value, nulls = (
            self.fresh(Kind.STRING),
            self.fresh(kind),
            self.draw.choice(["", "INCLUDE NULLS"]),
        )
        rest = f"({wide.sql}) UNPIVOT {nulls} ({value.sql} FOR {name.sql} IN ({commas(wide.columns[1:])}))"
        return self.select([wide.columns[0], name, value], rest, 3 * query.max_rows)

    def generated(self, depth: int) -> Query:
        query = self.query(depth)
        scope, item = query.columns, self.column(query.columns)
        other, place = self.value(scope, (item.kind,)).sql, Kind.INTEGER
        number = self.value(scope, (Kind.INTEGER,)).sql
        calls = [
            (f"explode(filter(array({item.sql}, {other}), x -> {self.test(scope)}))", [item.kind]),
            (f"posexplode(map('a', {item.sql}, 'b', {other}))", [place, Kind.STRING, item.kind]),
            (f"json_tuple(to_json(named_struct('a', {number})), 'a', 'b')", [Kind.STRING, Kind.STRING]),
            (f"stack(2, 1, {item.sql}, 2)", [place, item.kind]),
        ]
        for array in scope:
            if array.kind in ITEMS:
                outer = self.draw.choice(["", "_outer"])
                calls += [(f"posexplode{outer}({array.sql})", [place, ITEMS[array.kind]])] * 2
                calls += [(f"inline{outer}({array.sql})", [place, Kind.STRING])] * (
                    array.kind == Kind.STRUCTS
                )
        call, kinds = self.draw.choice(calls)
        made = [self.fresh(kind) for kind in kinds]
        rest = self.draw.choice(
            [
                f"{query.source} LATERAL VIEW {'OUTER ' * self.chance(0.5)}{call} AS {commas(made)}",
                f"{query.source}, LATERAL {call} AS g_{made[0].sql}({commas(made)})",
                f"(SELECT *, {call} AS ({commas(made)}) FROM {query.source})",
            ]
        )
        return self.select(
            self.outputs(scope) + made, rest + self.where(scope + made, 0.4), 4 * query.max_rows
        )

    def weights(self) -> dict[Callable[[int], Query], int]:
        return super().weights() | {
            self.with_grouping_sets: 3,
            self.generated: 2,
            self.grouped_by_map: 1,
            self.grouped_by_time: 1,
            self.pivoted: 1,
            self.unpivoted: 1,
        }
