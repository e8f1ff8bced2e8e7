#include "saving/files.hpp"

#include "matchwood/replication/scene_serializer.hpp"

namespace matchwood::saving {
namespace {

std::uint64_t checksumOf(std::span<const std::uint8_t> bytes) {
  std::uint64_t hash = 0xCBF29CE484222325U;
  for (const std::uint8_t byte : bytes) hash = (hash ^ byte) * 0x100000001B3U;
  return hash;
}

}  // namespace

void refuseDamaged(const std::string& what) { throw SceneFileError{"The saved scene is damaged: " + what}; }

std::vector<std::uint8_t> sealFile(const FileFormat& format, std::span<const std::uint8_t> body) {
  flatbuffers::FlatBufferBuilder file{body.size() + 64};
  const auto bytes = file.CreateVector(body.data(), body.size());
  file.Finish(saved::CreateFile(file, format.version, checksumOf(body), bytes), format.identifier);
  return {file.GetBufferPointer(), file.GetBufferPointer() + file.GetSize()};
}

OpenFile openFile(const FileFormat& format, std::span<const std::uint8_t> bytes) {
  if (bytes.size() < 8 || !flatbuffers::BufferHasIdentifier(bytes.data(), format.identifier))
    throw SceneFileError{"This is not a saved scene"};
  if (bytes.size() >= FLATBUFFERS_MAX_BUFFER_SIZE) refuseDamaged("it is larger than any that can be saved");
  const std::vector<std::uint8_t> aligned(bytes.begin(), bytes.end());
  flatbuffers::Verifier outer{aligned.data(), aligned.size()};
  if (!outer.VerifyBuffer<saved::File>(format.identifier)) refuseDamaged("it is cut short or malformed");
  const saved::File& file = *saved::GetFile(aligned.data());
  if (file.version() == 0 || file.version() > format.version) {
    throw SceneFileError{"The saved scene has format version " + std::to_string(file.version()) +
                         ", and this release reads versions 1 to " + std::to_string(format.version)};
  }
  std::vector<std::uint8_t> body(file.scene()->data(), file.scene()->data() + file.scene()->size());
  if (checksumOf(body) != file.checksum()) refuseDamaged("its checksum is wrong");
  return {file.version(), std::move(body)};
}

}  // namespace matchwood::saving
