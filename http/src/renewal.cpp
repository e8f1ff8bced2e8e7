#include <matchwood/http/renewal.hpp>

#include <spdlog/spdlog.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <matchwood/support/periodic.hpp>

namespace matchwood::serving {
namespace {

constexpr std::chrono::milliseconds renewalInterval{500};

/// A pipe can be read only once, and would then block.
bool isPipeOrDevice(const std::filesystem::path& file) {
  std::error_code ignored;
  return std::filesystem::is_other(file, ignored);
}

std::string textOf(const std::filesystem::path& file) {
  constexpr std::size_t mostBytes = std::size_t{1} << 20U;
  std::ifstream stream{file, std::ios::binary};
  std::string text;
  for (std::array<char, 4096> piece{}; stream && text.size() <= mostBytes;) {
    stream.read(piece.data(), piece.size());
    text.append(piece.data(), static_cast<std::size_t>(stream.gcount()));
  }
  if (text.size() > mostBytes) throw std::runtime_error{file.string() + " is over 1 MiB"};
  if (!stream.eof()) throw std::system_error{errno, std::system_category(), "cannot read " + file.string()};
  return text;
}

Renewal::Texts textsOf(const std::vector<std::filesystem::path>& files) {
  Renewal::Texts texts(files.size());
  std::ranges::transform(files, texts.begin(), textOf);
  return texts;
}

}  // namespace

Renewal::Renewal(std::string what, std::vector<std::filesystem::path> files, Take take)
    : what_{std::move(what)},
      files_{std::move(files)},
      take_{std::move(take)},
      last_{textsOf(files_)},
      judged_{last_} {
  take_(last_.texts);
  if (std::ranges::any_of(files_, isPipeOrDevice)) return;
  // So that a game which changes its working folder does not lose them.
  for (std::filesystem::path& file : files_) file = absolute(file);
  thread_ = repeatEvery(renewalInterval, [this] { look(); });
}

Renewal::Reading Renewal::readAgain() const {
  if (const auto odd = std::ranges::find_if(files_, isPipeOrDevice); odd != files_.end())
    return {.fault = odd->string() + " is not a regular file"};
  try {
    return {textsOf(files_)};
  } catch (const std::exception& fault) {
    return {.fault = fault.what()};
  }
}

void Renewal::look() {
  // What still changes is being written.
  const Reading before = std::exchange(last_, readAgain());
  if (last_ != before || last_ == judged_) return;
  judged_ = last_;
  try {
    if (!last_.fault.empty()) throw std::runtime_error{last_.fault};
    take_(last_.texts);
    spdlog::info("Renewed {}", what_);
  } catch (const std::exception& fault) {
    spdlog::error("Could not renew {}, so the old one stays: {}", what_, fault.what());
  }
}

}  // namespace matchwood::serving
