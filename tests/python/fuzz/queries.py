"""Draws queries that mean the same to Spark and to DuckDB.

Every query has one right answer: whatever depends on order is ordered by all of its input's columns.
"""

from collections.abc import Callable
from dataclasses import dataclass

from fuzz.tables import EXACT, PLAIN_COLUMNS, TABLE_ROWS, Kind
from fuzz.terms import Term, Terms, commas

MAX_ROWS = 10_000
JOINS = ["JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN", "SEMI JOIN", "ANTI JOIN"]


@dataclass(frozen=True)
class Query:
    sql: str
    columns: list[Term]
    max_rows: int
    ordered: bool = False

    @property
    def source(self) -> str:
        return f"({self.sql}) t_{self.columns[0].sql}"


class Generator(Terms):
    """Each column that it makes has a name of its own, so none needs qualifying."""

    table_columns = PLAIN_COLUMNS
    most_calls = 3  # Of aggregates or window functions, in one SELECT.
    limits_subqueries = True

    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.names = 0

    def fresh(self, kind: Kind) -> Term:
        self.names += 1
        return Term(f"c{self.names - 1}", kind)

    def select(self, terms: list[Term], rest: str, max_rows: int, prefix: str = "") -> Query:
        columns = [self.fresh(term.kind) for term in terms]
        items = ", ".join(f"{term.sql} AS {name.sql}" for term, name in zip(terms, columns, strict=True))
        return Query(f"SELECT {prefix}{items} FROM {rest}", columns, max_rows)

    # Subqueries

    def subquery_rows(self, outer: list[Term], inner: Query) -> str:
        conditions = [self.equality(outer, inner.columns) for _ in range(self.draw.choice([0, 1, 1, 2]))]
        if self.chance(0.25):
            conditions.append(self.comparison(outer, inner.columns))
        if self.chance(0.3):
            conditions.append(self.condition(inner.columns))
        rows = f"FROM {inner.source}" + (f" WHERE {' AND '.join(conditions)}" if conditions else "")
        if self.chance(0.75):
            return rows
        # Buries the outer references below another operator.
        items, order = commas(inner.columns), self.total_ordering(inner.columns)
        buried = [
            f"SELECT DISTINCT {items} {rows}",
            f"SELECT * FROM (SELECT {items}, rank() OVER ({order}) AS place {rows}) ranked WHERE place > 1",
        ]
        if self.limits_subqueries:
            buried.append(f"SELECT {items} {rows} {order} LIMIT 3")
        return f"FROM ({self.draw.choice(buried)}) buried"

    def scalar_subquery(self, outer: list[Term], depth: int) -> Term:
        inner = self.query(depth)
        rows = self.subquery_rows(outer, inner)
        if self.limits_subqueries and self.chance(0.2):
            value = self.column(inner.columns)
            return Term(f"(SELECT {value.sql} {rows} {self.ordering([value])} LIMIT 1)", value.kind)
        call = self.plain_aggregate(inner.columns)
        having = " HAVING count(*) < 5" if self.chance(0.15) else ""
        return Term(f"(SELECT {call.sql} {rows}{having})", call.kind)

    def subquery_test(self, outer: list[Term], depth: int) -> str:
        if self.chance(0.15):
            scalar = self.scalar_subquery(outer, depth)
            return f"{scalar.sql} >= {self.literal(scalar.kind)}"
        inner = self.query(depth)
        rows = self.subquery_rows(outer, inner)
        value, member = self.pair(outer, inner.columns)
        if self.chance(0.2):
            member = f"max({member})"
            rows += f" GROUP BY {self.column(inner.columns).sql}" if self.chance(0.7) else ""
        elif self.chance(0.15):
            other = self.table()
            rows += f" UNION ALL SELECT NULL {self.subquery_rows(outer, other)}"
        negation = self.draw.choice(["", "NOT "])
        if self.chance(0.4):
            return f"{negation}EXISTS (SELECT {member} {rows})"
        return f"{value} {negation}IN (SELECT {member} {rows})"

    def as_integer(self, subquery_test: str) -> str:
        return f"CAST(({subquery_test}) AS INTEGER)"

    # Queries

    def table(self) -> Query:
        name = self.draw.choices(list(TABLE_ROWS), [8, 8, 5, 0.5])[0]
        columns = [Term(*item) for item in self.table_columns.items()]
        kept = [self.draw.choice(columns[:2]), *self.some(columns, 2, 4)]
        return self.select(kept, name + self.where(columns, 0.2), TABLE_ROWS[name])

    def limited(self, query: Query, rows: int) -> Query:
        offset = f" OFFSET {self.draw.randint(1, 4)}" if self.chance(0.2) else ""
        rest = f"{query.source} {self.total_ordering(query.columns)} LIMIT {rows}{offset}"
        return self.select(query.columns, rest, rows)

    def filtered(self, depth: int) -> Query:
        query = self.query(depth)
        rest = query.source + self.where(query.columns, 0.8)
        prefix = "DISTINCT " if self.chance(0.3) else ""
        return self.select(self.outputs(query.columns), rest, query.max_rows, prefix)

    def joined(self, depth: int) -> Query:
        first = self.query(depth)
        rest, scope, rows = first.source, first.columns, first.max_rows + 1
        for _ in range(self.draw.choice([1, 1, 2, 3])):
            other = self.query(self.draw.randint(0, depth))
            if rows * (other.max_rows + 1) > MAX_ROWS:
                other = self.limited(other, max(2, MAX_ROWS // rows))
            conditions = [
                self.equality(scope, other.columns) for _ in range(self.draw.choice([0, 1, 1, 1, 2]))
            ]
            if self.chance(0.3 if conditions else 0.8):
                conditions.append(self.comparison(scope, other.columns))
            if self.chance(0.25):
                conditions.append(self.condition(scope + other.columns))
            join = self.draw.choice(JOINS) if conditions else "CROSS JOIN"
            rest += f" {join} {other.source}" + (f" ON {' AND '.join(conditions)}" if conditions else "")
            if join not in ("SEMI JOIN", "ANTI JOIN"):
                scope, rows = scope + other.columns, rows * (other.max_rows + 1)
        return self.select(self.outputs(scope), rest + self.where(scope, 0.3), rows, self.hint(first))

    def listed(self, depth: int) -> Query:
        """Joins written with commas, in any order, of which two may read one common table."""
        common = self.limited(self.query(depth), 20) if self.chance(0.5) else self.grouped(0)
        name = f"w_{common.columns[0].sql}"
        reads = [self.select(self.outputs(common.columns), name, common.max_rows) for _ in range(2)]
        inputs = [*reads, self.limited(self.table(), 25)]
        scope, conditions = inputs[0].columns, []
        for other in inputs[1:]:
            conditions.append(self.equality(scope, other.columns))
            scope = scope + other.columns
        conditions.append(self.condition(scope))
        self.draw.shuffle(inputs)
        self.draw.shuffle(conditions)
        rest = f"{', '.join(query.source for query in inputs)} WHERE {' AND '.join(conditions)}"
        joined = self.select(self.outputs(scope), rest, common.max_rows**2 * 25)
        joined = Query(f"WITH {name} AS ({common.sql}) {joined.sql}", joined.columns, joined.max_rows)
        return self.limited(joined, 200)

    def reread(self, depth: int) -> Query:
        """Reads of one common table, most of which filter the same column."""
        common = self.query(depth)
        name, tested = f"w_{common.columns[0].sql}", self.some(common.columns, 1, 1)
        reads = [
            self.select(common.columns, name + self.where(tested, 0.9), common.max_rows)
            for _ in range(self.draw.choice([2, 2, 3]))
        ]
        united = " UNION ALL ".join(read.sql for read in reads)
        return Query(f"WITH {name} AS ({common.sql}) {united}", reads[0].columns, 3 * common.max_rows)

    def hint(self, query: Query) -> str:
        """DuckDB takes it for a comment."""
        name = f"t_{query.columns[0].sql}"
        joins = [f"{hint}({name})" for hint in ["BROADCAST", "MERGE", "SHUFFLE_HASH"]]
        layouts = ["REPARTITION(3)", "COALESCE(2)", "REBALANCE"]
        return f"/*+ {self.draw.choice(joins + layouts)} */ " if self.chance(0.15) else ""

    def grouped(self, depth: int) -> Query:
        query = self.joined(depth - 1) if depth > 0 and self.chance(0.4) else self.query(depth)
        keys = self.some(query.columns, 0, 2)
        calls = [self.aggregate(query.columns) for _ in range(self.draw.randint(1, self.most_calls))]
        if not any(term.kind == Kind.INTEGER for term in keys + calls):
            calls.append(Term("count(*)", Kind.INTEGER))
        rest = query.source + (f" GROUP BY {commas(keys)}" if keys else "")
        rest += " HAVING count(*) > 1" if self.chance(0.15) else ""
        return self.select(keys + calls, rest, query.max_rows if keys else 1)

    def windowed(self, depth: int) -> Query:
        query = self.query(depth)
        scope = query.columns
        partition, total = self.partitioning(scope), self.total_ordering(scope)
        calls = [
            self.window_call(scope, partition, total) for _ in range(self.draw.randint(1, self.most_calls))
        ]
        if self.chance(0.7):
            return self.select(self.outputs(scope) + calls, query.source, query.max_rows)
        rank = self.draw.choice(["row_number", "rank", "dense_rank"])
        order = total if rank == "row_number" or self.chance(0.3) else self.ordering(self.some(scope, 1, 2))
        terms = [Term(f"{rank}() OVER ({partition} {order})", Kind.INTEGER), *scope, *calls[1:]]
        ranked = self.select(terms, query.source, query.max_rows)
        test = f"{ranked.columns[0].sql} {self.draw.choice(['=', '<', '<='])} {self.draw.randint(1, 4)}"
        return self.select(ranked.columns, f"{ranked.source} WHERE {test}", query.max_rows)

    def united(self, depth: int) -> Query:
        first = self.query(depth)
        sql, rows = f"SELECT * FROM {first.source}", first.max_rows
        for _ in range(self.draw.randint(1, 2)):
            other = first if self.chance(0.15) else self.query(self.draw.randint(0, depth))
            kinds = {term.kind for term in other.columns}
            items = [
                self.column(other.columns, (c.kind,)).sql if c.kind in kinds else "NULL"
                for c in first.columns
            ]
            sql += f" UNION ALL SELECT {', '.join(items)} FROM {other.source}"
            rows += other.max_rows
        return self.select(first.columns, Query(sql, first.columns, rows).source, rows)

    def with_subquery(self, depth: int) -> Query:
        query = self.query(depth)
        scope, inner_depth = query.columns, self.draw.randint(0, min(depth, 1))
        terms, rest = self.outputs(scope), query.source
        if self.chance(0.25):
            terms.append(self.scalar_subquery(scope, inner_depth))
        elif self.chance(0.3):
            terms.append(Term(self.as_integer(self.subquery_test(scope, inner_depth)), Kind.INTEGER))
        else:
            rest += f" WHERE {self.subquery_test(scope, inner_depth)}"
            rest += f" {self.draw.choice(['AND', 'OR'])} {self.test(scope)}" if self.chance(0.4) else ""
        return self.select(terms, rest, query.max_rows)

    def top_rows(self, depth: int) -> Query:
        return self.limited(self.query(depth), self.draw.choice([1, 3, 10, 40]))

    def combined(self, depth: int) -> Query:
        """Columns of the other input widen, where it has one of the same kind."""
        first = self.query(depth)
        other = first if self.chance(0.4) else self.query(self.draw.randint(0, depth))
        shared = {term.kind for term in other.columns} & set(EXACT)
        columns = [self.column(first.columns, (Kind.INTEGER,))]
        columns += self.some([term for term in first.columns if term.kind in shared], 0, 2)
        items = [self.value(other.columns, (term.kind,)) for term in columns]
        left = self.select(columns, first.source, first.max_rows)
        operator = self.draw.choice(["UNION", "INTERSECT", "INTERSECT ALL", "EXCEPT", "EXCEPT ALL"])
        right = f"SELECT {commas(items)} FROM {other.source}{self.where(other.columns, 0.5)}"
        return Query(f"{left.sql} {operator} {right}", left.columns, first.max_rows + other.max_rows)

    def lateral(self, depth: int) -> Query:
        outer = self.query(depth)
        inner = self.limited(self.table(), max(2, MAX_ROWS // (outer.max_rows + 1)))
        rows = self.subquery_rows(outer.columns, inner).removeprefix("FROM ")
        counts = [Term("count(*)", Kind.INTEGER), self.plain_aggregate(inner.columns)]
        items = counts if self.chance(0.4) else [*self.outputs(inner.columns), self.value(outer.columns)]
        side = self.select(items, rows, inner.max_rows)
        scope = outer.columns + side.columns
        on = self.condition(scope) if self.chance(0.4) else "true"
        rest = f"{outer.source} {self.draw.choice(['JOIN', 'LEFT JOIN'])} LATERAL {side.source} ON {on}"
        return self.select(
            self.outputs(scope) + side.columns[:2], rest, outer.max_rows * min(side.max_rows, 90)
        )

    def joined_using(self, depth: int) -> Query:
        left, right = self.limited(self.query(depth), 60), self.table()
        shared = {term.kind for term in right.columns}
        key = self.column(left.columns, tuple(shared))
        renamed = (
            f"(SELECT *, {self.column(right.columns, (key.kind,)).sql} AS {key.sql} FROM {right.source})"
        )
        join = self.draw.choice(["JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"])
        rest = f"NATURAL {join} {renamed}" if self.chance(0.3) else f"{join} {renamed} USING ({key.sql})"
        scope = left.columns + right.columns
        rest = f"{left.source} {rest}{self.where(scope, 0.3)}"
        return self.select([*self.outputs(scope), key], rest, 61 * (right.max_rows + 1))

    def recursive(self, depth: int) -> Query:
        first, step = self.limited(self.query(depth), 10), self.limited(self.table(), 4)
        level = self.fresh(Kind.INTEGER)
        name, columns = f"r_{level.sql}", commas(first.columns)
        join = self.draw.choice(["JOIN", "LEFT JOIN", "SEMI JOIN", "ANTI JOIN"])
        on = self.draw.choice([self.equality, self.comparison])(first.columns, step.columns)
        start = f"SELECT 0 AS {level.sql}, {columns} FROM {first.source}"
        more = f"SELECT {level.sql} + 1, {columns} FROM {name} {join} {step.source} ON {on}"
        more += f" WHERE {level.sql} < 2"
        scope = [level, *first.columns]
        read = self.select(scope, name + self.where(scope, 0.3), 210)
        return Query(f"WITH RECURSIVE {name} AS ({start} UNION ALL {more}) {read.sql}", read.columns, 210)

    def weights(self) -> dict[Callable[[int], Query], int]:
        return {
            self.joined: 6,
            self.grouped: 4,
            self.windowed: 4,
            self.with_subquery: 4,
            self.filtered: 2,
            self.combined: 2,
            self.lateral: 2,
            self.joined_using: 1,
            self.recursive: 1,
            self.listed: 1,
            self.reread: 1,
            self.united: 1,
            self.top_rows: 1,
        }

    def query(self, depth: int) -> Query:
        if depth == 0:
            return self.table()
        weights = self.weights()
        return self.draw.choices(list(weights), list(weights.values()))[0](depth - 1)

    def shown(self, columns: list[Term]) -> str:
        return "*"

    def statement(self) -> Query:
        query = self.query(self.draw.choice([1, 1, 2, 2, 3]))
        order = "" if self.chance(0.8) else self.total_ordering(query.columns)
        sql = f"SELECT {self.shown(query.columns)} FROM {query.source} {order}"
        return Query(sql, query.columns, query.max_rows, ordered=bool(order))
