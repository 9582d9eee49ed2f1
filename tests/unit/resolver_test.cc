// What SQL tests cannot see: names, the places of errors, and the shapes of plans.

#include "plan/resolver.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <map>

#include "common/suggestion.h"
#include "plan/rules/rewriting.h"
#include "sql/parser.h"

namespace skewproof::plan {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

sql::QueryPtr Parse(const std::string& text) {
  return std::get<sql::QueryPtr>(sql::Parser(text).Next()->node);
}

class ResolverTest : public testing::Test, public Catalog {
 public:
  ResolverTest() {
    AddView("events", "VALUES (1, 'a') AS v(user_id, url)");
    AddView("users", "VALUES (1) AS v(user_id)");
  }

  Found Find(std::span<const std::string> parts, const View* /*reader*/) const override {
    return {views_.contains(parts[0]) ? Relation(views_.at(parts[0])) : Relation()};
  }
  std::vector<std::string> Names() const override { return {"events", "users"}; }

  void AddView(const std::string& name, const std::string& text) { views_[name] = {Parse(text)}; }
  PlanPtr Resolved(const std::string& text) { return Resolve(*Parse(text), *this, {}, ids_); }

  std::vector<std::string> ColumnNames(const std::string& text) {
    const PlanPtr plan = Resolved(text);
    std::vector<std::string> names;
    for (const Attribute& column : plan->output) names.push_back(column.name);
    return names;
  }

  std::string Failure(const std::string& text) {
    try {
      Resolved(text);
    } catch (const Error& error) {
      return fmt::format("{}:{} {} {}", error.span().line, error.span().column, error.error_class(),
                         error.what());
    }
    return "none";
  }

  /// From the top down.
  template <class Op>
  std::vector<Op> Nodes(const std::string& text) {
    std::vector<Op> nodes;
    AnyNode(Resolved(text), [&](const Plan& node) {
      if (const Op* op = node.As<Op>()) nodes.push_back(*op);
      return false;
    });
    return nodes;
  }

 private:
  std::map<std::string, View> views_;
  expr::ColumnIds ids_;
};

TEST_F(ResolverTest, NamesColumnsAsSparkDoes) {
  EXPECT_THAT(ColumnNames("SELECT e.URL, url, user_id + 1, 'x', 1.50, NULL, -user_id, "
                          "CAST(user_id AS STRING), CAST(1 AS DOUBLE), url IS NULL FROM events e"),
              ElementsAre("URL", "url", "(user_id + 1)", "x", "1.50", "NULL", "(- user_id)",
                          "user_id", "CAST(1 AS DOUBLE)", "(url IS NULL)"));
  EXPECT_THAT(ColumnNames("SELECT COUNT(*), count(DISTINCT url), (SELECT 1) FROM events"),
              ElementsAre("count(1)", "count(DISTINCT url)", "scalarsubquery()"));
  EXPECT_THAT(ColumnNames("SELECT max(url) OVER (ORDER BY user_id DESC) FROM events"),
              ElementsAre("max(url) OVER (ORDER BY user_id DESC NULLS LAST RANGE BETWEEN "
                          "UNBOUNDED PRECEDING AND CURRENT ROW)"));
}

TEST(Suggestion, ListsTheNamesWhenNoneIsClose) {
  const std::vector<std::string> names = {"fare", "driver", "fare"};
  EXPECT_EQ(Suggestion("DRIVR", names), " Did you mean `driver`?");
  EXPECT_EQ(Suggestion("orders", names), " There are `driver`, `fare`.");
}

TEST_F(ResolverTest, GivesThePlaceAndTheNearestName) {
  EXPECT_EQ(Failure("SELECT url,\n  usr_id FROM events"),
            "2:3 UNRESOLVED_COLUMN.WITH_SUGGESTION No column `usr_id`. Did you mean `user_id`?");
  EXPECT_THAT(Failure("SELECT u.url FROM events e, users u"), HasSubstr("mean `e`.`url`?"));
  EXPECT_EQ(Failure("SELECT 1 FROM event"),
            "1:15 TABLE_OR_VIEW_NOT_FOUND No table or view `event`. Did you mean `events`?");
  EXPECT_THAT(Failure("SELECT row_numbr()"), HasSubstr("mean `row_number`?"));
  EXPECT_THAT(Failure("SELECT user_id, url FROM events GROUP BY 1"),
              HasSubstr("1:17 MISSING_AGGREGATION `url`"));
}

TEST_F(ResolverTest, MakesOneWindowForEachPartitionAndOrder) {
  const std::vector<Window> windows = Nodes<Window>(
      "SELECT rank() OVER (PARTITION BY url ORDER BY user_id + 1), count(*) OVER (), "
      "1 + sum(user_id) OVER (PARTITION BY url ORDER BY user_id + 1 ROWS 1 PRECEDING) FROM events");
  ASSERT_EQ(windows.size(), 2);
  EXPECT_EQ(windows[0].calls.size(), 1);
  EXPECT_EQ(windows[1].calls.size(), 2);
}

TEST_F(ResolverTest, ComputesARepeatedAggregateOnce) {
  EXPECT_EQ(Nodes<Aggregate>("SELECT count(*) FROM events HAVING count(1) > 0 ORDER BY COUNT(*)")
                .at(0)
                .calls.size(),
            1);
}

TEST_F(ResolverTest, SharesOnlyWhatIsCostlyAndReadTwice) {
  const std::string costly = "WITH c AS (SELECT DISTINCT url FROM events) ";
  EXPECT_EQ(Nodes<Shared>(costly + "SELECT 1 FROM c, c d").size(), 1);
  EXPECT_EQ(Nodes<Shared>(costly + "SELECT 1 FROM c").size(), 0);
  EXPECT_EQ(Nodes<Shared>("WITH c AS (SELECT url FROM events) SELECT 1 FROM c, c d").size(), 0);
}

TEST_F(ResolverTest, GivesAHintToTheNearestJoin) {
  const auto hints = [&](const std::string& hint) {
    std::vector<JoinHint> found;
    for (const Join& join : Nodes<Join>(fmt::format(
             "SELECT /*+ {} */ 1 FROM events e, users, (SELECT * FROM events) s", hint))) {
      found.push_back(join.hint);
    }
    return found;
  };
  using enum JoinHint;
  EXPECT_THAT(hints("BROADCAST(E)"), ElementsAre(kNone, kBroadcastLeft));
  EXPECT_THAT(hints("MERGE(users), BROADCAST(s)"), ElementsAre(kBroadcastRight, kShuffle));
  EXPECT_THAT(hints("SHUFFLE_HASH(e), BROADCAST(users)"), ElementsAre(kNone, kBroadcastRight));
  EXPECT_THAT(hints("BROADCAST(events)"), ElementsAre(kNone, kNone));
}

TEST_F(ResolverTest, RefusesViewsThatNeverEnd) {
  AddView("loop", "SELECT * FROM loop");
  EXPECT_THAT(Failure("SELECT * FROM loop"), HasSubstr("RECURSIVE_VIEW"));

  AddView("v0", "SELECT 1");
  for (int i = 1; i <= 40; ++i) {
    AddView(fmt::format("v{}", i), fmt::format("SELECT * FROM v{0} UNION ALL TABLE v{0}", i - 1));
  }
  EXPECT_THAT(Failure("SELECT * FROM v40"), HasSubstr("more than 100,000 operators"));
}

TEST_F(ResolverTest, RefusesNamesThatDoubleAtEachStep) {
  std::string tables = "WITH c0 AS (SELECT 1 AS a)";
  std::string aliases = "SELECT id AS a0";
  for (int i = 1; i <= 40; ++i) {
    tables += fmt::format(", c{0} AS (SELECT x.a FROM c{1} x, c{1} y)", i, i - 1);
    aliases += fmt::format(", a{1} - a{1} AS a{0}", i, i - 1);
  }
  EXPECT_THAT(Failure(tables + " TABLE c40"), HasSubstr("more than 100,000 operators"));
  EXPECT_THAT(Failure(aliases + " FROM range(1) GROUP BY ALL"), HasSubstr("2,000,000 expressions"));
}

TEST_F(ResolverTest, RefusesAChainOfNamesTooDeepToWalk) {
  std::string text = "WITH c0 AS (SELECT 1)";
  for (int i = 1; i <= 2000; ++i) text += fmt::format(", c{} AS (SELECT * FROM c{})", i, i - 1);
  EXPECT_THAT(Failure(text + " SELECT * FROM c2000"), HasSubstr("more than 1,000 levels"));
}

}  // namespace
}  // namespace skewproof::plan
