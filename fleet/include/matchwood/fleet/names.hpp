// The names on which servers, gateways and the manifests in deploy/kubernetes agree.
#pragma once

#include <string>
#include <string_view>

namespace matchwood::serving {

/// Agones' counter of a server's matches.
inline constexpr const char* roomsCounter = "rooms";
/// "false" in the Fleet's template, and "true" in its allocationOverflow.
inline constexpr const char* supersededLabel = "matchwood/superseded";
/// With a request for a report: for how many seconds a superseded server must go on taking players.
inline constexpr const char* neededHeader = "matchwood-needed-for";
/// With a request for a report: this gateway finds servers for the matches of one that drains.
inline constexpr const char* handsOverHeader = "matchwood-hands-over";
/// A server labels itself with its tag, and the sidecar adds a prefix to the key.
inline constexpr const char* tagLabelKey = "tag";
inline constexpr const char* tagLabel = "agones.dev/sdk-tag";

/// 160 bits of the text's SHA-256, in the 32 characters of a match id.
std::string digestOf(std::string_view text);
/// The `FleetPlace::tag` of the GameServer with this name.
std::string tagOf(std::string_view name);

}  // namespace matchwood::serving
