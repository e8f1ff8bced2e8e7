#include "pages/pieces.hpp"

#include "matchwood/protocol/edits.hpp"
#include "pages/page_coding.hpp"

namespace matchwood::replication {
namespace {

// The orders of Golomb codes.
constexpr unsigned pieceIndexOrder = 4;
constexpr unsigned pieceEntityOrder = 10;
constexpr unsigned pieceComponentOrder = 4;
constexpr unsigned pieceSizeOrder = 4;

/// A bit for its kind, padding, and the checksum.
constexpr std::size_t updateFraming = 6;

std::uint32_t checksumOf(const Quantized& value) {
  return checksumOfValue(value.at(), value.words.size(), value.boxes.size(), checksumSeed);
}

}  // namespace

void Piece::write(BitWriter& out) const {
  SectionHeader{.page = stream, .part = 0}.write(out);
  out.writeGolomb(index + 1, pieceIndexOrder);
  if (index == 0) {
    out.writeGolomb(static_cast<Word>(entity), pieceEntityOrder);
    out.writeGolomb(component, pieceComponentOrder);
  }
  if (index != closing) {
    out.writeBool(endsUpdate);
    out.writeGolomb(static_cast<Word>(bytes.size()), pieceSizeOrder);
  }
  out.finish();
  for (const std::uint8_t byte : bytes) out.write(byte, 8);
}

Piece Piece::read(std::uint32_t stream, BitReader& in) {
  Piece piece{.stream = stream, .index = in.readGolomb(pieceIndexOrder) - 1};
  if (piece.index == 0) {
    piece.entity = NetId{in.readGolomb(pieceEntityOrder)};
    piece.component = in.readGolomb(pieceComponentOrder);
  }
  piece.endsUpdate = piece.index != closing && in.readBool();
  piece.bytes = in.readBytes(piece.index != closing ? in.readGolomb(pieceSizeOrder) : 0);
  return piece;
}

std::vector<std::uint8_t> writeUpdate(const FieldInfo& root, const Quantized* earlier,
                                      const Quantized& value) {
  const std::uint32_t checksum = checksumOf(value);
  // Empty if it does not fit.
  const auto write = [&](bool asEdit, std::size_t room) {
    std::vector<std::uint8_t> bytes(room);
    BitWriter out{bytes};
    out.writeBool(asEdit);
    asEdit ? writeEdit(root, earlier->at(), value.at(), out) : writeWhole(root, value.at(), out);
    out.finish();
    out.write(checksum, 32);
    const std::span<const std::uint8_t> written = out.finish();
    return std::vector<std::uint8_t>(written.begin(), written.end());
  };
  const std::size_t room = wholeBitsAtMost(root, value.at()) / 8 + updateFraming;
  const std::vector<std::uint8_t> edit = earlier ? write(true, room) : std::vector<std::uint8_t>{};
  if (!edit.empty() && edit.size() <= maxPieceBytes) return edit;
  const std::vector<std::uint8_t> whole = write(false, edit.empty() ? room : edit.size());
  return whole.empty() ? edit : whole;
}

std::size_t maxUpdateBytes(const FieldInfo& root) { return wholeBitsAtMost(root) / 8 + updateFraming; }

bool readUpdate(const FieldInfo& root, std::span<const std::uint8_t> bytes, std::optional<Quantized>& value) {
  BitReader in{bytes};
  const bool isEdit = in.readBool();
  if (!isEdit) value = Quantized::blank(root);
  if (!value || !(isEdit ? readEdit(root, in, value->at()) : readWhole(root, in, value->at()))) return false;
  in.align();
  return in.read(32) == checksumOf(*value) && !in.failed() && in.bitsLeft() == 0;
}

}  // namespace matchwood::replication
