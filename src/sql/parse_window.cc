#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "common/suggestion.h"
#include "sql/grammar.h"

namespace skewproof::sql {
namespace {

FrameBound ParseBound(Cursor& cursor) {
  using enum FrameBound::Kind;
  if (cursor.Accept("UNBOUNDED PRECEDING")) return {kUnboundedPreceding};
  if (cursor.Accept("UNBOUNDED FOLLOWING")) return {kUnboundedFollowing};
  if (cursor.Accept("CURRENT ROW")) return {kCurrentRow};
  ExprPtr offset = ParseValueExpression(cursor);
  if (cursor.Accept("PRECEDING")) return {kPreceding, std::move(offset)};
  if (cursor.Accept("FOLLOWING")) return {kFollowing, std::move(offset)};
  cursor.Fail("PRECEDING or FOLLOWING");
}

Frame ParseFrame(Cursor& cursor) {
  const Token& word = cursor.Take();
  Frame frame{.range = word.value == "RANGE"};
  const bool between = cursor.Accept("BETWEEN");
  frame.start = ParseBound(cursor);
  if (between) {
    cursor.Expect("AND");
    frame.end = ParseBound(cursor);
  }
  frame.span = cursor.From(word.span);
  return frame;
}

/// Reads `name` or `(name)`, if that is what stands here.
std::optional<Name> AcceptWindowName(Cursor& cursor) {
  if (cursor.At("(") && !(cursor.AtName(1) && cursor.At(")", 2))) return std::nullopt;
  const bool enclosed = cursor.Accept("(");
  Name name = cursor.ExpectName("a window");
  if (enclosed) cursor.Expect(")");
  return name;
}

std::shared_ptr<const WindowSpec> FindWindow(const NamedWindows& windows, const Name& name) {
  const auto found = windows.find(absl::AsciiStrToLower(name.text));
  if (found != windows.end()) return found->second;
  std::vector<std::string> names;
  for (const auto& entry : windows) names.push_back(entry.first);
  const std::string advice =
      names.empty() ? " Define it in a WINDOW clause." : Suggestion(name.text, names);
  throw Error("MISSING_WINDOW_SPECIFICATION", name.span,
              fmt::format("There is no window `{}`.{}", name.text, advice));
}

void ParseWindowClause(Cursor& cursor) {
  // One window may name another that is defined after it.
  std::vector<std::pair<std::string, Name>> synonyms;
  NamedWindows windows;
  cursor.Expect("WINDOW");
  do {
    const Name name = cursor.ExpectName("a window's name");
    const auto [entry, is_new] = windows.emplace(absl::AsciiStrToLower(name.text), nullptr);
    if (!is_new) {
      throw Error("INVALID_SQL_SYNTAX.REPETITIVE_WINDOW_DEFINITION", name.span,
                  fmt::format("The window `{}` is defined twice. Rename one.", name.text));
    }
    cursor.Expect("AS");
    if (const std::optional<Name> other = AcceptWindowName(cursor)) {
      synonyms.emplace_back(entry->first, *other);
    } else {
      entry->second = ParseWindow(cursor);
    }
  } while (cursor.Accept(","));
  std::erase_if(windows, [](const auto& entry) { return entry.second == nullptr; });
  cursor.windows() = windows;
  for (const auto& [name, other] : synonyms) cursor.windows()[name] = FindWindow(windows, other);
}

}  // namespace

SortItem ParseSortItem(Cursor& cursor) {
  SortItem item{ParseExpression(cursor)};
  item.ascending = cursor.Accept("ASC") || !cursor.Accept("DESC");
  item.nulls_first = item.ascending;
  if (cursor.Accept("NULLS")) {
    if (!cursor.AtAny({"FIRST", "LAST"})) cursor.Fail("FIRST or LAST");
    item.nulls_first = cursor.Take().value == "FIRST";
  }
  return item;
}

std::shared_ptr<const WindowSpec> ParseWindow(Cursor& cursor) {
  if (const std::optional<Name> name = AcceptWindowName(cursor)) {
    return FindWindow(cursor.windows(), *name);
  }
  const SourceSpan start = cursor.Take().span;
  auto window = std::make_shared<WindowSpec>();
  // In a window, Spark's CLUSTER BY partitions and does not sort.
  if (cursor.Accept("PARTITION BY") || cursor.Accept("DISTRIBUTE BY") ||
      cursor.Accept("CLUSTER BY")) {
    window->partition_by = cursor.List(ParseExpression);
  }
  if (cursor.Accept("ORDER BY") || cursor.Accept("SORT BY")) {
    window->order_by = cursor.List(ParseSortItem);
  }
  if (cursor.AtAny({"ROWS", "RANGE"})) window->frame = ParseFrame(cursor);
  cursor.Expect(")");
  window->span = cursor.From(start);
  return window;
}

bool AtWindowClause(const Cursor& cursor, size_t ahead) {
  return cursor.At("WINDOW", ahead) && cursor.AtName(ahead + 1) && cursor.At("AS", ahead + 2) &&
         !cursor.At("FROM", ahead + 1);
}

void LoadWindowClause(Cursor& cursor) {
  cursor.windows().clear();
  const size_t start = cursor.position();
  for (size_t ahead = 1; !cursor.At(Token::Kind::kEnd, ahead); ahead = cursor.After(ahead)) {
    if (cursor.AtAny({")", "SELECT"}, ahead)) return;
    if (AtWindowClause(cursor, ahead)) {
      cursor.Seek(start + ahead);
      ParseWindowClause(cursor);
      cursor.Seek(start);
      return;
    }
  }
}

void SkipWindowClause(Cursor& cursor) {
  if (!AtWindowClause(cursor)) return;
  cursor.Take();
  do {
    cursor.ExpectName("a window's name");
    cursor.Expect("AS");
    cursor.Seek(cursor.position() + cursor.After(0));
  } while (cursor.Accept(","));
}

}  // namespace skewproof::sql
