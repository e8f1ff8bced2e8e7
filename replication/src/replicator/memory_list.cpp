// Where a replicator's working memory lies.
#include "replicator/reader.hpp"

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

void Reader::listMemory(MemoryList& out) const {
  out.emplace_back(reinterpret_cast<const std::byte*>(this),
                   reinterpret_cast<const std::byte*>(waitingAcks_.data() + 1));
}

void Reader::listSnapshotMemory(MemoryList& out) const {
  addObject(out, *this);
  sender_.listMemory(out);
}

void Sender::listMemory(MemoryList& out) const {
  addLists(out, feeds, std::span{due_.data(), due_.capacity()}, inFlight_);
  for (const Feed& feed : feeds) {
    if (feed.page) addLists(out, feed.parts);
  }
}

void Capture::listMemory(MemoryList& out) const {
  addLists(out, captured_, stores_, pendingDespawns_);
  for (const Store& store : stores_) store.listMemory(out);
}

void Capture::Store::listMemory(MemoryList& out) const { addLists(out, starts_, words_); }

void Book::listMemory(MemoryList& out) const {
  addLists(out, pages_, bindery_.marks);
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
