// Where a replicator's working memory lies.
#include "replicator/private_view.hpp"
#include "replicator/snapshot_writer.hpp"

namespace matchwood::replication {

void SnapshotWriter::listMemory(MemoryList& out) const {
  out.addLists(histories_, std::span{due_.data(), due_.capacity()}, inFlight_);
  for (const PageHistory& history : histories_) {
    if (history.page()) out.addLists(history.parts());
  }
}

void Capture::listMemory(MemoryList& out) const {
  out.addLists(captured_, places_, pendingDespawns_, changed_, watches_);
  for (const std::optional<TableWatch>& watch : watches_) {
    if (watch) watch->listMemory(out);
  }
  values_.listMemory(out);
  kinds_.listMemory(out);
}

void TableWatch::listMemory(MemoryList& out) const {
  out.addLists(entities_, columns_);
  for (const Column& column : columns_) out.addLists(column.due, column.copy);
}

void Kinds::listMemory(MemoryList& out) const {
  out.addLists(byTable_);
  for (const auto& [table, kind] : byTable_) {
    out.add(kind);
    out.addLists(kind->entries);
  }
}

void PlaceMarks::listMemory(MemoryList& out) const { out.addLists(marks_); }

void PageBuilder::listMemory(MemoryList& out) const { pool_.listMemory(out); }

void PageSet::listMemory(MemoryList& out) const {
  out.addLists(pages_);
  for (const auto& page : pages_) out.addBetween(page.get(), page->since.data());
}

void SharedViews::listMemory(MemoryList& out) const {
  everyone_.listMemory(out);
  scratch_.marks.listMemory(out);
}

void PrivateView::listMemory(MemoryList& out) const {
  out.add(this);
  for (const PageSet& set : sets_) set.listMemory(out);
}

void PageCache::listMemory(MemoryList& out) const { out.addLists(encodings_, bytes_, costs_); }

void FramePool::listCounts(MemoryList& out) const {
  out.addLists(free_);
  for (const auto& frame : frames_) {
    if (frame->references > 0) out.add<FrameUse>(frame.get());
  }
}

void FramePool::listMemory(MemoryList& out) const {
  out.addLists(free_);
  for (const auto& frame : frames_) {
    if (frame->references == 0) continue;
    out.add(&*frame);
    out.addLists(frame->blocks, frame->words);
  }
}

}  // namespace matchwood::replication
