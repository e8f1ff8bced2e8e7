// What the manual's examples have in common.
#pragma once

#include <gmock/gmock.h>

#include <matchwood/testing/test_server.hpp>

namespace manual {

namespace mw = matchwood;
using namespace std::chrono_literals;
using mw::testing::TestServer;
using Strings = std::vector<std::string>;

struct Notice {
  std::string text;
};
inline const mw::Fields<Notice> noticeFields{mw::field("text", &Notice::text).maxBytes(200)};

/// A new client that adds each notice to `heard`.
inline mw::Client& addListener(TestServer& server, Strings& heard) {
  mw::Client& client = server.addClient();
  client.message<Notice>("notice", noticeFields);
  client.onMessage<Notice>([&heard](const Notice& notice) { heard.push_back(notice.text); });
  return client;
}

/// How many entities with that component a client has.
inline std::ptrdiff_t countOf(const mw::Client& client, std::string_view component) {
  return std::ranges::count_if(client.replica().entities(),
                               [&](const auto* entity) { return entity->find(component).has_value(); });
}

inline auto isRefusedWith(const char* words) {
  return testing::ThrowsMessage<std::exception>(testing::HasSubstr(words));
}

}  // namespace manual
