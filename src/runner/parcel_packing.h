#pragma once

// How a stage's tasks travel. The scheduler takes about 0.1 s for each parcel, so a parcel should
// be worth seconds, and a stage that is worth less than that stays on the driver.

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "exec/task.h"

namespace skewproof::runner {

struct StageWork {
  int64_t bytes = 0;  ///< An estimate of the input.
  /// It is small, and reads no table other than for the side of a join that is to be broadcast.
  bool suits_driver = false;
};

/// `tasks` are of one stage, and there is at least one.
StageWork Weigh(std::span<const exec::Task> tasks);

/// For each parcel, the positions of its tasks. Parcels come in waves of `slots`, whose tasks are
/// dealt out in turn, so that a run of slow ones is spread and the first tasks end first.
std::vector<std::vector<size_t>> PackParcels(size_t tasks, int64_t bytes, int slots);

}  // namespace skewproof::runner
