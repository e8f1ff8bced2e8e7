// Where a replicator's working memory lies.
#include "replicator/snapshot_writer.hpp"

namespace matchwood::replication {
namespace {

template <class T>
void addObject(MemoryList& out, const T& object) {
  out.push_back(std::as_bytes(std::span{&object, 1}));
}

template <class... Lists>
void addLists(MemoryList& out, const Lists&... lists) {
  (out.push_back(std::as_bytes(std::span{lists})), ...);
}

}  // namespace

void SnapshotWriter::listMemory(MemoryList& out) const {
  addLists(out, histories_, std::span{due_.data(), due_.capacity()}, inFlight_);
  for (const PageHistory& history : histories_) {
    if (history.page()) addLists(out, history.parts());
  }
}

void Capture::listMemory(MemoryList& out) const {
  addLists(out, captured_, values_, pendingDespawns_);
  for (const ComponentWords& words : values_) words.listMemory(out);
}

void Capture::ComponentWords::listMemory(MemoryList& out) const { addLists(out, starts_, words_); }

void PlaceMarks::listMemory(MemoryList& out) const { addLists(out, marks_); }

void PageBuilder::listMemory(MemoryList& out) const { pool_.listMemory(out); }

void PageSet::listMemory(MemoryList& out) const {
  addLists(out, pages_);
  builder_.marks().listMemory(out);
  for (const auto& page : pages_) {
    out.emplace_back(reinterpret_cast<const std::byte*>(page.get()),
                     reinterpret_cast<const std::byte*>(page->since.data()));
  }
}

void PageCache::listMemory(MemoryList& out) const {
  addLists(out, encodings_, bytes_, costs_, bitsByComponent_);
}

void FramePool::listMemory(MemoryList& out) const {
  addLists(out, free_);
  for (const auto& frame : frames_) {
    if (frame->references == 0) continue;
    addObject(out, *frame);
    addLists(out, frame->blocks, frame->words);
  }
}

}  // namespace matchwood::replication
