// matchwood-fuzz TARGET [FLAG...] [FILE...]
//
// Fuzzes a target, with its corpus in the folder ./TARGET, or runs it on the files. FLAGs go to libFuzzer.
#include <sodium/randombytes.h>

#include <cstdio>
#include <filesystem>
#include <fstream>

#include "matchwood/ecs/random.hpp"
#include "target.hpp"

extern "C" int LLVMFuzzerRunDriver(int* argc, char*** argv, int (*run)(const std::uint8_t*, std::size_t));

namespace matchwood::fuzz {
namespace {

const Target* chosen = nullptr;
Random secretSource{1};
/// libFuzzer reads these as coverage, and keeps an input that gets to a new depth.
[[gnu::used, gnu::section("__libfuzzer_extra_counters")]] alignas(64) std::array<std::uint8_t, 256> depths;

void replaceRandom() {
  static randombytes_implementation seeded{
      .implementation_name = [] { return "seeded"; },
      .random = [] { return static_cast<std::uint32_t>(secretSource()); },
      .buf =
          [](void* into, std::size_t size) {
            std::generate_n(static_cast<std::uint8_t*>(into), size, std::ref(secretSource));
          }};
  randombytes_set_implementation(&seeded);
}

std::size_t depthOf(Bytes input) {
  rewindRandom();
  return chosen->run(input);
}

int runInput(const std::uint8_t* data, std::size_t size) {
  depths[std::min(depthOf({data, size}), depths.size() - 1)] = 1;
  return 0;
}

void writeSeeds(const std::vector<Buffer>& seeds, const std::filesystem::path& corpus) {
  std::filesystem::create_directories(corpus);
  for (std::size_t index = 0; index < seeds.size(); ++index) {
    const std::size_t depth = depthOf(seeds[index]);
    std::fprintf(stderr, "seed %zu: %zu bytes, depth %zu\n", index, seeds[index].size(), depth);
    expect(depth > 0, "a seed gets past every check");
    std::ofstream{corpus / ("seed-" + std::to_string(index)), std::ios::binary} << textOf(seeds[index]);
  }
}

int fuzzTarget(std::vector<char*> arguments) {
  replaceRandom();
  // Made for a run on files too, since the first use of a library draws random bytes that later ones do not.
  const std::vector<Buffer> seeds = chosen->seeds();
  if (std::all_of(arguments.begin() + 2, arguments.end(), [](const char* text) { return *text == '-'; })) {
    writeSeeds(seeds, chosen->name);
  } else {
    arguments.erase(arguments.begin() + 1);
  }
  std::string noLog = "-close_fd_mask=1";
  arguments.insert(arguments.begin() + 1, noLog.data());
  int count = static_cast<int>(arguments.size());
  arguments.push_back(nullptr);
  char** first = arguments.data();
  return LLVMFuzzerRunDriver(&count, &first, runInput);
}

}  // namespace

void expect(bool holds, const char* promise) {
  if (holds) return;
  std::fprintf(stderr, "Broken promise: %s\n", promise);
  std::abort();
}

void rewindRandom() { secretSource = Random{1}; }

}  // namespace matchwood::fuzz

int main(int argc, char** argv) {
  using namespace matchwood::fuzz;
  std::string names;
  for (const Target* target : {&datagramsTarget, &channelTarget, &hostTarget, &clientTarget, &pagesTarget,
                               &scenesTarget, &recordingsTarget, &checkpointsTarget}) {
    if (argc > 1 && target->name == argv[1]) chosen = target;
    names.append(target->name).append("\n");
  }
  if (chosen) return fuzzTarget({argv, argv + argc});
  if (argc > 1) std::fprintf(stderr, "There is no target \"%s\". The targets are:\n", argv[1]);
  std::fputs(names.c_str(), argc > 1 ? stderr : stdout);
  return argc > 1 ? 2 : 0;
}
