// The shapes of optimised plans. tests/sql/rules and tests/sql/subquery check their rows.

#include "plan/optimizer.h"

#include <absl/strings/str_join.h>
#include <gmock/gmock.h>
#include <re2/re2.h>

#include "plan/describe.h"
#include "plan/estimate.h"
#include "plan/resolver.h"
#include "sql/parser.h"

namespace skewproof::plan {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

// Has statistics and no files. `k` takes `keys` values, from 0 on.
class SizedTable : public io::Table {
 public:
  SizedTable(int64_t rows, int64_t keys) : rows_(rows), keys_(keys) {}

  const std::string& path() const override { return path_; }
  const std::vector<Field>& fields() const override { return fields_; }
  int64_t rows() const override { return rows_; }
  io::ColumnStatistics Statistics(const std::string& column) const override {
    if (column != "k") return {.average_bytes = 8};
    return {.average_bytes = 8, .min = Value::Long(0), .max = Value::Long(keys_ - 1)};
  }
  std::vector<io::FileSplit> Splits(const io::ScanSpec& /*spec*/) const override { return {}; }

 private:
  std::string path_;
  std::vector<Field> fields_ = {{"k", TypeId::kLong}, {"v", TypeId::kLong}, {"s", TypeId::kString}};
  int64_t rows_;
  int64_t keys_;
};

class Tables : public Catalog {
 public:
  Found Find(std::span<const std::string> parts, const View* /*reader*/) const override {
    if (parts[0] == "fact") return {std::make_shared<const SizedTable>(1'000'000, 1000)};
    if (parts[0] == "dim") return {std::make_shared<const SizedTable>(1000, 1000)};
    return {std::make_shared<const SizedTable>(500'000, 500'000)};
  }
  std::vector<std::string> Names() const override { return {"fact", "dim", "wide"}; }
};

// The operators but for projections, with a scan as its table and a join as its type.
std::string Shape(const PlanPtr& plan) {
  if (plan->As<Project>()) return Shape(plan->inputs[0]);
  if (const auto* scan = plan->As<Scan>()) return scan->name;
  const auto* join = plan->As<Join>();
  std::string name = join ? JoinTypeName(join->type) : DescribeNode(*plan).name;
  if (const auto* aggregate = plan->As<Aggregate>())
    name = aggregate->partial ? "Partial" : "Final";
  if (join && join->keys.empty()) name += "Loop";
  std::vector<std::string> inputs;
  inputs.reserve(plan->inputs.size());
  for (const PlanPtr& input : plan->inputs) inputs.push_back(Shape(input));
  return inputs.empty() ? name : name + "(" + absl::StrJoin(inputs, ", ") + ")";
}

// Each scan's table, columns and filters, without ids.
std::vector<std::string> Scans(const PlanPtr& plan) {
  std::vector<std::string> scans;
  Transform(plan, [&](const PlanPtr& node) {
    if (!node->As<Scan>()) return node;
    scans.push_back(DescribeNode(*node).arguments);
    RE2::GlobalReplace(&scans.back(), R"(#\d+L?|Location: , PushedFilters: )", "");
    return node;
  });
  return scans;
}

class OptimizerTest : public testing::Test {
 protected:
  PlanPtr Optimized(std::string_view text) {
    const sql::Statement statement = *sql::Parser(text).Next();
    expr::ColumnIds ids;
    decisions.clear();
    return Optimize(Resolve(*std::get<sql::QueryPtr>(statement.node), Tables(), {}, ids), settings,
                    ids, decisions);
  }
  std::string ShapeOf(std::string_view text) { return Shape(Optimized(text)); }

  Settings settings;
  std::vector<Decision> decisions;
};

TEST_F(OptimizerTest, FiltersAndColumnsReachTheScans) {
  const PlanPtr plan =
      Optimized("SELECT f.v FROM fact f LEFT JOIN dim d ON f.k = d.k WHERE d.k < 2 + 3");
  EXPECT_EQ(Shape(plan), "Inner(fact, dim)");
  EXPECT_THAT(Scans(plan), ElementsAre("fact[k, v] [(k < 5)]", "dim[k] [(k < 5)]"));
  EXPECT_EQ(plan->output.size(), 1);
}

TEST_F(OptimizerTest, AConditionThatCanFailStaysAtTheJoin) {
  EXPECT_THAT(Scans(Optimized("SELECT 1 FROM fact f JOIN dim d ON f.k = d.k WHERE 1 / f.v > 0")),
              ElementsAre("fact[k, v] []", "dim[k] []"));
}

TEST_F(OptimizerTest, WhatAllReadersOfACommonTableAskReachesItsScan) {
  const std::string first =
      "WITH t AS (SELECT k, sum(v) AS total FROM fact GROUP BY k) "
      "SELECT * FROM t WHERE k = 1 AND total > 0 UNION ALL ";
  EXPECT_THAT(Scans(Optimized(first + "SELECT * FROM t WHERE k = 2")),
              testing::Each("fact[k, v] [((k = 1) OR (k = 2))]"));
  EXPECT_THAT(Scans(Optimized(first + "SELECT * FROM t")), testing::Each("fact[k, v] []"));
}

TEST_F(OptimizerTest, JoinOrderComesFromSizes) {
  EXPECT_EQ(ShapeOf("SELECT 1 FROM wide w, dim d, fact f "
                    "WHERE f.v = w.k AND f.k = d.k AND d.s = 'rare'"),
            "Inner(wide, Inner(dim, fact))");
}

TEST_F(OptimizerTest, ExpressionsAndNullSafeEqualitiesAreKeys) {
  EXPECT_EQ(ShapeOf("SELECT 1 FROM fact f FULL JOIN dim d ON f.k + 1 <=> d.k"),
            "FullOuter(fact, dim)");
}

TEST_F(OptimizerTest, SubqueriesBecomeHashJoins) {
  EXPECT_EQ(ShapeOf("SELECT v FROM fact WHERE k IN (SELECT k FROM dim)"), "LeftSemi(fact, dim)");
  EXPECT_EQ(ShapeOf("SELECT v FROM fact f WHERE NOT EXISTS "
                    "(SELECT 1 FROM dim d WHERE d.k = f.k AND d.v > f.v)"),
            "LeftAnti(fact, dim)");
  EXPECT_EQ(ShapeOf("SELECT v FROM fact WHERE v = 1 OR k IN (SELECT k FROM dim)"),
            "Filter(ExistenceJoin(fact, dim))");
  EXPECT_EQ(ShapeOf("SELECT (SELECT count(*) FROM dim d WHERE d.k = f.k) FROM fact f"),
            "LeftOuter(fact, Final(Partial(dim)))");
  // The loop is over at most two rows: whether a key is NULL.
  EXPECT_EQ(ShapeOf("SELECT v FROM fact WHERE k NOT IN (SELECT k FROM dim)"),
            "LeftAntiLoop(LeftAnti(fact, dim), Final(Partial(dim)))");
}

TEST_F(OptimizerTest, ASemiJoinPassesAJoinThatKeepsItsRows) {
  const std::string query =
      "SELECT 1 FROM fact f JOIN dim d ON f.k = d.k WHERE d.v IN (SELECT v FROM wide)";
  EXPECT_EQ(ShapeOf(query), "Inner(fact, LeftSemi(dim, wide))");
}

TEST_F(OptimizerTest, FewOuterRowsNarrowASubquerysAggregate) {
  EXPECT_EQ(ShapeOf("SELECT (SELECT max(v) FROM wide w WHERE w.k = d.v) FROM dim d"),
            "LeftOuter(dim, Final(Partial(LeftSemi(wide, dim))))");
}

TEST_F(OptimizerTest, AnOrAcrossTablesFiltersEach) {
  EXPECT_THAT(Scans(Optimized("SELECT 1 FROM fact f JOIN dim d ON f.k = d.k "
                              "WHERE (f.v = 1 AND d.v = 2) OR d.v = 4")),
              ElementsAre("fact[k, v] []", "dim[k, v] [((v = 2) OR (v = 4))]"));
}

TEST_F(OptimizerTest, GroupingSetsCopyStatesAndNotRows) {
  EXPECT_EQ(ShapeOf("SELECT k, s, sum(v) FROM fact GROUP BY CUBE (k, s)"),
            "Final(Partial(Generate(Final(Partial(fact)))))");
}

TEST_F(OptimizerTest, EachDistinctBranchScansItsOwnColumns) {
  const PlanPtr plan =
      Optimized("SELECT k, count(DISTINCT v), count(DISTINCT s) FROM fact GROUP BY k");
  EXPECT_THAT(Scans(plan), ElementsAre("fact[k, v] []", "fact[k, s] []"));
  EXPECT_THAT(ShapeOf("SELECT count(DISTINCT f.v), count(*) FROM fact f JOIN dim d ON f.k = d.k"),
              HasSubstr("ReusedExchange(Inner(fact, dim))"));
}

TEST_F(OptimizerTest, AMedianIsOnePassOfAWindow) {
  EXPECT_EQ(ShapeOf("SELECT k, median(v), count(*) FROM fact GROUP BY k"), "Filter(Window(fact))");
  EXPECT_EQ(ShapeOf("SELECT percentile(v, array(0.5, 0.9)) FROM fact"),
            "Final(Partial(Filter(Window(fact))))");
}

TEST_F(OptimizerTest, AggregatesGoBelowAJoinThatTheyShrink) {
  const std::string query = "SELECT d.s, sum(f.v) FROM fact f JOIN dim d ON f.k = d.k GROUP BY d.s";
  EXPECT_EQ(ShapeOf(query), "Final(Partial(Inner(Final(Partial(fact)), dim)))");
  EXPECT_THAT(decisions, ElementsAre(Decision{"aggregate below join", "Inner join on k", true,
                                              "about 1,000,000 joined rows make about 1,000 "
                                              "groups: at least 4 times fewer"}));
  settings.Set(SettingName(Setting::kEagerAggregation), "false");
  EXPECT_EQ(ShapeOf(query), "Final(Partial(Inner(fact, dim)))");
}

TEST_F(OptimizerTest, ARefusalToAggregateBelowAJoinHasItsReason) {
  const std::pair<const char*, const char*> cases[] = {
      {"SELECT count(*) FROM dim d LEFT JOIN fact f ON f.k = d.k", "pads"},
      {"SELECT sum(d.v) FROM fact f JOIN dim d ON f.k = d.k", "reads the smaller side"},
      {"SELECT sum(1 / f.v) FROM fact f JOIN dim d ON f.k = d.k", "could fail"},
      {"SELECT first(f.v) FROM fact f JOIN dim d ON f.k = d.k", "no small state"},
      {"SELECT count(*) FROM fact f JOIN dim d ON f.k = d.k WHERE d.s = 'rare'", "keeps only"},
      {"SELECT count(*) FROM fact f JOIN wide w ON f.v = w.k", "not 4 times fewer"}};
  for (const auto& [query, reason] : cases) {
    Optimized(query);
    ASSERT_EQ(decisions.size(), 1) << query;
    EXPECT_FALSE(decisions[0].applied) << query;
    EXPECT_THAT(decisions[0].reason, HasSubstr(reason));
  }
}

TEST_F(OptimizerTest, LimitsBecomeTopRows) {
  EXPECT_EQ(ShapeOf("SELECT v + 1 FROM fact ORDER BY k LIMIT 5"),
            "TakeOrderedAndProject(LocalTakeOrdered(fact))");
  EXPECT_EQ(ShapeOf("SELECT max(v) FROM (SELECT v FROM fact ORDER BY k)"), "Final(Partial(fact))");
  const std::string ranked =
      " FROM (SELECT rank() OVER w AS r, lead(v) OVER w AS later FROM fact "
      "WINDOW w AS (PARTITION BY k ORDER BY v)) WHERE r <= 3";
  EXPECT_EQ(ShapeOf("SELECT r" + ranked), "Filter(Window(WindowGroupLimit(fact)))");
  EXPECT_THAT(ShapeOf("SELECT later" + ranked), Not(HasSubstr("WindowGroupLimit")));
}

TEST_F(OptimizerTest, AnEmptyStageCutsAJoinShort) {
  const PlanPtr join = Optimized("SELECT * FROM fact f LEFT JOIN dim d ON f.k = d.k");
  const PlanPtr empty = MakePlan(StageRead{std::make_shared<shuffle::Manifest>()}, {},
                                 join->inputs[kRightSide]->output);
  const PlanPtr cut = PropagateEmpty(WithInputs(join, {join->inputs[kLeftSide], empty}), decisions);
  EXPECT_EQ(Shape(cut), "fact");
  EXPECT_EQ(cut->output.size(), 6);
  EXPECT_EQ(decisions.back().reason, "the right side has 0 rows: the other side passes unmatched");
  EXPECT_EQ(PropagateEmpty(join, decisions), join);
}

TEST_F(OptimizerTest, EstimatesFollowFiltersThroughJoins) {
  const auto rows = [&](std::string_view query) { return Estimator().Of(Optimized(query)).rows; };
  EXPECT_NEAR(rows("SELECT v FROM fact WHERE k < 100"), 100'000, 1000);
  EXPECT_NEAR(rows("SELECT 1 FROM fact f JOIN dim d ON f.k = d.k WHERE d.s = 'x'"), 100'000, 1);
  EXPECT_EQ(rows("SELECT k FROM fact GROUP BY k"), 1000);
}

}  // namespace
}  // namespace skewproof::plan
