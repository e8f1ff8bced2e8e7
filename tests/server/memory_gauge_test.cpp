#include "process/memory_gauge.hpp"

#include <gtest/gtest.h>
#include <sys/mman.h>

#include "e2e/support/process.hpp"

namespace matchwood::serving {
namespace {

TEST(MemoryGauge, TakesTheLeastLimitOfAControlGroupAndThoseAboveIt) {
  const e2e::TempFolder mount;
  std::filesystem::create_directories(mount.path("pods/game"));
  std::filesystem::create_directories(mount.path("memory"));
  mount.write("pods/game/memory.max", "max\n");
  EXPECT_EQ(controlGroupLimit("0::/pods/game\n", mount.path()), std::nullopt);
  mount.write("pods/memory.max", "5000\n");
  mount.write("memory.max", "9000\n");
  EXPECT_EQ(controlGroupLimit("0::/pods/game\n", mount.path()), 5000U);
  EXPECT_EQ(controlGroupLimit("0::/\n", mount.path()), 9000U);

  mount.write("memory/memory.limit_in_bytes", "7000\n");
  EXPECT_EQ(controlGroupLimit("5:cpu,cpuacct:/pods\n4:memory:/docker/unseen\n", mount.path()), 7000U);
  EXPECT_EQ(controlGroupLimit("", mount.path()), std::nullopt);
}

TEST(MemoryGauge, FollowsResidentMemory) {
  constexpr std::size_t size = 32 << 20;
  MemoryGauge gauge{0};
  const MemoryUse before = gauge.read();
  EXPECT_GT(before.limit, before.used);
  EXPECT_LT(before.limit, UINT64_MAX);
  void* block =
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  EXPECT_GT(gauge.read().used, before.used + size / 2);
  munmap(block, size);
  EXPECT_EQ(MemoryGauge{1234}.read().limit, 1234U);
}

}  // namespace
}  // namespace matchwood::serving
