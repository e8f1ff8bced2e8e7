#include <matchwood/support/periodic.hpp>

#include <malloc.h>

#include <condition_variable>
#include <mutex>

namespace matchwood {

std::jthread repeatEvery(transport::Duration pause, std::function<void()> work) {
  return std::jthread{[pause, work = std::move(work)](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock{mutex};
    std::condition_variable_any sleep;
    while (!sleep.wait_for(lock, stop, pause, [&] { return stop.stop_requested(); })) work();
  }};
}

std::jthread keepHeapTrimmed() {
#ifdef __GLIBC__
  return repeatEvery(std::chrono::seconds{10}, [] { malloc_trim(0); });
#else
  return {};
#endif
}

}  // namespace matchwood
