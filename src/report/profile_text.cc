#include "report/profile_text.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "common/text.h"
#include "common/wording.h"
#include "report/display_width.h"

namespace skewproof::report {
namespace {

using profile::KeyCount;
using profile::KeyProfile;
using profile::Shuffle;

// A job has many keys, and its JSON has all that is left out here.
constexpr size_t kKeysOfJobInput = 5;

std::string Bar(double share_of_longest) {
  constexpr int kCells = 20;
  std::string bar;
  for (auto cells = std::lround(share_of_longest * kCells); cells > 0; --cells) bar += "█";
  return bar.empty() ? "▏" : bar;
}

std::string Label(const KeyCount& count) {
  constexpr size_t kMostCharacters = 60;
  return Shorten(EscapeControls(profile::ValuesSql(count.values)), kMostCharacters);
}

std::string Range(const profile::Bounds& bounds) {
  return fmt::format("{} to {}", FormatCount(bounds.low), FormatCount(bounds.high));
}

/// The lines of one key.
class KeyView {
 public:
  KeyView(const KeyProfile& key, std::string& out)
      : key_(key), about_(key.sample ? "~" : ""), out_(out) {}

  void Line(std::string_view label, std::string_view text) {
    out_ += fmt::format("  {:<14}{}\n", label, EscapeControls(text));
  }

  void Figures() {
    const profile::Sample sample = key_.sample.value_or(profile::Sample{});
    if (key_.sample) {
      Line("Estimated (~)", fmt::format("from a {:.3g}% sample of {} rows, with 99% bounds",
                                        100 * sample.fraction, FormatCount(sample.rows)));
    }
    Line("Rows",
         fmt::format("{}, {}{}{}", Count(key_.rows, sample.all_rows), about_,
                     FormatBytes(key_.bytes), key_.sample ? "" : "; all figures are exact"));
    Line("Keys", fmt::format("{} distinct{}", Count(key_.distinct_keys, sample.distinct_keys),
                             IsUnique(key_) == true && key_.rows > 0 ? ", and unique" : ""));
    Line("NULL", Part(key_.null_rows, sample.null_rows));
    Line("Empty", Part(key_.empty_rows, sample.empty_rows));
    if (key_.top.empty()) return;
    Line("Top / median", fmt::format("{}{:.1f}: {} against {}{}", about_, key_.top_to_median,
                                     Counted(key_.top[0].rows, "row"), Median(), Caveat()));
    Partitions();
  }

  void Charts(size_t most_keys) {
    const auto first = [&](const std::vector<KeyCount>& list) {
      return std::span(list).first(std::min(most_keys, list.size()));
    };
    Chart("rows", first(key_.top), &KeyCount::rows);
    const bool is_same =
        std::ranges::equal(first(key_.top), first(key_.top_by_bytes), profile::HaveSameValues);
    if (!is_same) Chart("bytes", first(key_.top_by_bytes), &KeyCount::bytes);
  }

 private:
  std::string Count(int64_t count, const profile::Bounds& bounds) const {
    if (!key_.sample || bounds.low == bounds.high) return FormatCount(count);
    return fmt::format("~{} ({})", FormatCount(count), Range(bounds));
  }

  std::string Part(int64_t rows, const profile::Bounds& bounds) const {
    return fmt::format("{} row{}, {}{}", Count(rows, bounds), rows == 1 ? "" : "s", about_,
                       FormatShare(Share(rows, key_.rows)));
  }

  std::string Median() const {
    const double whole = std::floor(key_.median_rows);
    return FormatCount(static_cast<int64_t>(whole)) + (key_.median_rows - whole >= 0.5 ? ".5" : "");
  }

  /// Where the ratio and the verdict may mislead.
  std::string_view Caveat() const {
    if (key_.verdict != profile::Verdict::kOk) return "";
    if (key_.top[0].hot) return ", but there are so few keys that one has most rows";
    if (key_.top_by_bytes[0].hot) return ", but a key is hot by its bytes";
    if (key_.top_to_median < profile::kWatchRatio) return "";
    return key_.sample ? ", too few in the sample to be sure" : ", too few to matter";
  }

  void Partitions() {
    const profile::PartitionSize median = MedianPartition(key_);
    const auto largest =
        std::ranges::max_element(key_.partitions, {}, &profile::PartitionSize::bytes);
    const auto empty = std::ranges::count(key_.partitions, 0, &profile::PartitionSize::rows);
    Line("Partitions",
         fmt::format("{} in Spark{}; the median has {}{}, {}",
                     FormatCount(std::ssize(key_.partitions)),
                     empty > 0 && !key_.sample ? fmt::format(", {} empty", FormatCount(empty)) : "",
                     about_, Counted(median.rows, "row"), FormatBytes(median.bytes)));
    Line("",
         fmt::format("the largest, number {}, has {}{}, {}: {} of the bytes",
                     largest - key_.partitions.begin(), about_, Counted(largest->rows, "row"),
                     FormatBytes(largest->bytes), FormatShare(Share(largest->bytes, key_.bytes))));
  }

  void Chart(std::string_view measure, std::span<const KeyCount> counts,
             int64_t KeyCount::* length) {
    if (counts.empty() || key_.columns.empty()) return;
    const std::string title = fmt::format("Top by {}", measure);
    size_t width = title.size();
    for (const KeyCount& count : counts) width = std::max(width, DisplayWidth(Label(count)));
    constexpr std::string_view kRow = "  {}{} {:>14} {:>7} {:>11} {:>7}{}\n";
    const auto padding = [&](std::string_view text) {
      return std::string(width - DisplayWidth(text), ' ');
    };
    out_ += '\n' + fmt::format(kRow, title, padding(title), "rows", "share", "bytes", "share", "");
    for (const KeyCount& count : counts) {
      std::string remarks = "  " + Bar(Share(count.*length, counts[0].*length));
      if (count.hot) remarks += " hot";
      if (count.bounds) remarks += fmt::format(" ({})", Range(*count.bounds));
      if (count.hot && count.partner_rows) {
        remarks += fmt::format(", meets {}", FormatCount(*count.partner_rows));
      }
      const std::string label = Label(count);
      out_ +=
          fmt::format(kRow, label, padding(label), about_ + FormatCount(count.rows),
                      FormatShare(Share(count.rows, key_.rows)), about_ + FormatBytes(count.bytes),
                      FormatShare(Share(count.bytes, key_.bytes)), remarks);
    }
  }

  const KeyProfile& key_;
  const std::string about_;
  std::string& out_;
};

bool HasHotKey(const KeyProfile& key) { return !key.columns.empty() && !HotKeys(key).empty(); }

bool HasHotKey(const Shuffle& shuffle) {
  return !shuffle.folds_first &&
         std::ranges::any_of(shuffle.inputs, [](const KeyProfile& key) { return HasHotKey(key); });
}

/// The ratio cannot show a key that is one of very few, or that is large by its bytes alone.
std::string Judgement(profile::Verdict verdict, bool has_hot_key) {
  const bool hides_it = verdict == profile::Verdict::kOk && has_hot_key;
  return fmt::format("{}{}", VerdictName(verdict),
                     hides_it ? " by its ratio, but a key is hot" : "");
}

std::string Heading(const KeyProfile& key) {
  return EscapeControls(fmt::format("{}{}{}: {}", key.columns.empty() ? "no key" : KeyName(key),
                                    key.table.empty() ? "" : " of " + key.table,
                                    key.condition.empty() ? "" : " where " + key.condition,
                                    Judgement(key.verdict, HasHotKey(key)))) +
         '\n';
}

void AddJoinSide(const Shuffle& shuffle, size_t side, KeyView& view) {
  const profile::Join& join = shuffle.join.value();
  const profile::JoinSide& facts = join.sides[side];
  const KeyProfile& key = shuffle.inputs[side];
  if (facts.dropped_null_rows > 0) {
    view.Line("Dropped", fmt::format("{}{} more rows, whose key is NULL, are not shuffled",
                                     key.sample ? "~" : "", FormatCount(facts.dropped_null_rows)));
  }
  const std::optional<bool> unique = IsUnique(key);
  view.Line("Unique",
            !unique   ? "unknown: the sample has no key twice"
            : *unique ? "yes"
                      : fmt::format("no: keys with several rows: {}{}",
                                    key.sample ? "at least " : "", FormatCount(key.repeated_keys)));
  if (facts.unmatched_rows) {
    view.Line("Unmatched",
              fmt::format("{}{}, {}", join.exact ? "" : "~", Counted(*facts.unmatched_rows, "row"),
                          FormatShare(UnmatchedShare(shuffle, side).value_or(0))));
  }
  const std::string size = fmt::format("{}, and the limit is {}", FormatBytes(key.bytes),
                                       FormatBytes(join.broadcast_limit_bytes));
  view.Line("Broadcast", !facts.may_broadcast      ? "no: not this side of such a join"
                         : facts.safe_to_broadcast ? "safe: " + size
                         : key.sample              ? "not measured: ~" + size
                                                   : "not safe: " + size);
}

void AddShuffle(const Shuffle& shuffle, size_t number, std::string& out) {
  const std::string place = shuffle.span.line == 0
                                ? ""
                                : fmt::format(" at {}:{}", shuffle.span.line, shuffle.span.column);
  out +=
      fmt::format("\n{}. {}{}{}: {}\n", number, shuffle.join ? shuffle.join->type + " " : "",
                  KindName(shuffle.kind), place, Judgement(VerdictOf(shuffle), HasHotKey(shuffle)));
  if (shuffle.folds_first) out += "Spark folds each key's rows before this shuffle.\n";
  if (const std::optional<profile::Join>& join = shuffle.join) {
    out += fmt::format(
        "It gives {} {}{}.\n", join->exact ? "exactly" : "about", Counted(join->output_rows, "row"),
        !join->has_other_condition ? ""
        : join->exact ? fmt::format(", from {} pairs with equal keys", FormatCount(join->key_pairs))
                      : " by its keys alone, without the rest of its condition");
  }
  for (size_t side = 0; side < shuffle.inputs.size(); ++side) {
    const KeyProfile& key = shuffle.inputs[side];
    out += '\n';
    if (shuffle.join) out += side == 0 ? "Left, " : "Right, ";
    out += Heading(key);
    KeyView view(key, out);
    view.Figures();
    if (shuffle.join) AddJoinSide(shuffle, side, view);
    if (IsUnique(key) != true || key.null_rows > 1) view.Charts(kKeysOfJobInput);
  }
}

void AddComparison(const profile::Comparison& comparison, std::string& out) {
  const std::vector<std::string>& earlier = comparison.earlier_labels;
  out += fmt::format("\nStored as {}. ", comparison.label);
  if (earlier.empty()) {
    out += "There is no earlier profile to compare it with.\n";
    return;
  }
  out += EscapeControls(fmt::format("Compared with {}: {}", fmt::join(earlier, ", "),
                                    comparison.alerts.empty() ? "no alerts." : "")) +
         '\n';
  for (const profile::Alert& alert : comparison.alerts) {
    out += fmt::format("  ALERT {}\n", EscapeControls(alert.message));
  }
}

}  // namespace

std::string ProfileText(const profile::Profile& profile, const profile::Comparison* comparison) {
  std::string out;
  if (IsOfTable(profile)) {
    const KeyProfile& key = profile.shuffles[0].inputs[0];
    out += Heading(key);
    KeyView view(key, out);
    view.Figures();
    view.Charts(key.top.size());
  } else {
    const size_t count = profile.shuffles.size();
    const bool has_hot_key =
        std::ranges::any_of(profile.shuffles, [](const Shuffle& one) { return HasHotKey(one); });
    out += fmt::format("The job shuffles by a key in {}: {}\n",
                       Counted(std::ssize(profile.shuffles), "place"),
                       Judgement(VerdictOf(profile), has_hot_key));
    for (size_t i = 0; i < count; ++i) AddShuffle(profile.shuffles[i], i + 1, out);
  }
  for (const std::string& note : profile.notes) out += fmt::format("\n{}\n", EscapeControls(note));
  if (comparison != nullptr) AddComparison(*comparison, out);
  return out;
}

}  // namespace skewproof::report
