#pragma once

// Tasks in other processes. A scheduler such as Spark carries parcels of bytes to workers and their
// replies back; it retries them and may run one twice. All else goes through the scratch folder.

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "io/file_system.h"
#include "runner/task_runner.h"

namespace skewproof::runner {

/// Parcels on their way. Destruction cancels the rest.
class ClusterJob {
 public:
  virtual ~ClusterJob() = default;
  /// The reply of the next parcel to end, or empty if none comes within `patience`. Each parcel
  /// gives exactly one, from an attempt that ended. Throws Error when the scheduler gives up.
  virtual std::optional<std::string> Next(std::chrono::milliseconds patience) = 0;
};

/// A scheduler whose processes hand each parcel to a Worker of their own, one at a time.
class Cluster {
 public:
  virtual ~Cluster() = default;

  /// Returns at once. If the job is cancelled, or `writes_output`, its destruction waits for the
  /// attempts that are still running, so that the driver can remove what they wrote.
  virtual std::unique_ptr<ClusterJob> Submit(const std::string& name,
                                             std::vector<std::string> parcels,
                                             bool writes_output) = 0;
  /// How many parcels run at once. It may change.
  virtual int slots() const = 0;
  /// Waits for the attempts that are still running. No job follows.
  virtual void Close() = 0;
};

/// Packs each stage's tasks into parcels for a cluster. A stage of very little work runs in this
/// process.
class ClusterRunner : public TaskRunner {
 public:
  /// Closes the cluster, and removes what the session has in the scratch folder. Without it, that
  /// is removed with the last of the runner and its stores.
  virtual void Close() = 0;
};

struct ScratchOptions {
  std::string address;  ///< A folder that all processes share, or an S3 address.
  io::Storage storage;
  /// As TaskRunner's. Left empty, 1 MiB for S3 and 0 for a folder.
  std::optional<int64_t> least_read_bytes;
};

/// Makes a private folder under the scratch address, and runs a job that checks that the workers
/// can read and write it. Throws Error if not. `driver` runs the small stages; it must outlive the
/// result.
std::unique_ptr<ClusterRunner> MakeClusterRunner(std::shared_ptr<Cluster> cluster,
                                                 const ScratchOptions& scratch, TaskRunner& driver);

}  // namespace skewproof::runner
