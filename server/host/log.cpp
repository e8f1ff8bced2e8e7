#include "host/log.hpp"

#include <spdlog/spdlog.h>

namespace matchwood::hosting {

void log(Severity severity, std::string_view matchId, PlayerId player, std::string_view text) {
  const auto level =
      static_cast<spdlog::level::level_enum>(spdlog::level::debug + static_cast<int>(severity));
  if (!spdlog::should_log(level)) return;
  std::string line;
  if (!matchId.empty()) line.append("match=").append(matchId).append(" ");
  if (player != PlayerId::None) line += "player=" + std::to_string(static_cast<std::uint32_t>(player)) + " ";
  for (const unsigned char byte : text) {
    if (byte < 0x20 || byte == 0x7f) {
      line += {'\\', 'x', "01234567"[byte >> 4], "0123456789abcdef"[byte & 15]};
    } else {
      line += static_cast<char>(byte);
    }
  }
  spdlog::default_logger_raw()->log(level, spdlog::string_view_t{line});
}

}  // namespace matchwood::hosting
