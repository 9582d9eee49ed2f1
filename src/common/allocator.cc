#include "common/allocator.h"

#include <mimalloc.h>

#include <algorithm>
#include <cstdlib>
#include <system_error>
#include <thread>
#include <vector>

#include "common/page_heap.h"

namespace skewproof {

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)

void* AllocateRaw(size_t bytes) { return std::malloc(bytes); }
void FreeRaw(void* memory, size_t /*bytes*/) noexcept { std::free(memory); }
void TrimRaw(size_t /*kept_bytes*/) {}
void AbandonRaw(int /*most_threads*/) {}

#else

namespace {

// A batch's buffers come from mimalloc, which takes no lock. For anything larger it would keep 4 MB
// for each size class and thread, outside the budget.
constexpr size_t kLargestSmallBytes = 80 << 10;

PageHeap& LargeBlocks() {
  // Never destroyed, since static objects may free into it.
  static auto* const heap = new PageHeap;
  return *heap;
}

}  // namespace

void* AllocateRaw(size_t bytes) {
  return bytes <= kLargestSmallBytes ? mi_malloc_aligned(bytes, 16) : LargeBlocks().Allocate(bytes);
}

void FreeRaw(void* memory, size_t bytes) noexcept {
  if (bytes <= kLargestSmallBytes) return mi_free(memory);
  LargeBlocks().Free(memory, bytes);
}

void TrimRaw(size_t kept_bytes) {
  LargeBlocks().Trim(kept_bytes);
  if (kept_bytes == 0) mi_collect(true);
}

void AbandonRaw(int most_threads) {
  constexpr size_t kLeastThreadBytes = size_t{32} << 20;
  PageHeap& heap = LargeBlocks();
  const size_t threads =
      std::min<size_t>(most_threads, heap.resident_free_bytes() / kLeastThreadBytes);
  if (threads < 2) return;
  std::vector<std::jthread> others;
  try {
    while (others.size() + 1 < threads) others.emplace_back([&] { heap.Abandon(); });
  } catch (const std::system_error&) {
    return;  // With no thread to be had, the job has succeeded all the same.
  }
  heap.Abandon();
}

#endif

}  // namespace skewproof
