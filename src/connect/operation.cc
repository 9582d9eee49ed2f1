#include "connect/operation.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/format.h>

#include "connect/failure.h"

namespace skewproof::connect {
namespace {

constexpr int64_t kMostUnsent = 2;
constexpr int64_t kMostUnacknowledged = 8;
// A client need not acknowledge. After so long without, only its connection holds us back, and we
// keep more than that has in flight.
constexpr std::chrono::milliseconds kAcknowledgementPatience(500);
constexpr int64_t kMostKeptBytes = 64 << 20;
constexpr std::chrono::milliseconds kBreakCheckInterval(100);

}  // namespace

int64_t Operation::NextNumber() const {
  const std::lock_guard lock(mutex_);
  return Made() + 1;
}

bool Operation::HasRoom() const {
  const std::lock_guard lock(mutex_);
  return !IsAhead();
}

void Operation::Add(std::shared_ptr<const Response> response, int64_t bytes) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return interrupted_ || !IsAhead(); });
  if (interrupted_ && !settled_) ThrowCancelled();
  kept_.push_back({std::move(response), bytes});
  kept_bytes_ += bytes;
  changed_.notify_all();
}

void Operation::End(std::exception_ptr failure) {
  const std::lock_guard lock(mutex_);
  ended_ = true;
  failure_ = std::move(failure);
  changed_.notify_all();
}

void Operation::Serve(int64_t received, const Stream& stream) {
  const int64_t attachment = Attach(received);
  const absl::Cleanup detach = [&] { Detach(attachment); };
  while (const std::shared_ptr<const Response> response = Take(attachment, stream)) {
    if (!stream.write(*response)) return;
  }
}

void Operation::Acknowledge(int64_t received) {
  const std::lock_guard lock(mutex_);
  DropUpTo(std::min(received, sent_));
  acknowledged_at_ = Clock::now();
  changed_.notify_all();
}

bool Operation::Interrupt() {
  const std::lock_guard lock(mutex_);
  changed_.notify_all();
  return !interrupted_.exchange(true) && !ended_;
}

bool Operation::IsDetachedSince(Clock::time_point time) const {
  const std::lock_guard lock(mutex_);
  return detached_at_ <= time;
}

bool Operation::IsAhead() const { return Made() - sent_ >= kMostUnsent; }

bool Operation::AwaitsAcknowledgement() const {
  return sent_ - dropped_ >= kMostUnacknowledged &&
         Clock::now() - acknowledged_at_ < kAcknowledgementPatience;
}

void Operation::DropUpTo(int64_t number) {
  for (; dropped_ < number; ++dropped_) {
    kept_bytes_ -= kept_.front().bytes;
    kept_.pop_front();
  }
}

int64_t Operation::Attach(int64_t received) {
  const std::lock_guard lock(mutex_);
  if (received > Made()) {
    throw Error("INVALID_CURSOR.POSITION_NOT_FOUND",
                fmt::format("The operation has no response {}.", received));
  }
  if (received < dropped_) {
    throw Error("INVALID_CURSOR.POSITION_NOT_AVAILABLE",
                fmt::format("Response {} is no longer kept. Run the query again.", received + 1));
  }
  sent_ = received;
  detached_at_ = Clock::time_point::max();
  changed_.notify_all();
  return ++attachments_;
}

void Operation::Detach(int64_t attachment) {
  const std::lock_guard lock(mutex_);
  if (attachment == attachments_) detached_at_ = Clock::now();
}

std::shared_ptr<const Operation::Response> Operation::Take(int64_t attachment,
                                                           const Stream& stream) {
  std::unique_lock lock(mutex_);
  const auto has_news = [&] {
    return attachment != attachments_ || (sent_ < Made() ? !AwaitsAcknowledgement() : ended_);
  };
  while (!changed_.wait_for(lock, kBreakCheckInterval, has_news)) {
    if (stream.is_broken()) return nullptr;
  }
  if (attachment != attachments_) {
    throw Error("INVALID_CURSOR.DISCONNECTED", "Another stream has taken over this operation.");
  }
  if (sent_ == Made()) {
    if (failure_) std::rethrow_exception(failure_);
    return nullptr;
  }
  while (dropped_ < sent_ && (!reattachable_ || kept_bytes_ > kMostKeptBytes)) {
    DropUpTo(dropped_ + 1);
  }
  if (sent_ == dropped_) acknowledged_at_ = Clock::now();
  changed_.notify_all();
  return kept_[sent_++ - dropped_].response;
}

}  // namespace skewproof::connect
