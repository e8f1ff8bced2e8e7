#include "journal/arrival.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include "host/note_values.hpp"

namespace matchwood::recording {
namespace {

hosting::notes::SummaryT summaryIn(std::string_view bytes) {
  std::optional<hosting::notes::SummaryT> summary = hosting::decodeSummary(bytes);
  if (!summary) throw std::runtime_error{"that is no match's summary"};
  return std::move(*summary);
}

}  // namespace

Arrival::Arrival(std::shared_ptr<Desk> desk, std::string id, std::string_view summary)
    : desk_(std::move(desk)),
      id_(std::move(id)),
      summary_(summaryIn(summary)),
      draft_(desk_->spool ? desk_->journalPath(id_ + ".arriving") : ""),
      file_(draft_.empty()
                ? memfd_create("arrival", MFD_CLOEXEC)
                : open(draft_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0600)) {
  if (file_.number < 0) throw std::system_error{errno, std::generic_category(), "the match cannot be stored"};
  summary_.passage = hosting::notes::Passage::None;
  summary_.arrival_id = id_;
}

Arrival::~Arrival() {
  if (!draft_.empty()) unlink(draft_.c_str());
}

void Arrival::append(std::string_view bytes, bool last) {
  if (size_ + bytes.size() > desk_->options.maxDiskBytes)
    throw std::runtime_error{"the match's journal is over this server's limit"};
  if (const std::error_code error = writeAt(file_, size_, bytes))
    throw std::system_error{error, "the match cannot be stored"};
  size_ += bytes.size();
  if (!match_) {
    std::filesystem::path path =
        draft_.empty() ? "/proc/self/fd/" + std::to_string(file_.number) : draft_.string();
    match_ = std::make_shared<Restoration>(desk_, setupOf(Reader{desk_->game, path}.header(), summary_),
                                           hosting::encodeSummary(summary_), "", [path] { return path; });
    match_->expectMore();
  }
  if (last) match_->noteComplete();
}

void Arrival::commit() {
  if (draft_.empty()) return;
  FileJournal& journal = *match_->file();
  const std::uint64_t serial = desk_->nextSerial++;
  const std::string name = Desk::nameFor(match_->setup().id, serial);
  std::filesystem::rename(draft_, desk_->journalPath(name));
  journal.adopt(serial, {name, hosting::encodeSummary(summary_), size_});
  if (match_->isOfOtherBuild()) journal.addHeader();
  // A restart before this makes it from the summary. If it cannot be made, the journal stands for it.
  std::ignore = writeFile(desk_->arrivalPath(id_), {});
}

bool Arrival::isRemembered(const Desk& desk, const std::string& id) {
  return desk.spool && access(desk.arrivalPath(id).c_str(), F_OK) == 0;
}

void Arrival::forget(const Desk& desk, const std::string& id) {
  if (desk.spool) unlink(desk.arrivalPath(id).c_str());
}

}  // namespace matchwood::recording
