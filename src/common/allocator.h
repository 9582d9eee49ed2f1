#pragma once

// The memory behind AllocateCharged. Freed memory is handed out again, where the system's allocator
// would unmap it and fault it in anew. Under ASan all of it is the sanitizer's.

#include <cstddef>

namespace skewproof {

/// Aligned to 16 bytes; null when the system has no more.
void* AllocateRaw(size_t bytes);
/// On any thread. `bytes` is what was asked for.
void FreeRaw(void* memory, size_t bytes) noexcept;
/// Gives freed memory back to the system, but for about `kept_bytes`. Cheap when there is no more.
void TrimRaw(size_t kept_bytes);
/// For a process about to end, whose pages the system would free on one thread.
void AbandonRaw(int most_threads);

}  // namespace skewproof
