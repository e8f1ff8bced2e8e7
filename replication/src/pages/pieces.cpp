#include "pages/pieces.hpp"

#include "matchwood/protocol/edits.hpp"
#include "pages/page_coding.hpp"
#include "pages/symbols.hpp"

namespace matchwood::replication {
namespace {

/// Gives the number of its bytes, which follow as they are.
template <class Coder>
std::size_t codePiece(Coder& coder, Piece& piece) {
  piece.stream = codeGolomb(coder, piece.stream, 2);
  piece.index = codeGolomb(coder, piece.index + 1, 4) - 1;
  if (piece.index == Piece::closing) return 0;
  if (piece.index == 0) {
    piece.entity = NetId{codeGolomb(coder, static_cast<Word>(piece.entity), 10)};
    piece.component = codeGolomb(coder, piece.component, 4);
  }
  piece.endsUpdate = coder.flag(piece.endsUpdate, chance::even);
  return codeGolomb(coder, static_cast<Word>(piece.bytes.size()), 4);
}

/// A bit for its kind, padding, and the checksum.
constexpr std::size_t updateFraming = 6;

std::uint32_t checksumOf(const Quantized& value) {
  return checksumOfValue(value.at(), value.words.size(), value.boxes.size(), checksumSeed);
}

}  // namespace

std::size_t Piece::write(std::span<std::uint8_t> room) const {
  RangeEncoder out{room};
  Piece copy = *this;
  codeSectionKind(out, SectionKind::Piece);
  codePiece(out, copy);
  const std::size_t framing = out.finish().size();
  if (framing == 0 || framing + bytes.size() > room.size()) return 0;
  std::ranges::copy(bytes, room.data() + framing);
  return framing + bytes.size();
}

std::span<const std::uint8_t> Piece::read(RangeDecoder& in) {
  const std::size_t size = codePiece(in, *this);
  const std::span<const std::uint8_t> rest = in.finish();
  if (size > rest.size()) in.fail();
  bytes = rest.first(std::min(size, rest.size()));
  return rest.subspan(bytes.size());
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
  std::vector<std::uint8_t> edit = earlier ? write(true, room) : std::vector<std::uint8_t>{};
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
