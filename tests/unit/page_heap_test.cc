#include "common/page_heap.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <vector>

namespace skewproof {
namespace {

TEST(PageHeap, BlocksKeepTheirBytesWhileOthersAreFreedAndTrimmed) {
  PageHeap heap;
  std::seed_seq seed{1};
  std::mt19937 random(seed);
  std::vector<std::span<char>> blocks(50);
  for (int step = 0; step < 3000; ++step) {
    const size_t slot = random() % blocks.size();
    const auto mark = static_cast<char>(slot + 1);
    std::span<char>& block = blocks[slot];
    ASSERT_EQ(std::ranges::count(block, mark), std::ssize(block));
    if (!block.empty()) heap.Free(block.data(), block.size());
    const size_t bytes = 1 + random() % 100'000;
    block = {static_cast<char*>(heap.Allocate(bytes)), bytes};
    std::ranges::fill(block, mark);
    if (step % 20 == 0) {
      const size_t kept = random() % 200'000;
      heap.Trim(kept);
      EXPECT_LE(heap.resident_free_bytes(), kept);
    }
  }
}

TEST(PageHeap, BlocksStayApartAsItGrowsByHugePagesAndAbandonsThoseFreed) {
  constexpr size_t kBytes = 700'000;
  PageHeap heap;
  std::vector<std::span<char>> blocks;
  for (char mark = 0; mark < 100; ++mark) {
    blocks.emplace_back(static_cast<char*>(heap.Allocate(kBytes)), kBytes);
    std::ranges::fill(blocks.back(), mark);
  }
  for (size_t i = 0; i < blocks.size(); i += 2) heap.Free(blocks[i].data(), kBytes);
  heap.Abandon();
  EXPECT_EQ(heap.resident_free_bytes(), 0);
  for (size_t i = 1; i < blocks.size(); i += 2)
    EXPECT_EQ(std::ranges::count(blocks[i], static_cast<char>(i)), kBytes);
}

TEST(PageHeap, FreedNeighboursServeALargerBlock) {
  constexpr size_t kBytes = 1 << 20;
  PageHeap heap;
  const std::vector<void*> blocks = {heap.Allocate(kBytes), heap.Allocate(kBytes),
                                     heap.Allocate(kBytes)};
  for (const int i : {0, 2, 1}) heap.Free(blocks[i], kBytes);
  EXPECT_EQ(heap.Allocate(3 * kBytes), blocks[0]);
  EXPECT_EQ(heap.resident_free_bytes(), 0);
}

}  // namespace
}  // namespace skewproof
