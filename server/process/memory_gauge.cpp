#include "process/memory_gauge.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>
#include <sstream>

namespace matchwood::serving {
namespace {

constexpr std::chrono::seconds limitLookUpInterval{2};

std::uint64_t bytesOfPages(std::uint64_t pages) {
  return pages * static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
}

/// Threads' stacks count whole against resource limits, though little of them is resident.
std::uint64_t bytesOfStacks() {
  struct stat tasks{};
  pthread_attr_t usual;
  std::size_t stack = 0;
  if (stat("/proc/self/task", &tasks) != 0 || tasks.st_nlink < 3 || pthread_attr_init(&usual) != 0) return 0;
  pthread_attr_getstacksize(&usual, &stack);
  pthread_attr_destroy(&usual);
  return (tasks.st_nlink - 3) *
         stack;  // a folder has two links of its own, and the first thread's stack grows
}

/// What a resource limit leaves for resident memory.
std::uint64_t leftBy(decltype(RLIMIT_DATA) resource, std::uint64_t otherwiseTaken) {
  rlimit limit{};
  if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return UINT64_MAX;
  return limit.rlim_cur - std::min<std::uint64_t>(limit.rlim_cur, otherwiseTaken + bytesOfStacks());
}

}  // namespace

std::optional<std::uint64_t> controlGroupLimit(const std::string& cgroups,
                                               const std::filesystem::path& mount) {
  std::optional<std::uint64_t> least;
  std::istringstream lines{cgroups};
  for (std::string number, controllers, group; std::getline(lines, number, ':') &&
                                               std::getline(lines, controllers, ':') &&
                                               std::getline(lines, group);) {
    const bool unified = controllers.empty();
    if (!unified && (',' + controllers + ',').find(",memory,") == std::string::npos) continue;
    // A container may see only its own group, at the top, while it is told the whole path.
    for (auto path = std::filesystem::path{group}.relative_path();; path = path.parent_path()) {
      std::ifstream file{unified ? mount / path / "memory.max"
                                 : mount / "memory" / path / "memory.limit_in_bytes"};
      if (std::uint64_t bytes = 0; file >> bytes) least = std::min(bytes, least.value_or(bytes));
      if (path.empty()) break;
    }
  }
  return least;
}

MemoryGauge::MemoryGauge(std::uint64_t limit)
    : given_{limit}, statm_{open("/proc/self/statm", O_RDONLY | O_CLOEXEC)} {
  if (given_ > 0) last_.limit = given_;
}

MemoryGauge::~MemoryGauge() {
  if (statm_ >= 0) close(statm_);
}

MemoryUse MemoryGauge::read() {
  std::array<char, 160> text{};
  if (pread(statm_, text.data(), text.size() - 1, 0) <= 0) return last_;
  enum Field : std::uint8_t { Mapped, Resident, Data = 5 };
  std::array<std::uint64_t, Data + 1> bytes{};
  char* next = text.data();
  for (std::uint64_t& field : bytes) field = bytesOfPages(std::strtoull(next, &next, 10));
  last_.used = bytes[Resident];

  const transport::Time now = transport::Time::clock::now();
  if (given_ > 0 || now < nextLookUp_) return last_;
  nextLookUp_ = now + limitLookUpInterval;
  if (std::ostringstream cgroups; cgroups << std::ifstream{"/proc/self/cgroup"}.rdbuf())
    groupLimit_ = controlGroupLimit(cgroups.str(), "/sys/fs/cgroup");
  const std::uint64_t least = std::min(
      {bytesOfPages(static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES))), groupLimit_.value_or(UINT64_MAX),
       leftBy(RLIMIT_DATA, 0), leftBy(RLIMIT_AS, bytes[Mapped] - std::min(bytes[Mapped], bytes[Data]))});
  last_.limit = least / 5 * 4;
  return last_;
}

}  // namespace matchwood::serving
