// Thousands of replicated types, without the templates that each real one would instantiate.
#pragma once

#include <matchwood/replication/game_types.hpp>

namespace many_types {

namespace mw = matchwood;

struct Wide {
  int a = 0, b = 1, c = 2, d = 3;
  float e = 0, f = 0, g = 0, h = 0;
};

template <std::size_t>
struct Tag {};
inline constexpr std::size_t most = 4000;

/// Declares that many types of eight fields, which no entity can have.
inline void declareUnused(mw::GameTypes& game, std::size_t count) {
  struct Opened : mw::GameTypes {
    using GameTypes::add;
  };
  static const auto tags = []<std::size_t... Index>(std::index_sequence<Index...>) {
    return std::array<const std::type_info*, most>{&typeid(Tag<Index>)...};
  }(std::make_index_sequence<most>{});
  for (std::size_t index = 0; index < count; ++index) {
    const std::string name = "unused_" + std::to_string(index);
    mw::RegisteredType type = mw::describeComponent<Wide>(
        mw::TypeUse::Replicate, name,
        {mw::field(name + "_a", &Wide::a), mw::field("b", &Wide::b), mw::field("c", &Wide::c),
         mw::field("d", &Wide::d), mw::field("e", &Wide::e).range(0, 9), mw::field("f", &Wide::f).range(0, 9),
         mw::field("g", &Wide::g).angle(), mw::field("h", &Wide::h)});
    type.key = type.type = tags.at(index);
    (game.*&Opened::add)(std::move(type));
  }
}

}  // namespace many_types
