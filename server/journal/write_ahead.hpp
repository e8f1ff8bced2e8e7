// Makes journals survive the process between two writes of the spool. Whatever is added to one is also copied
// into the current `Slab`, and the next process finishes the files from those. The slabs also list the
// journals that live, with their exact lengths, so a file that lacks its end is never taken for whole.
#pragma once

#include <condition_variable>
#include <map>
#include <thread>

#include "journal/slab.hpp"
#include "journal/spool.hpp"

namespace matchwood::recording {

class WriteAhead {
 public:
  struct Listed {
    std::string name;  ///< Of its file.
    std::string summary;
    std::uint64_t length = 0;
  };
  /// A journal of an earlier process.
  struct Found : Listed {
    bool dropped = false;
    std::string damage;  ///< Why it may lack its end, if it may.
  };
  using Handle = std::map<std::uint64_t, Listed>::iterator;

  /// One thread has one at a time. Its changes are copied as it ends, all or none.
  class Transaction {
   public:
    explicit Transaction(WriteAhead& owner) : owner_(owner), lock_(owner.mutex_) {}
    ~Transaction() { owner_.commit(); }
    Transaction(const Transaction&) = delete;
    Transaction& operator=(const Transaction&) = delete;

    [[nodiscard]] Handle list(std::uint64_t serial, Listed listed);
    void setSummary(Handle journal, std::string summary);
    /// False if they were too many to copy. A restart before they are in the file then ends the match.
    [[nodiscard]] bool append(Handle journal, ByteSpan bytes);
    void drop(Handle journal);

   private:
    WriteAhead& owner_;
    const std::scoped_lock<std::mutex> lock_;
  };

  /// Finishes the files in `journals` from the slabs in `folder`, and gives them by serial. Throws
  /// std::runtime_error if those are of a newer format.
  static std::map<std::uint64_t, Found> recover(const std::filesystem::path& folder,
                                                const std::filesystem::path& journals);

  /// Until then, transactions are only a lock. It takes over from the slabs that are in the folder.
  void start(const std::filesystem::path& folder, Spool& spool);
  /// Once the spool has written all. Unless it is `planned`, the slabs stay as they are.
  void stop(bool planned);

 private:
  void add(Slab::Entry entry, std::initializer_list<std::string_view> parts);
  void addListing(Handle journal);
  void commit();
  void run(const std::stop_token& stop);
  /// Null on a full disk.
  std::unique_ptr<Slab> makeSlab(std::size_t bytes);
  void retireCurrent();
  /// Lists every journal in the current slab, which makes the earlier ones needless. False if it has no room.
  bool listAll();

  std::mutex mutex_;
  std::map<std::uint64_t, Listed> listed_;
  std::vector<std::uint8_t> entries_;  // of the transaction
  std::unique_ptr<Slab> current_, spare_;
  std::vector<std::shared_ptr<Slab>> retired_;
  bool isListed_ = false;  // in the current slab
  std::size_t listingBytes_ = 0, bytesCopied_ = 0;

  std::filesystem::path folder_;
  Spool* spool_ = nullptr;
  std::uint64_t nextSlab_ = 1;
  bool saidFull_ = false;
  std::condition_variable_any wake_;
  std::jthread keeper_;
};

/// The slabs in a folder, by number.
std::map<std::uint64_t, std::filesystem::path> slabsIn(const std::filesystem::path& folder);

}  // namespace matchwood::recording
