// How much memory the process uses, and how much it can have.
#pragma once

#include <matchwood/server/host.hpp>

#include <filesystem>

namespace matchwood::serving {

/// The least limit of the control group that `cgroups`, the text of /proc/self/cgroup, names, and of those
/// above it. They are mounted at `mount`, in either version.
std::optional<std::uint64_t> controlGroupLimit(const std::string& cgroups,
                                               const std::filesystem::path& mount);

/// For one thread at a time.
class MemoryGauge {
 public:
  /// With a `limit` of 0 it takes four fifths of the least that the control group, the process's resource
  /// limits and the machine allow. The rest is for the matches that are running to grow into.
  explicit MemoryGauge(std::uint64_t limit);
  ~MemoryGauge();
  MemoryGauge(const MemoryGauge&) = delete;
  MemoryGauge& operator=(const MemoryGauge&) = delete;

  /// Resident memory. It takes one system call, and looks the limits up again every few seconds.
  MemoryUse read();

 private:
  const std::uint64_t given_;
  const int statm_;  // kept open, so that it can be read when no descriptor is left
  MemoryUse last_;
  std::optional<std::uint64_t> groupLimit_;
  transport::Time nextLookUp_;
};

}  // namespace matchwood::serving
