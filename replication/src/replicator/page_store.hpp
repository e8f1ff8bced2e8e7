// Where frames and their encodings are kept. A match has one store for what its clients share. In a large
// match each client has another, so that threads seldom meet.
#pragma once

#include "replicator/page_cache.hpp"
#include "replicator/page_set.hpp"

namespace matchwood::replication {

struct PageStore {
  /// While `*isShared`, several threads may use it at once.
  PageStore(const Capture& capture, const PageLayout& layout, const bool* isShared = nullptr)
      : builder(capture, isShared), cache(layout), encoding(isShared) {}

  void trim() {
    builder.trim();
    cache.trim();
  }

  PageBuilder builder;
  PageCache cache;
  MutexIfShared encoding;  ///< For the cache.
};

}  // namespace matchwood::replication
