// Reads and writes a member whose C++ type is known only as a `Native`.
#pragma once

#include <cstdint>
#include <cstring>

#include "matchwood/protocol/member.hpp"

namespace matchwood {

constexpr bool isInteger(Native native) { return native >= Native::I8 && native <= Native::U64; }
constexpr bool isFloat(Native native) { return native == Native::F32 || native == Native::F64; }

/// Calls `use` with a zero of the integer type that `native` stands for.
template <class Use>
auto withInteger(Native native, Use&& use) {
  switch (native) {
    case Native::Bool:
      return use(bool{});
    case Native::I8:
      return use(std::int8_t{});
    case Native::U8:
      return use(std::uint8_t{});
    case Native::I16:
      return use(std::int16_t{});
    case Native::U16:
      return use(std::uint16_t{});
    case Native::I32:
      return use(std::int32_t{});
    case Native::U32:
      return use(std::uint32_t{});
    case Native::I64:
      return use(std::int64_t{});
    default:
      return use(std::uint64_t{});
  }
}

/// A boolean or an integer. A `U64` comes as its bit pattern.
inline std::int64_t loadInteger(Native native, const void* at) {
  return withInteger(native, [at](auto value) {
    std::memcpy(&value, at, sizeof value);
    return static_cast<std::int64_t>(value);
  });
}

inline void storeInteger(Native native, std::int64_t value, void* at) {
  withInteger(native, [=](auto zero) {
    const auto narrow = static_cast<decltype(zero)>(value);
    std::memcpy(at, &narrow, sizeof narrow);
  });
}

inline double loadFloat(Native native, const void* at) {
  return native == Native::F32 ? double{*static_cast<const float*>(at)} : *static_cast<const double*>(at);
}

inline void storeFloat(Native native, double value, void* at) {
  if (native == Native::F32) {
    *static_cast<float*>(at) = static_cast<float>(value);
  } else {
    *static_cast<double*>(at) = value;
  }
}

/// The values that an integer type holds.
FieldOptions::Range integerRange(Native native);

}  // namespace matchwood
