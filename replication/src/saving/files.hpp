// What saved scenes and checkpoints are wrapped in: an identifier, a version and a checksum.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "saved_scene_generated.h"

namespace matchwood::saving {

struct FileFormat {
  const char* identifier;
  std::uint32_t version;
};
constexpr FileFormat sceneFormat{"MWSC", 2};
/// The body is a `saved::Column`, whose children are an archive's numbered columns and then its index.
constexpr FileFormat checkpointFormat{"MWCP", 1};

struct OpenFile {
  std::uint32_t version;
  std::vector<std::uint8_t> body;  ///< Copied, so that it is aligned.
};

[[noreturn]] void refuseDamaged(const std::string& what);

std::vector<std::uint8_t> sealFile(const FileFormat& format, std::span<const std::uint8_t> body);
/// Throws SceneFileError.
OpenFile openFile(const FileFormat& format, std::span<const std::uint8_t> bytes);

template <class Table>
const Table& verifiedBody(const OpenFile& file) {
  flatbuffers::Verifier verifier{file.body.data(), file.body.size()};
  if (!verifier.VerifyBuffer<Table>(nullptr)) refuseDamaged("it is malformed");
  return *flatbuffers::GetRoot<Table>(file.body.data());
}

}  // namespace matchwood::saving
