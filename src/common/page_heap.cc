#include "common/page_heap.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdint>

#include "common/utility.h"

namespace skewproof {
namespace {

// Blocks this large are hash tables and their columns, whose random reads miss the TLB. They get
// huge pages at any price.
constexpr size_t kLeastHugeBytes = size_t{6} << 20;
constexpr size_t kHugePageBytes = size_t{2} << 20;
// About what the small pages in a huge one take to fault in and free. A huge one mostly takes a
// tenth of that, but several times as long if the system must compact its memory, or a virtual
// machine must get it back from its host.
constexpr std::chrono::microseconds kSlowHugePage(600);
// After a slow one, the heap grows to so many times its size before it tries again.
constexpr size_t kGrowthBetweenTries = 4;

// Addresses cost nothing, unless the process has a limit on them.
size_t MappingBytes() {
  rlimit limit{};
  getrlimit(RLIMIT_AS, &limit);
  return size_t{limit.rlim_cur == RLIM_INFINITY ? 128U : 16U} << 20;
}

size_t WholePages(size_t bytes) {
  static const auto page_bytes = static_cast<size_t>(getpagesize());
  return CeilDiv(bytes, page_bytes) * page_bytes;
}

// Returns whether that was faster than small pages would be.
bool FaultInHugePages(std::span<char> pages) {
  const auto start = std::chrono::steady_clock::now();
  madvise(pages.data(), pages.size(), MADV_HUGEPAGE);
  for (size_t at = 0; at < pages.size(); at += kHugePageBytes) pages[at] = 0;
  return std::chrono::steady_clock::now() - start < pages.size() / kHugePageBytes * kSlowHugePage;
}

}  // namespace

void PageHeap::Extents::Add(std::span<char> extent) {
  char* begin = extent.data();
  char* end = begin + extent.size();
  if (const auto next = by_address_.find(end); next != by_address_.end()) {
    end += next->second;
    Erase(next->first, next->second);
  }
  if (const auto next = by_address_.lower_bound(begin); next != by_address_.begin()) {
    if (const auto [previous, bytes] = *std::prev(next); previous + bytes == begin) {
      begin = previous;
      Erase(previous, bytes);
    }
  }
  by_address_.emplace(begin, end - begin);
  by_size_.emplace(end - begin, begin);
}

std::span<char> PageHeap::Extents::Smallest(size_t bytes) const {
  const auto found = by_size_.lower_bound({bytes, nullptr});
  if (found == by_size_.end()) return {};
  return {found->second, found->first};
}

char* PageHeap::Extents::Take(size_t bytes) {
  const std::span<char> extent = Smallest(bytes);
  if (extent.empty()) return nullptr;
  Erase(extent.data(), extent.size());
  if (extent.size() > bytes) Add(extent.subspan(bytes));
  return extent.data();
}

void PageHeap::Extents::Erase(char* begin, size_t bytes) {
  by_address_.erase(begin);
  by_size_.erase({bytes, begin});
}

char* PageHeap::TakeUntouched(size_t bytes) {
  if (untouched_.Smallest(bytes).empty()) {
    const size_t size = std::max(bytes, MappingBytes());
    void* mapping = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) return nullptr;
    untouched_.Add({static_cast<char*>(mapping), size});
  }
  return untouched_.Take(bytes);
}

std::span<char> PageHeap::TakeHugePages(size_t least_bytes) {
  const size_t bytes = CeilDiv(least_bytes, kHugePageBytes) * kHugePageBytes;
  char* memory = TakeUntouched(bytes + kHugePageBytes);
  if (memory == nullptr) return {};
  const size_t before = -reinterpret_cast<uintptr_t>(memory) % kHugePageBytes;
  if (before > 0) untouched_.Add({memory, before});
  untouched_.Add({memory + before + bytes, kHugePageBytes - before});
  return {memory + before, bytes};
}

void PageHeap::AddResident(std::span<char> extent) {
  resident_.Add(extent);
  resident_bytes_ += extent.size();
}

void* PageHeap::Allocate(size_t bytes) {
  bytes = WholePages(bytes);
  std::unique_lock lock(mutex_);
  while (resident_.Smallest(bytes).empty() && bytes < kLeastHugeBytes &&
         touched_bytes_ >= huge_from_bytes_) {
    const std::span<char> pages = TakeHugePages(bytes);
    if (pages.empty()) break;
    touched_bytes_ += pages.size();
    lock.unlock();
    const bool was_fast = FaultInHugePages(pages);
    lock.lock();
    AddResident(pages);
    if (!was_fast) huge_from_bytes_ = kGrowthBetweenTries * touched_bytes_;
  }
  if (char* memory = resident_.Take(bytes)) {
    resident_bytes_ -= bytes;
    return memory;
  }
  char* memory = TakeUntouched(bytes);
  if (memory == nullptr) return nullptr;
  touched_bytes_ += bytes;
  if (bytes >= kLeastHugeBytes) madvise(memory, bytes, MADV_HUGEPAGE);
  return memory;
}

void PageHeap::Free(void* memory, size_t bytes) {
  bytes = WholePages(bytes);
  const std::lock_guard lock(mutex_);
  AddResident({static_cast<char*>(memory), bytes});
}

void PageHeap::Trim(size_t bytes) {
  while (resident_free_bytes() > bytes) {
    std::unique_lock lock(mutex_);
    if (resident_bytes_ <= bytes) return;
    // The smallest are the least likely to be used again.
    const size_t size = std::min(resident_.Smallest(1).size(), WholePages(resident_bytes_ - bytes));
    char* memory = resident_.Take(size);
    resident_bytes_ -= size;
    touched_bytes_ -= size;
    huge_from_bytes_ = touched_bytes_ + kFirstSmallBytes;
    lock.unlock();
    madvise(memory, size, MADV_NOHUGEPAGE);
    madvise(memory, size, MADV_DONTNEED);
    lock.lock();
    untouched_.Add({memory, size});
  }
}

void PageHeap::Abandon() {
  constexpr size_t kPieceBytes = size_t{8} << 20;
  while (true) {
    std::unique_lock lock(mutex_);
    const size_t size = std::min(resident_.Smallest(1).size(), kPieceBytes);
    if (size == 0) return;
    char* memory = resident_.Take(size);
    resident_bytes_ -= size;
    lock.unlock();
    madvise(memory, size, MADV_DONTNEED);
  }
}

}  // namespace skewproof
