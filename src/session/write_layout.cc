#include "session/write_layout.h"

#include <absl/strings/match.h>
#include <fmt/format.h>

#include <algorithm>

#include "common/suggestion.h"

namespace skewproof::session {
namespace {

using plan::PlanPtr;

/// A plan that also gives the columns of the order that it asks for.
struct Ordered {
  PlanPtr plan;
  std::vector<plan::SortKey> keys;  ///< Empty when it asks for none.
  bool global = false;
};

bool KeepsOrder(const plan::Plan& node) {
  return node.As<plan::Project>() != nullptr || node.As<plan::Filter>() != nullptr ||
         node.As<plan::Limit>() != nullptr;
}

/// Finds the topmost sort and carries its keys up. The sort itself goes, as the caller sorts
/// again, unless it picks the rows of a limit.
Ordered LiftOrder(const PlanPtr& node, bool under_limit) {
  if (const auto* sort = node->As<plan::Sort>()) {
    return {under_limit || sort->limit ? node : node->inputs[0], sort->keys, sort->global};
  }
  if (!KeepsOrder(*node)) return {node};
  Ordered ordered = LiftOrder(node->inputs[0], under_limit || node->As<plan::Limit>() != nullptr);
  plan::Operator op = node->op;
  expr::Schema output = node->output;
  const expr::Schema& input = ordered.plan->output;
  for (const plan::SortKey& key : ordered.keys) {
    if (std::ranges::count(output, key.column, &expr::Attribute::id) > 0) continue;
    output.push_back(input[expr::PositionOf(input, key.column)]);
    if (auto* project = std::get_if<plan::Project>(&op)) {
      project->expressions.push_back(expr::MakeColumnRef(output.back()));
    }
  }
  if (node->As<plan::Limit>() != nullptr) output = input;
  ordered.plan = plan::MakePlan(std::move(op), {ordered.plan}, std::move(output), node->span);
  return ordered;
}

bool AsksForLayout(const plan::Plan& node) {
  if (node.As<plan::Repartition>() != nullptr) return true;
  return KeepsOrder(node) && node.As<plan::Limit>() == nullptr && AsksForLayout(*node.inputs[0]);
}

}  // namespace

std::vector<int> FolderPositions(const expr::Schema& schema, std::span<const std::string> names) {
  std::vector<std::string> columns;
  for (const expr::Attribute& column : schema) columns.push_back(column.name);
  std::vector<int> positions;
  for (const std::string& name : names) {
    const auto found = std::ranges::find_if(
        columns, [&](const std::string& column) { return absl::EqualsIgnoreCase(column, name); });
    if (found == columns.end()) {
      throw Error("UNRESOLVED_COLUMN.WITH_SUGGESTION",
                  fmt::format("The result has no column `{}` to partition by.{}", name,
                              Suggestion(name, columns)));
    }
    const auto position = static_cast<int>(found - columns.begin());
    if (std::ranges::count(positions, position) > 0) {
      throw Error("COLUMN_ALREADY_EXISTS",
                  fmt::format("The partition column `{}` is named twice.", name));
    }
    positions.push_back(position);
  }
  return positions;
}

PlanPtr ArrangeByFolder(const PlanPtr& resolved, std::span<const int> positions) {
  if (positions.empty()) return resolved;
  std::vector<expr::ColumnId> folders;
  for (const int position : positions) folders.push_back(resolved->output[position].id);

  Ordered ordered = LiftOrder(resolved, false);
  if (!ordered.global && !AsksForLayout(*ordered.plan)) {
    ordered.plan = plan::MakeAbove(
        plan::Repartition{
            .kind = plan::Repartition::Kind::kRebalance, .keys = folders, .for_folders = true},
        ordered.plan);
  }
  plan::Sort sort{.global = ordered.global};
  for (const expr::ColumnId folder : folders) sort.keys.push_back({folder, {}});
  for (const plan::SortKey& key : ordered.keys) {
    if (std::ranges::count(folders, key.column) == 0) sort.keys.push_back(key);
  }
  return plan::MakeSelection(plan::MakeAbove(std::move(sort), ordered.plan), resolved->output);
}

}  // namespace skewproof::session
