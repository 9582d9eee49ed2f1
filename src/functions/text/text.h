#pragma once

// What the functions on strings share.

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <string_view>

#include "functions/registry.h"
#include "functions/utf8.h"

namespace skewproof::functions {

using Text = std::string_view;

inline Text TextAt(const Column& plain, size_t row) {
  return plain.values.data<StringRef>()[row].view();
}

/// Throws Error when one value cannot be so long.
void CheckTextSize(size_t bytes);

/// A string column of what `write(row, out)` appends for each row.
template <class Write>
ColumnPtr BuildStrings(KernelInput& input, const Write& write) {
  auto column = AllocateColumn(input.result, input.rows);
  StringHeap heap;
  TextBuffer out;
  for (size_t row = 0; row < input.rows; ++row) {
    out.clear();
    if (!input.IsSkipped(row)) write(row, out);
    column->values.mutable_data<StringRef>()[row] = input.StoreText(row, out, heap);
  }
  column->strings = heap.owner();
  return column;
}

/// Arrays of strings. `split(row, add)` calls `add` with parts of the row's first argument.
template <class Split>
ColumnPtr BuildStringArrays(KernelInput& input, const Split& split) {
  auto arrays = AllocateColumn(input.result, input.rows);
  BudgetVector<StringRef> parts;
  parts.reserve(input.rows * 4);
  for (size_t row = 0; row < input.rows; ++row) {
    const auto first = static_cast<uint32_t>(parts.size());
    if (!input.IsSkipped(row)) split(row, [&](Text part) { parts.push_back(StringRef(part)); });
    if (parts.size() >= UINT32_MAX) throw OutOfBudget(std::ssize(parts), UINT32_MAX);
    arrays->values.mutable_data<ListRef>()[row] = {first,
                                                   static_cast<uint32_t>(parts.size() - first)};
  }
  auto items = AllocateColumn(TypeId::kString, parts.size());
  std::ranges::copy(parts, items->values.mutable_data<StringRef>());
  items->strings = input.args[0]->strings;
  arrays->children = {items};
  return arrays;
}

/// The bits that are set in eight bytes only if some are not ASCII.
inline constexpr uint64_t kTopBits = 0x8080'8080'8080'8080;

inline bool IsAscii(Text text) {
  constexpr size_t kWord = sizeof(uint64_t);
  uint64_t all = 0;
  if (text.size() < kWord) {
    for (const uint8_t byte : text) all |= byte;
  } else {
    for (size_t at = 0; at < text.size(); at += kWord) {  // The last word overlaps.
      uint64_t word;
      std::memcpy(&word, text.data() + std::min(at, text.size() - kWord), kWord);
      all |= word;
    }
  }
  return (all & kTopBits) == 0;
}

inline constexpr int32_t kInvalidCharacter = -1;

/// Removes the first character of `text`, which is not empty. A malformed one, as long as a Java
/// decoder takes it to be, gives kInvalidCharacter.
int32_t TakeCharacter(Text& text);

inline void AppendCharacter(int32_t code, TextBuffer& out) {
  if (code < 0x80 && code >= 0) return out.push_back(static_cast<char>(code));
  std::array<uint8_t, 4> bytes;
  const auto size = utf8proc_encode_char(code < 0 ? 0xFFFD : code, bytes.data());
  out.append(reinterpret_cast<const char*>(bytes.data()), size);
}

bool IsValidUtf8(Text text);

/// With U+FFFD for each malformed character. The result is `text` or lies in `out`.
Text MakeValidUtf8(Text text, TextBuffer& out);
std::string MakeValidUtf8(Text text);

/// `kernel`, with its string arguments made valid first. This is for the functions that Spark runs
/// on Java's strings, which cannot hold a malformed character.
Kernel OnValidText(Kernel kernel);

/// -1 for a byte that is no digit in any base up to 36.
constexpr int DigitValue(char byte) {
  if (byte >= '0' && byte <= '9') return byte - '0';
  const char lower = static_cast<char>(byte | 0x20);
  return lower >= 'a' && lower <= 'z' ? lower - 'a' + 10 : -1;
}

inline constexpr const char* kUpperDigits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";

/// Replaces what `out` holds by two of `digits` for each byte.
Text ToHex(Text bytes, const char* digits, TextBuffer& out);

/// The start of `text` as a SQL literal, for messages.
std::string Quoted(Text text);

/// For a function and its try_ twin: what a row that cannot be converted gives.
class Refusal {
 public:
  Refusal(const ScalarCall& call, const char* error_class, const char* wanted)
      : name_(call.name), span_(call.span), error_class_(error_class), wanted_(wanted) {}

  /// NULL in the try_ twin; otherwise throws Error.
  std::nullopt_t operator()(Text value) const;
  /// `kernel`, marked as able to fail unless this is the try_ twin.
  Kernel Mark(Kernel kernel) const {
    return Raising(name_.starts_with("try_") ? Raises::kNever : Raises::kUnlessTry,
                   std::move(kernel));
  }

 private:
  std::string name_;
  SourceSpan span_;
  const char* error_class_;
  const char* wanted_;
};

}  // namespace skewproof::functions
