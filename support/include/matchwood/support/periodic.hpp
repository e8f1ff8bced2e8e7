// Housekeeping on a thread of its own.
#pragma once

#include <matchwood/transport/bytes.hpp>

#include <functional>
#include <thread>

namespace matchwood {

/// Does `work` after each pause, until the thread is destroyed.
[[nodiscard]] std::jthread repeatEvery(transport::Duration pause, std::function<void()> work);

/// Gives freed memory back to the system every few seconds. glibc alone would keep a crowd's for ever.
[[nodiscard]] std::jthread keepHeapTrimmed();

}  // namespace matchwood
