#include "io/json/records.h"

#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>
#include <ranges>

#include "functions/json/options.h"
#include "io/text/text_options.h"

namespace skewproof::io {
namespace {

using functions::JsonKind;
using functions::JsonNode;

functions::JsonSyntax SyntaxOf(const Options& options) {
  return functions::ReadJsonOptions(options.by_lower_name, "UTC").syntax;
}

size_t BytesAfterLastLine(std::string_view text) {
  return std::ranges::find_if(text | std::views::reverse, IsLineEnd) - text.rbegin();
}

}  // namespace

JsonRecords::JsonRecords(std::shared_ptr<const InputFile> file, const Options& options,
                         int64_t begin, int64_t end, JsonMembers wanted)
    : blocks_(std::move(file), options, begin),
      document_(SyntaxOf(options)),
      is_multi_line_(options.Boolean("multiLine").value_or(false)),
      end_(end),
      matcher_(std::move(wanted)) {
  StartBlock();
}

void JsonRecords::StartBlock() {
  unread_ = blocks_.text();
  is_block_utf8_ = simdjson::validate_utf8(unread_);
  cut_bytes_ = BytesAfterLastLine(unread_);
  next_feed_ = nullptr;
}

void JsonRecords::Extend() {
  blocks_.Extend(blocks_.text().size() - unread_.size());
  StartBlock();
}

JsonRecord JsonRecords::Found(const JsonNode* node, std::string_view text) {
  fault_ = node == nullptr ? document_.rest() : std::string_view();
  place_ = node == nullptr ? fault_.data() : text.data();
  const bool is_object = node != nullptr && node->kind == JsonKind::kObject;
  is_utf8_ = !is_object || is_block_utf8_ || simdjson::validate_utf8(node->text);
  return {is_object && is_utf8_ ? node : nullptr, text};
}

// Moves to the next line that is not empty, and has all of it in the block. False at the end.
bool JsonRecords::SeekLine() {
  while (true) {
    while (!unread_.empty() && IsLineEnd(unread_[0])) unread_.remove_prefix(1);
    if (blocks_.offset() + (unread_.data() - blocks_.text().data()) >= end_) return false;
    if (unread_.size() > cut_bytes_) return true;
    if (blocks_.is_last()) return false;
    Extend();
  }
}

void JsonRecords::TakeLine() {
  if (next_feed_ == nullptr || next_feed_ < unread_.data()) {
    next_feed_ = unread_.data() + std::min(unread_.find('\n'), unread_.size());
  }
  line_ = {unread_.begin(), next_feed_};
  line_rest_ = line_ = line_.substr(0, line_.find('\r'));
  unread_.remove_prefix(line_.size());
}

std::optional<JsonRecord> JsonRecords::NextInLines() {
  while (item_ == items_end_) {
    while (line_rest_.empty() || (line_rest_ = document_.Skip(line_rest_)).empty()) {
      if (!SeekLine()) return std::nullopt;
      if (const JsonNode* object = matcher_.Match(unread_)) {
        unread_.remove_prefix(object->text.size());
        return Found(object, object->text);
      }
      TakeLine();
    }
    const JsonNode* value = document_.Parse(line_rest_);
    line_rest_ = value == nullptr ? "" : document_.rest();
    // Spark reads lines cut from an array too.
    if (line_rest_.starts_with(',')) line_rest_.remove_prefix(1);
    if (value == nullptr || value->kind != JsonKind::kArray) {
      if (value != nullptr && value->kind != JsonKind::kObject) line_rest_ = "";
      const JsonRecord record = Found(value, line_);
      if (record.object != nullptr && value->text.size() == line_.size()) matcher_.Learn(line_);
      return record;
    }
    item_ = value->begin();
    items_end_ = value->end();
  }
  return Found(std::exchange(item_, item_->end()), line_);
}

// The next character that is no blank; 0 at the end.
char JsonRecords::PeekInDocument() {
  while ((unread_ = document_.Skip(unread_)).empty() && !blocks_.is_last()) Extend();
  return unread_.empty() ? '\0' : unread_[0];
}

std::optional<JsonRecord> JsonRecords::NextInDocument() {
  // A word or an escape that the block cuts short fails at its start.
  constexpr size_t kLongestWord = 16;
  for (char next = PeekInDocument(); is_in_array_ ? next == ']' || next == ',' : next == '[';
       next = PeekInDocument()) {
    is_in_array_ = next != ']';
    unread_.remove_prefix(1);
  }
  if (unread_.empty() && !is_in_array_) return std::nullopt;
  const JsonNode* value = document_.Parse(unread_);
  while (value == nullptr && document_.rest().size() < kLongestWord && !blocks_.is_last()) {
    Extend();
    value = document_.Parse(unread_);
  }
  // Nothing tells where the next row starts, so this is an error in every mode.
  const JsonRecord record = Found(value, {unread_.begin(), document_.rest().begin()});
  if (value == nullptr) ThrowBadRow("");
  unread_ = document_.rest();
  return record;
}

std::string JsonRecords::WhyNoObject() const {
  if (!is_utf8_) return std::string(kNotUtf8);
  if (fault_.data() == nullptr) return "A row must be a JSON object.";
  if (!fault_.empty()) return fmt::format("The JSON is malformed at {}.", Excerpt(fault_));
  return is_multi_line_
             ? "The JSON is cut short."
             : "The JSON is cut short. If objects span lines, set the option `multiLine`.";
}

void JsonRecords::ThrowBadRow(std::string_view problem) const {
  const std::string message = problem.empty() ? WhyNoObject() : std::string(problem);
  const bool is_fatal = is_multi_line_ && fault_.data() != nullptr;
  blocks_.ThrowBadRow(blocks_.offset() + (place_ - blocks_.text().data()),
                      is_fatal ? message : fmt::format("{} {}", message, kBadRowAdvice));
}

bool SpansLines(std::shared_ptr<const InputFile> file, const Options& options) {
  const TextBlocks blocks(std::move(file), options);
  functions::JsonDocument document(SyntaxOf(options));
  const std::string_view text = document.Skip(blocks.text());
  if (text.starts_with('[')) return true;
  document.Parse(text);
  return std::any_of(text.begin(), document.rest().begin(), IsLineEnd);
}

}  // namespace skewproof::io
