// The random ids of matches and guests, and the codes that players type.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace matchwood {

inline constexpr std::string_view idAlphabet = "0123456789abcdefghjkmnpqrstvwxyz";

std::uint64_t randomWord();
/// Eighty random bits, in lower-case letters and digits.
std::string randomId();
/// Forty random bits, in eight characters that are hard to mistake for each other.
std::string randomCode();
/// A code as it was made, from one as it was typed: any case, with spaces or dashes, O for 0, I or L for 1.
std::string normalizeCode(std::string_view typed);

}  // namespace matchwood
