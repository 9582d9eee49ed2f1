#pragma once

#include <atomic>
#include <cstddef>
#include <map>
#include <mutex>
#include <set>
#include <span>

namespace skewproof {

/// Hands out whole pages by best fit, from one pool for all threads and sizes. Freed pages stay
/// resident until Trim, so that using them again costs no page fault. It grows by huge pages
/// while it finds those faster to get than small ones. Thread-safe. Its address space is never
/// unmapped.
class PageHeap {
 public:
  /// Null when the system has no more.
  void* Allocate(size_t bytes);
  /// `bytes` is what was asked for.
  void Free(void* memory, size_t bytes);
  /// Gives freed pages back to the system until at most `bytes` of them are resident.
  void Trim(size_t bytes);
  /// Like Trim(0), but faster, since the addresses are not used again. Threads that call it
  /// together share the work.
  void Abandon();

  size_t resident_free_bytes() const { return resident_bytes_.load(std::memory_order_relaxed); }

 private:
  /// Free stretches of addresses. Neighbours are merged.
  class Extents {
   public:
    void Add(std::span<char> extent);
    /// The smallest with at least `bytes`; empty when there is none.
    std::span<char> Smallest(size_t bytes) const;
    /// The start of Smallest(bytes), which is then no longer free; null when there is none.
    char* Take(size_t bytes);

   private:
    void Erase(char* begin, size_t bytes);

    std::map<char*, size_t> by_address_;
    std::set<std::pair<size_t, char*>> by_size_;
  };

  /// A small job gains nothing from huge pages, and one that is short of memory would waste them.
  static constexpr size_t kFirstSmallBytes = size_t{32} << 20;

  // These need the mutex. The first two give nothing when the system has no more.
  char* TakeUntouched(size_t bytes);
  std::span<char> TakeHugePages(size_t least_bytes);
  void AddResident(std::span<char> extent);

  std::mutex mutex_;
  Extents resident_;
  Extents untouched_;
  std::atomic<size_t> resident_bytes_ = 0;
  size_t touched_bytes_ = 0;                   ///< In use or resident.
  size_t huge_from_bytes_ = kFirstSmallBytes;  ///< When that many are, huge pages are tried.
};

}  // namespace skewproof
