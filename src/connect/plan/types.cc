#include "connect/plan/types.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/controls.h"
#include "common/interval.h"
#include "expr/bind.h"
#include "expr/evaluator.h"
#include "sql/parser.h"

namespace skewproof::connect {
namespace {

using DataType = proto::DataType;
using Literal = proto::Expression::Literal;

Type DecimalType(int precision, int scale) {
  if (precision < 1 || precision > Type::kMaxPrecision || scale < 0 || scale > precision) {
    throw Error("DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION",
                fmt::format("There is no decimal({},{}): it has 1 to 38 digits, and its scale is "
                            "at most that many.",
                            precision, scale));
  }
  return Type::Decimal(precision, scale);
}

/// The protocol counts the fields of each kind of interval from 0.
template <class Interval>
Type IntervalType(const Interval& given, IntervalField first, IntervalField last) {
  const int offset = static_cast<int>(first);
  const int count = static_cast<int>(last) - offset + 1;
  const int start = given.start_field();
  const int end = given.has_end_field() ? given.end_field() : count - 1;
  if (start < 0 || start > end || end >= count) {
    throw Error("INVALID_INTERVAL_FORMAT", "The fields of an interval type are out of order.");
  }
  return Type::Interval(static_cast<IntervalField>(offset + start),
                        static_cast<IntervalField>(offset + end));
}

template <class Interval>
void SetFields(const Type& type, IntervalField first, Interval& out) {
  out.set_start_field(static_cast<int>(type.start_field()) - static_cast<int>(first));
  out.set_end_field(static_cast<int>(type.end_field()) - static_cast<int>(first));
}

Type TypeOf(const DataType& type, Nullability& nullability) {
  const auto part = [&](const DataType& inner, bool nullable) {
    return TypeOf(inner, nullability.parts.emplace_back(Nullability{nullable}));
  };
  switch (type.kind_case()) {
    case DataType::kNull:
      return TypeId::kNull;
    case DataType::kBinary:
      return TypeId::kBinary;
    case DataType::kBoolean:
      return TypeId::kBoolean;
    case DataType::kByte:
      return TypeId::kByte;
    case DataType::kShort:
      return TypeId::kShort;
    case DataType::kInteger:
      return TypeId::kInt;
    case DataType::kLong:
      return TypeId::kLong;
    case DataType::kFloat:
      return TypeId::kFloat;
    case DataType::kDouble:
      return TypeId::kDouble;
    case DataType::kDate:
      return TypeId::kDate;
    case DataType::kTimestamp:
      return TypeId::kTimestamp;
    case DataType::kTimestampNtz:
      return TypeId::kTimestampNtz;
    case DataType::kCalendarInterval:
      return TypeId::kCalendarInterval;
    case DataType::kString:
      if (!type.string().collation().empty() && type.string().collation() != "UTF8_BINARY") {
        ThrowUnsupported({}, "The collation " + type.string().collation());
      }
      return TypeId::kString;
    case DataType::kChar:
    case DataType::kVarChar:
      return TypeId::kString;
    case DataType::kDecimal:
      return DecimalType(type.decimal().has_precision() ? type.decimal().precision() : 10,
                         type.decimal().scale());
    case DataType::kYearMonthInterval:
      return IntervalType(type.year_month_interval(), IntervalField::kYear, IntervalField::kMonth);
    case DataType::kDayTimeInterval:
      return IntervalType(type.day_time_interval(), IntervalField::kDay, IntervalField::kSecond);
    case DataType::kArray:
      return Type::Array(part(type.array().element_type(), type.array().contains_null()));
    case DataType::kMap: {
      Type key = part(type.map().key_type(), false);
      return Type::Map(std::move(key),
                       part(type.map().value_type(), type.map().value_contains_null()));
    }
    case DataType::kStruct: {
      std::vector<Field> fields;
      for (const DataType::StructField& field : type.struct_().fields()) {
        fields.push_back({field.name(), part(field.data_type(), field.nullable())});
      }
      return Type::Struct(std::move(fields));
    }
    case DataType::kUnparsed:
      return sql::ParseSchema(type.unparsed().data_type_string());
    default:
      ThrowUnsupported({}, fmt::format("The type `{}`", KindOf(type, type.kind_case())));
  }
}

Value Converted(Value value, const Type& type) {
  if (value.type == type) return value;
  return expr::EvaluateConstant(expr::BindCast(expr::MakeLiteral(std::move(value)), type));
}

/// As in Spark, its type is the wider of the digits' own and the one that is given.
Value DecimalValue(const Literal::Decimal& decimal) {
  const sql::ExprPtr parsed = sql::ParseStoredExpression(decimal.value() + "BD");
  const auto* literal = parsed->As<sql::Literal>();
  if (literal == nullptr || literal->value.type.id() != TypeId::kDecimal) {
    throw Error("CANNOT_PARSE_DECIMAL", fmt::format("{} is not a decimal.", decimal.value()));
  }
  const Type& own = literal->value.type;
  const int scale = std::max(own.scale(), decimal.scale());
  return Converted(literal->value,
                   DecimalType(std::max({own.precision(), decimal.precision(), scale}), scale));
}

Value ArrayValue(const Literal& literal) {
  std::vector<Value> items;
  for (const Literal& item : literal.array().elements()) items.push_back(FromProto(item));
  std::vector<Type> types = {TypeId::kNull};
  for (const Value& item : items) types.push_back(item.type);
  const Type element = expr::CommonType(types).value_or(types.back());
  for (Value& item : items) item = Converted(std::move(item), element);
  return {Type::Array(element), std::move(items)};
}

}  // namespace

plan::DeclaredType FromProto(const proto::DataType& type) {
  plan::DeclaredType declared;
  declared.type = TypeOf(type, declared.nullability);
  return declared;
}

Value FromProto(const proto::Expression::Literal& literal) {
  switch (literal.literal_type_case()) {
    case Literal::kNull:
      return Value::Null(FromProto(literal.null()).type);
    case Literal::kBinary:
      return {TypeId::kBinary, literal.binary()};
    case Literal::kBoolean:
      return Value::Boolean(literal.boolean());
    case Literal::kByte:
      return Converted(Value::Int(literal.byte()), TypeId::kByte);
    case Literal::kShort:
      return Converted(Value::Int(literal.short_()), TypeId::kShort);
    case Literal::kInteger:
      return Value::Int(literal.integer());
    case Literal::kLong:
      return Value::Long(literal.long_());
    case Literal::kFloat:
      return {TypeId::kFloat, double{literal.float_()}};
    case Literal::kDouble:
      return Value::Double(literal.double_());
    case Literal::kDecimal:
      return DecimalValue(literal.decimal());
    case Literal::kString:
      return Value::String(literal.string());
    case Literal::kDate:
      return Value::Integer(TypeId::kDate, literal.date());
    case Literal::kTimestamp:
      return Value::Integer(TypeId::kTimestamp, literal.timestamp());
    case Literal::kTimestampNtz:
      return Value::Integer(TypeId::kTimestampNtz, literal.timestamp_ntz());
    case Literal::kYearMonthInterval:
      return Value::Integer(TypeId::kYearMonthInterval, literal.year_month_interval());
    case Literal::kDayTimeInterval:
      return Value::Integer(TypeId::kDayTimeInterval, literal.day_time_interval());
    case Literal::kCalendarInterval: {
      const Literal::CalendarInterval& parts = literal.calendar_interval();
      return Value::Integer(
          TypeId::kCalendarInterval,
          CalendarInterval::FromParts(parts.months(), parts.days(), parts.microseconds())
              .value()
              .Pack());
    }
    case Literal::kArray:
      return ArrayValue(literal);
    default:
      ThrowUnsupported({}, fmt::format("A constant of the kind `{}`",
                                       KindOf(literal, literal.literal_type_case())));
  }
}

void ToProto(const Type& type, const Nullability& nullability, proto::DataType& out) {
  const std::span<const Field> fields = type.fields();
  switch (type.id()) {
    case TypeId::kNull:
      out.mutable_null();
      break;
    case TypeId::kBoolean:
      out.mutable_boolean();
      break;
    case TypeId::kByte:
      out.mutable_byte();
      break;
    case TypeId::kShort:
      out.mutable_short_();
      break;
    case TypeId::kInt:
      out.mutable_integer();
      break;
    case TypeId::kLong:
      out.mutable_long_();
      break;
    case TypeId::kFloat:
      out.mutable_float_();
      break;
    case TypeId::kDouble:
      out.mutable_double_();
      break;
    case TypeId::kString:
      out.mutable_string()->set_collation("UTF8_BINARY");
      break;
    case TypeId::kBinary:
      out.mutable_binary();
      break;
    case TypeId::kDate:
      out.mutable_date();
      break;
    case TypeId::kTimestamp:
      out.mutable_timestamp();
      break;
    case TypeId::kTimestampNtz:
      out.mutable_timestamp_ntz();
      break;
    case TypeId::kCalendarInterval:
      out.mutable_calendar_interval();
      break;
    case TypeId::kDecimal:
      out.mutable_decimal()->set_precision(type.precision());
      out.mutable_decimal()->set_scale(type.scale());
      break;
    case TypeId::kYearMonthInterval:
      SetFields(type, IntervalField::kYear, *out.mutable_year_month_interval());
      break;
    case TypeId::kDayTimeInterval:
      SetFields(type, IntervalField::kDay, *out.mutable_day_time_interval());
      break;
    case TypeId::kArray:
      ToProto(fields[0].type, nullability.Part(0), *out.mutable_array()->mutable_element_type());
      out.mutable_array()->set_contains_null(nullability.Part(0).nullable);
      break;
    case TypeId::kMap:
      ToProto(fields[0].type, nullability.Part(0), *out.mutable_map()->mutable_key_type());
      ToProto(fields[1].type, nullability.Part(1), *out.mutable_map()->mutable_value_type());
      out.mutable_map()->set_value_contains_null(nullability.Part(1).nullable);
      break;
    case TypeId::kStruct:
      out.mutable_struct_();
      for (size_t i = 0; i < fields.size(); ++i) {
        if (!IsUtf8(fields[i].name)) {
          throw Error("INVALID_UTF8_STRING",
                      fmt::format("The name `{}` is not UTF-8, which Spark Connect needs.",
                                  fields[i].name));
        }
        DataType::StructField& field = *out.mutable_struct_()->add_fields();
        field.set_name(fields[i].name);
        field.set_nullable(nullability.Part(i).nullable);
        ToProto(fields[i].type, nullability.Part(i), *field.mutable_data_type());
      }
      break;
  }
}

std::string KindOf(const google::protobuf::Message& message, int field_number) {
  const auto* field = message.GetDescriptor()->FindFieldByNumber(field_number);
  return field != nullptr ? std::string(field->name()) : "unknown";
}

}  // namespace skewproof::connect
