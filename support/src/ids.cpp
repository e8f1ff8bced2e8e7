#include <matchwood/support/ids.hpp>

#include <bit>
#include <matchwood/transport/secrets.hpp>

namespace matchwood {
namespace {

template <std::size_t Length>
std::string randomText(std::string_view alphabet) {
  std::string text;
  for (const std::uint8_t byte : transport::randomBytes<Length>()) text += alphabet[byte % alphabet.size()];
  return text;
}

}  // namespace

std::uint64_t randomWord() { return std::bit_cast<std::uint64_t>(transport::randomBytes<8>()); }
std::string randomId() { return randomText<16>(idAlphabet); }
std::string randomCode() { return randomText<8>("0123456789ABCDEFGHJKMNPQRSTVWXYZ"); }

std::string normalizeCode(std::string_view typed) {
  std::string code;
  for (char letter : typed) {
    if (letter >= 'a' && letter <= 'z') letter = static_cast<char>(letter - 'a' + 'A');
    if (letter == 'O') letter = '0';
    if (letter == 'I' || letter == 'L') letter = '1';
    if ((letter >= 'A' && letter <= 'Z') || (letter >= '0' && letter <= '9')) code += letter;
  }
  return code;
}

}  // namespace matchwood
