#include "host/closing_links.hpp"

namespace matchwood::hosting {
namespace {

constexpr std::size_t maxNoticeBytes = 1000;

/// Cuts between characters, since clients take only UTF-8.
std::string fitNotice(const std::string& text) {
  std::size_t size = std::min(text.size(), maxNoticeBytes);
  while (size > 0 && (text[size] & 0xc0) == 0x80) --size;
  return text.substr(0, size);
}

}  // namespace

void ClosingLinks::add(std::unique_ptr<Link> link, const control::Ended& notice) {
  if (!link || !link->connection().isOpen()) return;
  link->send(control::Ended{notice.reason, fitNotice(notice.message)});
  links_.emplace_back(std::move(link), context_.now);
}

void ClosingLinks::hurry() { patience_ = std::chrono::milliseconds{500}; }

void ClosingLinks::update() {
  Scratch& scratch = Scratch::ofThisThread();
  scratch.sink = &context_.sink;
  std::erase_if(links_, [&](const auto& entry) {
    Link& link = *entry.first;
    Link::Packet packet;
    while (link.receive(scratch, packet)) {
      while (link.nextMessage()) {
      }
    }
    if (link.connection().isOpen() && !link.delivered() && context_.now < entry.second + patience_) {
      link.flush(scratch, context_.now, {});
      return false;
    }
    link.connection().close(context_.sink);
    return true;
  });
  context_.takeCounts(scratch);
}

}  // namespace matchwood::hosting
