#include "functions/text/text.h"

#include <fmt/format.h>

#include <bit>

#include "common/controls.h"
#include "functions/format.h"

namespace skewproof::functions {
namespace {

bool AreAllValid(std::span<const StringRef> texts) {
  StringRef last{};  // A constant is checked once.
  for (const StringRef& text : texts) {
    if (text.is_inline() && ((text.head() | text.tail()) & kTopBits) == 0) continue;
    if (text.head() == last.head() && text.tail() == last.tail()) continue;
    if (!IsValidUtf8(text.view())) return false;
    last = text;
  }
  return true;
}

ColumnPtr WithValidText(const ColumnPtr& plain) {
  if (plain->type != TypeId::kString ||
      AreAllValid({plain->values.data<StringRef>(), plain->size})) {
    return plain;
  }
  auto valid = AllocateColumn(TypeId::kString, plain->size);
  StringHeap heap;
  TextBuffer out;
  for (size_t row = 0; row < plain->size; ++row) {
    const Text text = MakeValidUtf8(TextAt(*plain, row), out);
    CheckTextSize(text.size());
    valid->values.mutable_data<StringRef>()[row] = heap.Add(text);
  }
  valid->validity = plain->validity;
  valid->strings = heap.owner();
  return valid;
}

}  // namespace

int32_t TakeCharacter(Text& text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  text.remove_prefix(1);
  if (lead < 0x80) return lead;
  if (lead < 0xC2 || lead > 0xF4) return kInvalidCharacter;
  const int size = std::countl_one(lead);
  int32_t code = lead & (0x7F >> size);
  // The second byte's range rules out overlong forms, surrogates and codes past the last.
  uint8_t least = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
  uint8_t most = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
  for (int i = 1; i < size; ++i, least = 0x80, most = 0xBF) {
    const uint8_t byte = text.empty() ? 0 : text[0];
    if (byte < least || byte > most) return kInvalidCharacter;
    code = code << 6 | (byte & 0x3F);
    text.remove_prefix(1);
  }
  return code;
}

bool IsValidUtf8(Text text) { return IsAscii(text) || IsUtf8(text); }

Text MakeValidUtf8(Text text, TextBuffer& out) {
  if (IsAscii(text)) return text;
  out.clear();
  while (!text.empty()) AppendCharacter(TakeCharacter(text), out);
  return out;
}

std::string MakeValidUtf8(Text text) {
  TextBuffer buffer;
  return std::string(MakeValidUtf8(text, buffer));
}

Kernel OnValidText(Kernel kernel) {
  kernel.run = [run = std::move(kernel.run)](KernelInput& input) {
    std::vector<ColumnPtr> args(input.args.size());
    std::ranges::transform(input.args, args.begin(), WithValidText);
    input.args = args;
    return run(input);
  };
  return kernel;
}

void CheckTextSize(size_t bytes) {
  if (bytes <= kMaxTextBytes) return;
  throw Error("EXCEED_LIMIT_LENGTH",
              "A string would be longer than 2 GiB, the limit for one value. Make it from less.");
}

Text ToHex(Text bytes, const char* digits, TextBuffer& out) {
  out.resize(bytes.size() * 2);
  char* next = out.data();
  for (const uint8_t byte : bytes) {
    *next++ = digits[byte >> 4];
    *next++ = digits[byte & 15];
  }
  return out;
}

std::string Quoted(Text text) {
  constexpr size_t kShownCharacters = 100;
  const Text shown = text.substr(0, SkipCharacters(text, 0, kShownCharacters));
  return ToSql(Value::String(std::string(shown))) + (shown.size() < text.size() ? "..." : "");
}

std::nullopt_t Refusal::operator()(Text value) const {
  if (name_.starts_with("try_")) return std::nullopt;
  const bool has_twin = FindScalarFunction("try_" + name_) != nullptr;
  throw Error(
      error_class_, span_,
      fmt::format("`{}` fails: {} is not {}. Correct it{}.", name_, Quoted(value), wanted_,
                  has_twin ? fmt::format(", or use try_{} to get NULL instead", name_) : ""));
}

}  // namespace skewproof::functions
