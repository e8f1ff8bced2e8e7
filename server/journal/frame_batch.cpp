#include "journal/frame_batch.hpp"

#include "host/journal.hpp"

namespace matchwood::recording {

FrameBatch& FrameBatch::fresh() {
  constexpr std::size_t usualBytes = 65'536;
  thread_local FrameBatch batch;
  if (batch.bytes_.capacity() > usualBytes) batch = {};
  batch.bytes_.clear();
  batch.whole_ = true;
  return batch;
}

void FrameBatch::add(ByteSpan body) {
  whole_ = whole_ && !body.empty();
  if (!whole_) return;
  const FramePrefix prefix = prefixFor(body);
  bytes_.insert(bytes_.end(), prefix.begin(), prefix.end());
  bytes_.insert(bytes_.end(), body.begin(), body.end());
}

void FrameBatch::addInPieces(Holds holds, const Aftermath& hashes, const TickRecord& record, ByteSpan bytes) {
  constexpr std::size_t pieceBytes = maxFrameBytes / 16;
  for (; bytes.size() > pieceBytes; bytes = bytes.subspan(pieceBytes))
    add(encode({}, {}, {holds, bytes.first(pieceBytes), true}));
  add(encode(hashes, record, {holds, bytes}));
}

void FrameBatch::addStart(const Header& header) {
  bytes_.insert(bytes_.end(), fileStart.begin(), fileStart.end());
  add(encode(header));
}

void FrameBatch::addHeader(const Header& header) {
  const ByteSpan encoded = encode(header);
  addInPieces(Holds::Header, {}, {}, std::vector(encoded.begin(), encoded.end()));
}

void FrameBatch::addNotes(const hosting::Notes& notes) {
  flatbuffers::FlatBufferBuilder out;
  out.Finish(hosting::notes::Notes::Pack(out, &notes));
  addInPieces(Holds::Notes, {}, {.events = notes.events}, {out.GetBufferPointer(), out.GetSize()});
}

void FrameBatch::addShown(const Aftermath& hashes, const GivenIds& ids) {
  encodeIds(ids, ids_);
  addInPieces(Holds::Shown, hashes, {}, ids_);
}

hosting::Notes decodeNotes(ByteSpan bytes) {
  constexpr flatbuffers::uoffset_t maxDepth = 8;
  if (bytes.size() < sizeof(flatbuffers::uoffset_t) || bytes.size() >= FLATBUFFERS_MAX_BUFFER_SIZE)
    damaged("its notes have no possible size");
  flatbuffers::Verifier verifier{bytes.data(), bytes.size(), maxDepth,
                                 static_cast<flatbuffers::uoffset_t>(bytes.size())};
  if (!verifier.VerifyBuffer<hosting::notes::Notes>(nullptr)) damaged("its notes are not a valid FlatBuffer");
  hosting::Notes notes;
  flatbuffers::GetRoot<hosting::notes::Notes>(bytes.data())->UnPackTo(&notes);
  return notes;
}

}  // namespace matchwood::recording
