#include "runner/parcel_packing.h"

#include <algorithm>

namespace skewproof::runner {
namespace {

constexpr int64_t kMostParcelBytes = int64_t{1} << 30;
// The input of a join says little of its output, but the number of its tasks does.
constexpr size_t kMostParcelTasks = 64;
// One thread works through so much in about the time that the scheduler takes for an empty job.
constexpr int64_t kMostDriverBytes = 32 << 20;
constexpr size_t kMostDriverSplits = 16;

struct Reading {
  int64_t bytes = 0;
  size_t splits = 0;
  bool has_table = false;
  bool is_sized = true;  // `bytes` counts every input.
};

void AddOperators(const plan::Plan& node, Reading& reading) {
  if (const auto* read = node.As<plan::StageRead>()) {
    if (read->manifest) {
      reading.bytes += std::max(read->manifest->total.bytes, read->manifest->total.rows);
    } else {
      reading.is_sized = false;
    }
  }
  if (node.As<plan::Range>() != nullptr) reading.is_sized = false;
  if (node.As<plan::Scan>() != nullptr) reading.has_table = true;
  for (const plan::PlanPtr& input : node.inputs) AddOperators(*input, reading);
}

void AddSplits(const exec::Task& task, Reading& reading) {
  for (const auto& [node, input] : task.inputs) {
    const auto* scan = std::get_if<exec::ScanInput>(&input);
    if (scan == nullptr) continue;
    reading.splits += scan->splits.size();
    for (const io::FileSplit& split : scan->splits)
      reading.bytes += std::max(split.stored_bytes, split.decoded_bytes);
  }
}

// More tasks than its input calls for mean more work than that shows: the output of a join, or what
// the user has spread on purpose.
bool IsCutFinely(int64_t tasks, int64_t bytes) {
  constexpr int64_t kFewTasks = 8;
  constexpr int64_t kUsualTaskBytes = 1 << 20;
  return tasks > kFewTasks + bytes / kUsualTaskBytes;
}

// Only a join asks for the heavy keys of rows that it does not partition.
bool IsSmallSideOfJoin(const plan::Plan& root) {
  const auto* exchange = root.As<plan::Exchange>();
  return exchange != nullptr && exchange->partitioning.find_heavy_keys &&
         exchange->partitioning.kind == shuffle::Partitioning::Kind::kSingle;
}

}  // namespace

StageWork Weigh(std::span<const exec::Task> tasks) {
  const plan::Plan& root = *tasks[0].fragment;
  Reading reading;
  AddOperators(root, reading);
  for (const exec::Task& task : tasks) AddSplits(task, reading);
  const bool is_small = reading.is_sized && reading.bytes <= kMostDriverBytes &&
                        reading.splits <= kMostDriverSplits &&
                        !IsCutFinely(std::ssize(tasks), reading.bytes);
  // Tests of tiny buffers are for the workers too.
  return {reading.bytes,
          is_small && !tasks[0].tiny_buffers && (!reading.has_table || IsSmallSideOfJoin(root))};
}

std::vector<std::vector<size_t>> PackParcels(size_t tasks, int64_t bytes, int slots) {
  const auto width = static_cast<size_t>(slots);
  const size_t wanted =
      std::max<size_t>(CeilDiv(bytes, kMostParcelBytes), CeilDiv(tasks, kMostParcelTasks));
  const size_t waves = std::min(CeilDiv(wanted, width), CeilDiv(tasks, width));
  std::vector<std::vector<size_t>> parcels;
  for (size_t wave = 0; wave < waves; ++wave) {
    const size_t first = tasks * wave / waves;
    const size_t count = tasks * (wave + 1) / waves - first;
    const size_t first_parcel = parcels.size();
    parcels.resize(first_parcel + std::min(width, count));
    for (size_t i = 0; i < count; ++i) parcels[first_parcel + i % width].push_back(first + i);
  }
  return parcels;
}

}  // namespace skewproof::runner
