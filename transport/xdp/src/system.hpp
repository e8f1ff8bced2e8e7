// Descriptors, and the failures of system calls.
#pragma once

#include <unistd.h>

#include <chrono>
#include <system_error>
#include <thread>
#include <utility>

namespace matchwood::xdp {

/// Takes what libbpf and libxdp return, where a failure is a negative errno.
inline int checked(int result, const char* failure) {
  if (result < 0) throw std::system_error{-result, std::generic_category(), failure};
  return result;
}

/// The kernel frees what the last process held a moment after that has ended.
template <class Call>
int retryWhileBusy(Call call) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds{2};
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds{10})) {
    const int result = call();
    if (result != -EBUSY || std::chrono::steady_clock::now() > deadline) return result;
  }
}

class Descriptor {
 public:
  explicit Descriptor(int number) : number_{number} {}
  ~Descriptor() { close(number_); }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  [[nodiscard]] int get() const { return number_; }

 private:
  int number_;
};

}  // namespace matchwood::xdp
