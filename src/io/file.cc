#include "io/file.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <ostream>
#include <system_error>

#include "common/error.h"
#include "functions/utf8.h"

namespace skewproof::io {
namespace {

class StreamOutput final : public Output {
 public:
  explicit StreamOutput(std::ostream& stream) : stream_(stream) {}

  void Close() override { Check(stream_.flush()); }

 private:
  void Put(std::span<const std::string_view> pieces) override {
    for (const std::string_view piece : pieces)
      Check(stream_.write(piece.data(), static_cast<std::streamsize>(piece.size())));
  }

  static void Check(const std::ostream& stream) {
    if (stream.fail()) ThrowWriteFailed("the output", errno);
  }

  std::ostream& stream_;
};

}  // namespace

void Output::Write(std::span<const std::string_view> pieces) {
  Put(pieces);
  for (const std::string_view piece : pieces) position_ += std::ssize(piece);
}

std::unique_ptr<Output> OutputTo(std::ostream& stream) {
  return std::make_unique<StreamOutput>(stream);
}

bool IsHiddenName(std::string_view name) {
  return name.starts_with('.') || name.ends_with("._COPYING_") ||
         (name.starts_with('_') && name.find('=') == std::string_view::npos);
}

std::string FoldName(std::string_view name) {
  functions::TextBuffer folded;
  functions::ToLower(name, folded);
  return {folded.data(), folded.size()};
}

size_t FindField(std::span<const Field> fields, std::string_view name) {
  auto found = std::ranges::find(fields, name, &Field::name);
  if (found == fields.end()) {
    found = std::ranges::find(fields, FoldName(name),
                              [](const Field& field) { return FoldName(field.name); });
  }
  return found - fields.begin();
}

FieldPositions::FieldPositions(std::span<const Field> fields) : count_(fields.size()) {
  for (size_t i = 0; i < count_; ++i) {
    by_name_.emplace(fields[i].name, i);
    by_folded_name_.emplace(FoldName(fields[i].name), i);
  }
}

size_t FieldPositions::Find(const std::string& name) const {
  if (const auto exact = by_name_.find(name); exact != by_name_.end()) return exact->second;
  const auto folded = by_folded_name_.find(FoldName(name));
  return folded == by_folded_name_.end() ? count_ : folded->second;
}

void ThrowWriteFailed(std::string_view path, int error_number) {
  std::string_view advice;
  if (error_number == ENOSPC || error_number == EDQUOT || error_number == EFBIG) {
    advice = " Free some space, or write somewhere else.";
  } else if (error_number == ENAMETOOLONG) {
    advice = " A folder's name, with a partition's column and value, may have 255 bytes.";
  }
  throw Error("TASK_WRITE_FAILED",
              fmt::format("Cannot write {}: {}.{}", path,
                          std::generic_category().message(error_number), advice));
}

}  // namespace skewproof::io
