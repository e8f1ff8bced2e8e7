#include "process/state.hpp"

#include <link.h>
#include <spdlog/spdlog.h>
#include <matchwood/server/game.hpp>

#include "journal/frames.hpp"

namespace matchwood::serving {
namespace {

/// Of the program's notes, among which the linker puts a hash of all its code.
std::uint64_t thisBuild() {
  std::uint64_t build = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* program, std::size_t /*size*/, void* sum) {
        for (const ElfW(Phdr) & part : std::span{program->dlpi_phdr, program->dlpi_phnum}) {
          // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers
          const auto* bytes = reinterpret_cast<const std::uint8_t*>(program->dlpi_addr + part.p_vaddr);
          if (part.p_type == PT_NOTE)
            *static_cast<std::uint64_t*>(sum) += recording::checksum({bytes, part.p_memsz});
        }
        return 1;  // the libraries follow
      },
      &build);
  return build;
}

std::string asFolderName(const std::string& text) {
  std::string name;
  for (const char letter : text) {
    const bool plain = std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '-' ||
                       letter == '_' || (letter == '.' && !name.empty());
    name += plain ? std::string{letter} : fmt::format("%{:02x}", static_cast<unsigned char>(letter));
  }
  return name;
}

std::filesystem::path absoluteIn(const char* variable) {
  const char* text = std::getenv(variable);
  return text != nullptr && *text == '/' ? text : "";
}

}  // namespace

std::filesystem::path defaultStateFolder(const Config& config, const std::string& game) {
  const std::string units = absoluteIn("STATE_DIRECTORY");
  std::filesystem::path base = units.substr(0, units.find(':'));
  if (base.empty() && !absoluteIn("XDG_STATE_HOME").empty())
    base = absoluteIn("XDG_STATE_HOME") / "matchwood";
  if (base.empty() && !absoluteIn("HOME").empty()) base = absoluteIn("HOME") / ".local/state/matchwood";
  if (base.empty() || config.httpPort == 0) return {};
  const Address address = config.playerHttp().address;
  const bool isUsual = address.isWildcard() || address.host() == "127.0.0.1";
  return base / asFolderName(game) /
         (isUsual ? std::to_string(config.httpPort) : asFolderName(address.toString()));
}

ServerState::ServerState(const Game& game, const Config& config) {
  StateOptions options{.maxDiskBytes = std::uint64_t{1'000'000} * config.stateMaxMb,
                       .build = thisBuild(),
                       .startAgain = config.watch};
  if (config.state != "off")
    options.folder = config.state.empty() ? defaultStateFolder(config, game.name()) : config.state;
  try {
    if (config.state.empty() && options.folder.empty() && config.httpPort != 0)
      throw StateFolder::Unavailable{"HOME is not set"};
    folder_.emplace(game, options);
    if (!options.folder.empty()) place_ = absolute(options.folder);
  } catch (const StateFolder::Unavailable& error) {
    if (!config.state.empty() || config.watch) throw;
    trouble_ = error.what();
    options.folder.clear();
    folder_.emplace(game, options);
  }
  hasWorlds_ =
      std::ranges::any_of(game.matchTypes(), [](const MatchType& type) { return type.rules.persistent; });
}

std::filesystem::path ServerState::gameFolder() const {
  if (place_.empty()) return {};
  std::filesystem::path folder = std::filesystem::path{place_} / "game";
  if (create_directory(folder)) permissions(folder, std::filesystem::perms::owner_all);
  return folder;
}

void ServerState::announce() const {
  if (!place_.empty()) spdlog::info("Matches outlive this process in {}", place_);
  if (place_.empty() && hasWorlds_)
    spdlog::warn("There is no state folder, so persistent worlds end as other matches do");
  if (!trouble_.empty())
    spdlog::warn("Matches will not survive a restart: {}. Give --state a folder, or off", trouble_);
}

}  // namespace matchwood::serving
