// The names on which servers, gateways and the manifests in deploy/kubernetes agree.
#pragma once

#include <string>
#include <string_view>

#include "shell/http/json.hpp"

namespace matchwood::shell {

/// Agones' counter of a server's matches.
inline constexpr const char* roomsCounter = "rooms";
/// "false" in the Fleet's template, and "true" in its allocationOverflow.
inline constexpr const char* supersededLabel = "matchwood/superseded";
/// A server labels itself with its tag, and the sidecar adds a prefix to the key.
inline constexpr const char* tagLabelKey = "tag";
inline constexpr const char* tagLabel = "agones.dev/sdk-tag";

/// From a gateway to a server: the source whose limits a join counts against, and `JoinRequest::onlyIfOpen`.
inline constexpr const char* sourceHeader = "matchwood-source";
inline constexpr const char* onlyIfOpenHeader = "matchwood-only-if-open";

/// 160 bits of the text's SHA-256, in the 32 characters of a match id.
std::string digestOf(std::string_view text);
/// The `FleetPlace::tag` of the GameServer with this name.
std::string tagOf(std::string_view name);

// Agones leaves out what is empty, or writes null for it, and writes 64-bit numbers as text.

/// What lies at the end of these keys, or null.
const Json& partOf(const Json& json, std::initializer_list<const char*> keys);
/// Empty unless it is text.
std::string textIn(const Json& json, std::initializer_list<const char*> keys);
/// Zero unless it is a number, or the text of one.
std::int64_t numberIn(const Json& json, std::initializer_list<const char*> keys);
/// The first item of a list whose `key` is `value`, or null.
const Json& itemWith(const Json& list, const char* key, std::string_view value);

}  // namespace matchwood::shell
