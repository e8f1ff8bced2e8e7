// A match that another server is sending. It becomes this server's at `commit`, and is forgotten otherwise.
#pragma once

#include "journal/store.hpp"

namespace matchwood::recording {

/// For one thread at a time. Calls wait for the disk, and throw std::runtime_error with the cause.
class Arrival {
 public:
  Arrival(std::shared_ptr<Desk> desk, std::string id, std::string_view summary);
  ~Arrival();

  [[nodiscard]] std::uint64_t size() const { return size_; }
  /// The first bytes must hold the whole header.
  void append(std::string_view bytes, bool last);
  /// Null before the first bytes.
  [[nodiscard]] const std::shared_ptr<Restoration>& match() const { return match_; }
  /// From its return, a restart here restores the match, and knows of the move.
  void commit();

  /// Whether an earlier process committed to it.
  static bool isRemembered(const Desk& desk, const std::string& id);
  static void forget(const Desk& desk, const std::string& id);

 private:
  const std::shared_ptr<Desk> desk_;
  const std::string id_;
  hosting::notes::SummaryT summary_;
  const std::filesystem::path draft_;  // empty without a state folder, when the file is in memory
  const Descriptor file_;
  std::shared_ptr<Restoration> match_;
  std::uint64_t size_ = 0;
};

}  // namespace matchwood::recording
