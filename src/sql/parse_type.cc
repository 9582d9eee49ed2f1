#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <array>

#include "common/suggestion.h"
#include "sql/grammar.h"
#include "sql/parser.h"

namespace skewproof::sql {
namespace {

constexpr auto kPlainTypes = std::to_array<std::pair<std::string_view, TypeId>>({
    {"BOOLEAN", TypeId::kBoolean},
    {"TINYINT", TypeId::kByte},
    {"BYTE", TypeId::kByte},
    {"SMALLINT", TypeId::kShort},
    {"SHORT", TypeId::kShort},
    {"INT", TypeId::kInt},
    {"INTEGER", TypeId::kInt},
    {"BIGINT", TypeId::kLong},
    {"LONG", TypeId::kLong},
    {"FLOAT", TypeId::kFloat},
    {"REAL", TypeId::kFloat},
    {"DOUBLE", TypeId::kDouble},
    {"STRING", TypeId::kString},
    {"BINARY", TypeId::kBinary},
    {"DATE", TypeId::kDate},
    {"TIMESTAMP WITHOUT TIME ZONE", TypeId::kTimestampNtz},
    {"TIMESTAMP", TypeId::kTimestamp},
    {"TIMESTAMP_LTZ", TypeId::kTimestamp},
    {"TIMESTAMP_NTZ", TypeId::kTimestampNtz},
    {"VOID", TypeId::kNull},
});

int ParseSize(Cursor& cursor) {
  int size = 0;
  if (!cursor.At(Token::Kind::kNumber) || !absl::SimpleAtoi(cursor.Peek().value, &size)) {
    cursor.Fail("a whole number");
  }
  cursor.Take();
  return size;
}

Type ParseDecimal(Cursor& cursor) {
  const SourceSpan start = cursor.Take().span;
  if (!cursor.Accept("(")) return Type::Decimal(10, 0);
  const int precision = ParseSize(cursor);
  const int scale = cursor.Accept(",") ? ParseSize(cursor) : 0;
  cursor.Expect(")");
  if (precision < 1 || precision > Type::kMaxPrecision || scale > precision) {
    throw Error(precision > Type::kMaxPrecision ? "DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION"
                                                : "UNSUPPORTED_DATATYPE",
                cursor.From(start),
                fmt::format("A decimal has from 1 to {} digits, and a scale of at most its digits.",
                            Type::kMaxPrecision));
  }
  return Type::Decimal(precision, scale);
}

Field ParseField(Cursor& cursor) {
  std::string name = cursor.ExpectName("a field's name").text;
  cursor.Accept(":");
  Field field{std::move(name), ParseType(cursor)};
  if (cursor.At("NOT NULL")) ThrowUnsupported(cursor.here(), "NOT NULL in a type");
  if (cursor.Accept("COMMENT")) cursor.ExpectString();
  return field;
}

[[noreturn]] void ThrowUnknownType(Cursor& cursor) {
  if (cursor.AtAny({"VARIANT", "TIME", "GEOMETRY", "GEOGRAPHY"})) {
    ThrowUnsupported(cursor.here(), "The type " + cursor.Peek().value);
  }
  const Name name = cursor.ExpectName("a type");
  std::vector<std::string> known = {"DECIMAL", "INTERVAL", "ARRAY<...>", "MAP<...>", "STRUCT<...>"};
  for (const auto& [phrase, type] : kPlainTypes) known.emplace_back(phrase);
  throw Error("UNSUPPORTED_DATATYPE", name.span,
              fmt::format("There is no type `{}`.{}", name.text, Suggestion(name.text, known)));
}

}  // namespace

Type ParseType(Cursor& cursor) {
  const Cursor::Nesting nesting(cursor);
  for (const auto& [phrase, type] : kPlainTypes) {
    if (cursor.Accept(phrase)) return type;
  }
  if (cursor.Accept("INTERVAL")) return ParseIntervalType(cursor);
  if (cursor.AtAny({"DECIMAL", "DEC", "NUMERIC"})) return ParseDecimal(cursor);
  if (cursor.AtAny({"VARCHAR", "CHAR", "CHARACTER"})) {
    // Spark's casts ignore the length.
    const Token& word = cursor.Take();
    if (!cursor.Accept("(")) {
      throw Error("DATATYPE_MISSING_SIZE", word.span,
                  fmt::format("Write {}(10) with a length, or STRING.", word.value));
    }
    ParseSize(cursor);
    cursor.Expect(")");
    return TypeId::kString;
  }
  if (cursor.Accept("STRUCT <>") || cursor.Accept("STRUCT < >")) return Type::Struct({});
  Type type;
  if (cursor.Accept("ARRAY <")) {
    type = Type::Array(ParseType(cursor));
  } else if (cursor.Accept("MAP <")) {
    const Type key = ParseType(cursor);
    cursor.Expect(",");
    type = Type::Map(key, ParseType(cursor));
  } else if (cursor.Accept("STRUCT <")) {
    type = Type::Struct(cursor.List(ParseField));
  } else {
    ThrowUnknownType(cursor);
  }
  cursor.ExpectClosingAngle();
  return type;
}

Type ParseSchema(std::string_view text) {
  Lexer lexer(text);
  Cursor given(lexer.NextStatement());
  // What is read from text may always be NULL.
  std::vector<Token> tokens;
  while (!given.At(Token::Kind::kEnd)) {
    if (!given.Accept("NOT NULL")) tokens.push_back(given.Take());
  }
  tokens.push_back(given.Peek());
  Cursor cursor(std::move(tokens));
  const bool has_names = (cursor.AtName(1) || cursor.At(":", 1)) &&
                         !cursor.AtAny({"TIMESTAMP WITHOUT", "INTERVAL YEAR", "INTERVAL DAY"});
  Type type = has_names ? Type::Struct(cursor.List(ParseField)) : ParseType(cursor);
  if (!cursor.At(Token::Kind::kEnd) || lexer.SkipToStatement())
    cursor.Fail("the end of the schema");
  return type;
}

}  // namespace skewproof::sql
