#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

namespace spark::connect {
class ExecutePlanResponse;
}

namespace skewproof::connect {

using Clock = std::chrono::steady_clock;

/// The responses of one ExecutePlan, between the thread that makes them and the stream that the
/// client has attached, if any. They are numbered from 1. Thread-safe.
///
///   dropped | sent, and kept for a reattach | not yet sent |  <- the maker waits here
class Operation {
 public:
  using Response = ::spark::connect::ExecutePlanResponse;

  struct Stream {
    /// Waits until the client has room. False if the stream has broken.
    std::function<bool(const Response&)> write;
    std::function<bool()> is_broken;
  };

  Operation(std::string id, std::vector<std::string> tags, bool reattachable)
      : id_(std::move(id)), tags_(std::move(tags)), reattachable_(reattachable) {}

  const std::string& id() const { return id_; }
  const std::vector<std::string>& tags() const { return tags_; }
  bool reattachable() const { return reattachable_; }
  bool is_interrupted() const { return interrupted_; }

  // For the one thread that makes the responses.

  /// The number that the next response will have.
  int64_t NextNumber() const;
  /// Whether Add would return at once.
  bool HasRoom() const;
  /// Waits while the client is behind. Throws Error once interrupted, unless settled.
  void Add(std::shared_ptr<const Response> response, int64_t bytes);
  /// The work has taken effect. A client that heard of a failure now might do it twice.
  void Settle() { settled_ = true; }
  void End(std::exception_ptr failure);

  // For the client's calls.

  /// Writes the responses after number `received`, taking over from any other stream. Returns at
  /// their end or when the stream breaks. Throws what the operation failed with.
  void Serve(int64_t received, const Stream& stream);
  /// Drops the responses up to that number.
  void Acknowledge(int64_t received);
  /// Returns whether it was still running.
  bool Interrupt();
  /// Whether no stream has been attached since `time`.
  bool IsDetachedSince(Clock::time_point time) const;

 private:
  struct Entry {
    std::shared_ptr<const Response> response;
    int64_t bytes;
  };

  int64_t Made() const { return dropped_ + std::ssize(kept_); }
  bool IsAhead() const;
  bool AwaitsAcknowledgement() const;
  void DropUpTo(int64_t number);
  int64_t Attach(int64_t received);
  void Detach(int64_t attachment);
  /// Null at the end, or when the stream has broken.
  std::shared_ptr<const Response> Take(int64_t attachment, const Stream& stream);

  const std::string id_;
  const std::vector<std::string> tags_;
  const bool reattachable_;
  std::atomic<bool> interrupted_ = false;
  bool settled_ = false;  ///< Only the maker uses it.

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Entry> kept_;
  int64_t kept_bytes_ = 0;
  int64_t dropped_ = 0;
  int64_t sent_ = 0;
  Clock::time_point acknowledged_at_;  ///< Or when nothing was left to acknowledge.
  bool ended_ = false;
  std::exception_ptr failure_;
  int64_t attachments_ = 0;  ///< Only the latest stream is served.
  Clock::time_point detached_at_ = Clock::time_point::max();
};

}  // namespace skewproof::connect
