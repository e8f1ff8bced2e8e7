// Finds the server for a join, and passes the request on.
//
//   by resume, party, code or id   the server that has the match: see finder.hpp
//   by type                        a server with an opening, or else a new allocation
//   to create                      a new allocation
#pragma once

#include "allocator.hpp"

namespace matchwood::serving::gateway {

/// A request on its way.
struct Errand {
  Call call;  ///< As it goes to a server.
  JoinRequest join;
  /// `allocated` says whether it cost an allocation.
  std::function<void(const CallResult& answer, bool allocated)> done;

  std::vector<ServerPtr> vacated;  ///< Where the client has just left a seat, which no report shows yet.
  bool allocated = false;
  std::optional<ApiError> allocatorSaid;  ///< Set once an allocation has failed.
  int failures = 0;
  std::multiset<std::string> missed;  ///< The tag of a server, each time that it had no opening after all.
};

/// For the caller's thread.
class Matchmaker {
 public:
  Matchmaker(Caller& caller, Directory& directory, Allocator& allocator)
      : caller_{caller}, directory_{directory}, allocator_{allocator} {}

  void place(Errand errand);
  /// Requests that went on to another server.
  [[nodiscard]] std::uint64_t retries() const { return retries_; }

 private:
  using ErrandPtr = std::shared_ptr<Errand>;

  /// Joins that share one allocation: as many as a match seats.
  struct Batch {
    Pool pool;
    std::int64_t seatsLeft = 0;
    std::vector<ErrandPtr> waiting;
    ServerPtr server;
  };
  using BatchPtr = std::shared_ptr<Batch>;

  void byType(const ErrandPtr& errand);
  [[nodiscard]] ServerPtr withOpening(const Errand& errand, const Pool& pool) const;
  [[nodiscard]] ServerPtr worthAsking(const Errand& errand) const;
  void fill(const ErrandPtr& errand, const ServerPtr& server, const Pool& pool);
  void open(const ErrandPtr& errand, const Pool& pool, std::int64_t seats);
  void withoutAllocation(const ErrandPtr& errand, const Pool& pool);
  void seat(const ErrandPtr& errand, const BatchPtr& batch);
  bool close(const BatchPtr& batch);
  /// Looks again if the server fails or refuses, and otherwise gives its answer to `then`.
  void send(const ErrandPtr& errand, const ServerPtr& server, Call call, Caller::Done then);

  Caller& caller_;
  Directory& directory_;
  Allocator& allocator_;
  std::map<Pool, BatchPtr> batches_;  // the newest of each pool, while others may join it
  std::uint64_t retries_ = 0;
};

}  // namespace matchwood::serving::gateway
