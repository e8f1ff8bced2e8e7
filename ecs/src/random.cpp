#include <matchwood/ecs/random.hpp>

#include "errors.hpp"

namespace matchwood {

std::int64_t Random::integer(std::int64_t low, std::int64_t high) {
  if (high < low) {
    ecs_detail::misuse({"Random::integer: ", std::to_string(high), " is below ", std::to_string(low)});
  }
  const std::uint64_t count = static_cast<std::uint64_t>(high) - static_cast<std::uint64_t>(low) + 1;
  std::uint64_t bits = (*this)();
  if (count == 0) return static_cast<std::int64_t>(bits);
  // The lowest 2^64 mod count values would make some results likelier than others.
  while (bits < (0 - count) % count) bits = (*this)();
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(low) + bits % count);
}

}  // namespace matchwood
