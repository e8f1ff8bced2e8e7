#include "matchwood/protocol/join.hpp"

#include <algorithm>
#include <array>

#include <nlohmann/json.hpp>

#include "matchwood/protocol/control.hpp"
#include "quantize.hpp"

namespace matchwood {
namespace {

using Json = nlohmann::json;

struct ErrorKind {
  std::string_view name;
  int status;
};
constexpr std::array<ErrorKind, 17> errorKinds{{{"bad_request", 400},
                                                {"wrong_version", 400},
                                                {"unauthorized", 401},
                                                {"refused", 403},
                                                {"unknown_match_type", 404},
                                                {"not_found", 404},
                                                {"wrong_code", 404},
                                                {"match_full", 409},
                                                {"match_locked", 409},
                                                {"conflict", 409},
                                                {"rate_limited", 429},
                                                {"internal", 500},
                                                {"server_full", 503},
                                                {"overloaded", 503},
                                                {"draining", 503},
                                                {"unavailable", 503},
                                                {"moved", 410}}};
constexpr std::array<std::string_view, 3> modeNames{"join_or_create", "join", "create"};
constexpr std::size_t maxLocatorBytes = 128;
constexpr std::size_t minClaimBytes = 16, maxClaimBytes = 64, ticketClaimBytes = 24;

struct TextKey {
  const char* key;
  std::string JoinOptions::* member;
  std::size_t maxBytes;
};
constexpr std::array<TextKey, 8> requestTexts{
    {{"match", &JoinOptions::match, maxLocatorBytes},
     {"match_id", &JoinOptions::matchId, maxLocatorBytes},
     {"code", &JoinOptions::code, maxLocatorBytes},
     {"party", &JoinOptions::party, maxLocatorBytes},
     {"resume", &JoinOptions::resume, maxLocatorBytes},
     {"claim", &JoinOptions::claim, maxClaimBytes},
     {"name", &JoinOptions::name, maxPlayerNameBytes},
     {"credentials", &JoinOptions::credentials, maxCredentialsBytes}}};
constexpr std::array<std::pair<const char*, std::string JoinReply::*>, 7> replyTexts{
    {{"match_id", &JoinReply::matchId},
     {"match", &JoinReply::match},
     {"ticket", &JoinReply::ticket},
     {"user_id", &JoinReply::userId},
     {"resume", &JoinReply::resume},
     {"code", &JoinReply::code},
     {"party", &JoinReply::party}}};

/// What is wrong with a value, to follow its key in a sentence; empty when nothing is.
using Fault = std::string;

ApiError badKey(std::string_view key, const Fault& fault) {
  return {ErrorCode::BadRequest, '"' + std::string{key.substr(0, maxLocatorBytes)} + "\" " + fault};
}

Fault faultOfText(std::string_view text, std::size_t maxBytes) {
  if (text.size() > maxBytes) return "is longer than " + std::to_string(maxBytes) + " bytes";
  if (!quantize::isUtf8(text)) return "is not UTF-8";
  return {};
}

Fault faultOfProperties(const Properties& properties) {
  if (properties.size() > maxProperties) return "has more than " + std::to_string(maxProperties) + " entries";
  for (const auto& [key, value] : properties) {
    if (const Fault fault = faultOfText(key, maxPropertyBytes); !fault.empty())
      return "has a key that " + fault;
    if (const Fault fault = faultOfText(value, maxPropertyBytes); !fault.empty()) {
      return "has a value for \"" + key + "\" that " + fault;
    }
  }
  return {};
}

Fault faultOfClaim(std::string_view claim) {
  if (claim.size() < minClaimBytes) return "is shorter than 16 bytes, and so could be guessed";
  return faultOfText(claim, maxClaimBytes);
}

Fault faultOfLeaves(const std::vector<JoinClaim>& leaves) {
  if (leaves.size() > maxLeaves) return "has more than " + std::to_string(maxLeaves) + " entries";
  for (const JoinClaim& leave : leaves) {
    if (const Fault fault = faultOfClaim(leave.claim); !fault.empty()) return "has a claim that " + fault;
    if (const Fault fault = faultOfText(leave.matchId, maxLocatorBytes); !fault.empty())
      return "has a match_id that " + fault;
  }
  return {};
}

Fault readJson(const Json& value, std::string& into) {
  if (!value.is_string()) return "must be a string";
  into = value.get<std::string>();
  return {};
}

Fault readJson(const Json& value, bool& into) {
  if (!value.is_boolean()) return "must be true or false";
  into = value.get<bool>();
  return {};
}

Fault readJson(const Json& value, std::uint32_t& into) {
  if (!value.is_number_unsigned() || value.get<std::uint64_t>() > UINT32_MAX) {
    return "must be a whole number from 0 to 4294967295";
  }
  into = value.get<std::uint32_t>();
  return {};
}

Fault readJson(const Json& value, Properties& into) {
  if (!value.is_object()) return "must be an object";
  for (const auto& [key, item] : value.items()) {
    if (item.is_structured()) return "may hold only strings, numbers and booleans";
    if (!item.is_null()) into[key] = item.is_string() ? item.get<std::string>() : item.dump();
  }
  return {};
}

Fault readJson(const Json& value, JoinMode& into) {
  const auto* found = std::ranges::find(modeNames, value.is_string() ? value.get<std::string>() : "");
  if (found == modeNames.end()) return R"(must be "join_or_create", "join" or "create")";
  into = static_cast<JoinMode>(found - modeNames.begin());
  return {};
}

Fault readJson(const Json& value, TransportKind& into) {
  into = value == "ws" ? TransportKind::WebSocket : TransportKind::Udp;
  return value == "udp" || value == "ws" ? "" : R"(must be "udp" or "ws")";
}

Fault readJson(const Json& value, std::vector<JoinClaim>& into) {
  constexpr const char* shape =
      R"(must be a list of objects, each with the string "claim" and perhaps "match_id")";
  if (!value.is_array()) return shape;
  for (const Json& entry : value) {
    if (!entry.is_object() || !entry.contains("claim")) return shape;
    JoinClaim& leave = into.emplace_back();
    for (const auto& [key, item] : entry.items()) {
      if (key != "claim" && key != "match_id") return shape;
      if (!readJson(item, key == "claim" ? leave.claim : leave.matchId).empty()) return shape;
    }
  }
  return {};
}

Json jsonOfLeaves(const std::vector<JoinClaim>& leaves) {
  Json list = Json::array();
  for (const JoinClaim& leave : leaves) {
    list.push_back({{"claim", leave.claim}});
    if (!leave.matchId.empty()) list.back()["match_id"] = leave.matchId;
  }
  return list;
}

Outcome<Json> parseObject(std::string_view json) {
  Json body = Json::parse(json, nullptr, false);
  if (body.is_discarded()) return ApiError{ErrorCode::BadRequest, "the body is not valid JSON"};
  if (!body.is_object()) return ApiError{ErrorCode::BadRequest, "the body must be a JSON object"};
  return Outcome<Json>(std::move(body));
}

Fault readJoinKey(const std::string& key, const Json& value, JoinOptions& into) {
  for (const TextKey& text : requestTexts) {
    if (key == text.key) return readJson(value, into.*text.member);
  }
  if (key == "mode") return readJson(value, into.mode);
  if (key == "options") return readJson(value, into.options);
  if (key == "profile") return readJson(value, into.profile);
  if (key == "private") return readJson(value, into.isPrivate);
  if (key == "spectate") return readJson(value, into.spectate);
  if (key == "party_size") return readJson(value, into.partySize);
  if (key == "protocol") return readJson(value, into.protocol);
  if (key == "transport") return readJson(value, into.transport);
  if (key == "leaves") return readJson(value, into.leaves);
  return "is not a key of a join request";
}

/// For replies, where a missing or odd key keeps its default.
template <class T>
void readIfThere(const Json& object, const char* key, T& into) {
  if (const auto found = object.find(key); found != object.end()) readJson(*found, into);
}

ApiError readApiError(int status, const Json& body) {
  ApiError error{status == 429 ? ErrorCode::RateLimited : ErrorCode::Unavailable,
                 "the server answered with HTTP status " + std::to_string(status)};
  if (status >= 400 && status < 500 && status != 429) error.code = ErrorCode::BadRequest;
  std::string code;
  std::uint32_t retryAfter = 0;
  readIfThere(body, "error", code);
  readIfThere(body, "message", error.message);
  readIfThere(body, "retry_after", retryAfter);
  readIfThere(body, "url", error.url);
  const auto* kind = std::ranges::find(errorKinds, code, &ErrorKind::name);
  if (kind != errorKinds.end()) error.code = static_cast<ErrorCode>(kind - errorKinds.begin());
  error.retryAfter = std::chrono::seconds{retryAfter};
  return error;
}

ApiError wrongVersion(std::uint32_t client, std::uint32_t server) {
  return {ErrorCode::WrongVersion, control::describeVersions(client, server)};
}

std::string dumpJson(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

}  // namespace

std::string_view name(ErrorCode code) { return errorKinds.at(static_cast<std::size_t>(code)).name; }
int httpStatus(ErrorCode code) { return errorKinds.at(static_cast<std::size_t>(code)).status; }

Outcome<> check(const JoinOptions& options) {
  if (options.protocol != protocolVersion) return wrongVersion(options.protocol, protocolVersion);
  for (const TextKey& text : requestTexts) {
    const Fault fault = faultOfText(options.*text.member, text.maxBytes);
    if (!fault.empty()) return badKey(text.key, fault);
  }
  if (std::ranges::any_of(options.name, [](unsigned char byte) { return byte < 0x20 || byte == 0x7f; })) {
    return badKey("name", "has a control character");
  }
  if (const Fault fault = faultOfProperties(options.options); !fault.empty()) return badKey("options", fault);
  if (const Fault fault = faultOfProperties(options.profile); !fault.empty()) return badKey("profile", fault);
  if (const Fault fault = faultOfClaim(options.claim); !fault.empty() && !options.claim.empty())
    return badKey("claim", fault);
  if (const Fault fault = faultOfLeaves(options.leaves); !fault.empty()) return badKey("leaves", fault);
  if (options.partySize == 0) return badKey("party_size", "must be at least 1");
  if (options.spectate && (options.partySize > 1 || !options.party.empty())) {
    return badKey("spectate", "does not go with a party, since spectators take no seats");
  }
  if ((options.match + options.matchId + options.code + options.party + options.resume).empty()) {
    return badKey("match", R"(is missing: give it, or "match_id", "code", "party" or "resume")");
  }
  return {};
}

Outcome<JoinOptions> parseJoinOptions(std::string_view json) {
  const Outcome<Json> parsed = parseObject(json);
  if (!parsed) return parsed.error();
  const Json& body = *parsed;
  JoinOptions options;
  // First, since another version may have other keys.
  readIfThere(body, "protocol", options.protocol);
  if (options.protocol != protocolVersion) return wrongVersion(options.protocol, protocolVersion);
  for (const auto& [key, value] : body.items()) {
    if (value.is_null()) continue;
    if (const Fault fault = readJoinKey(key, value, options); !fault.empty()) return badKey(key, fault);
  }
  if (const Outcome<> checked = check(options); !checked) return checked.error();
  return options;
}

Outcome<std::vector<JoinClaim>> parseLeaves(std::string_view json) {
  const Outcome<Json> body = parseObject(json);
  if (!body) return body.error();
  std::vector<JoinClaim> leaves;
  for (const auto& [key, value] : body->items()) {
    const Fault fault = key == "leaves" ? readJson(value, leaves) : "is not a key of a leave request";
    if (!fault.empty()) return badKey(key, fault);
  }
  const Fault fault = leaves.empty() ? "is missing or empty" : faultOfLeaves(leaves);
  if (!fault.empty()) return badKey("leaves", fault);
  return leaves;
}

Outcome<JoinReply> parseJoinReply(int status, std::string_view json) {
  const Json body = Json::parse(json, nullptr, false);
  if (status != 200) return readApiError(status, body);
  JoinReply reply;
  std::uint32_t player = 0;
  for (const auto& [key, member] : replyTexts) readIfThere(body, key, reply.*member);
  readIfThere(body, "player", player);
  readIfThere(body, "created", reply.created);
  readIfThere(body, "protocol", reply.protocol);
  reply.player = PlayerId{player};
  if (reply.protocol != protocolVersion) return wrongVersion(protocolVersion, reply.protocol);
  if (reply.matchId.empty()) {
    return ApiError{ErrorCode::Unavailable, "the answer is not a join reply: is this a Matchwood server?"};
  }
  return reply;
}

std::string claimOfTicket(std::string_view ticket) {
  // A connect token is padded with zeros.
  const std::string_view used = ticket.substr(0, ticket.find_last_not_of("A=") + 1);
  if (used.size() < ticketClaimBytes) return {};
  const std::string_view end = used.substr(used.size() - ticketClaimBytes);
  return std::string{quantize::isUtf8(end) ? end : ""};
}

std::string toJson(const std::vector<JoinClaim>& leaves) {
  return dumpJson({{"leaves", jsonOfLeaves(leaves)}});
}

std::string toJson(const JoinOptions& options) {
  Json json{{"protocol", options.protocol}};
  for (const TextKey& text : requestTexts) {
    if (!(options.*text.member).empty()) json[text.key] = options.*text.member;
  }
  if (options.mode != JoinMode::JoinOrCreate)
    json["mode"] = modeNames.at(static_cast<std::size_t>(options.mode));
  for (const auto& [key, value] : options.options) json["options"][key] = value;
  for (const auto& [key, value] : options.profile) json["profile"][key] = value;
  if (options.transport == TransportKind::WebSocket) json["transport"] = "ws";
  if (options.isPrivate) json["private"] = true;
  if (options.spectate) json["spectate"] = true;
  if (options.partySize != 1) json["party_size"] = options.partySize;
  if (!options.leaves.empty()) json["leaves"] = jsonOfLeaves(options.leaves);
  return dumpJson(json);
}

std::string toJson(const JoinReply& reply) {
  Json json{{"player", static_cast<std::uint32_t>(reply.player)},
            {"created", reply.created},
            {"protocol", reply.protocol}};
  for (const auto& [key, member] : replyTexts) {
    if (!(reply.*member).empty()) json[key] = reply.*member;
  }
  return dumpJson(json);
}

std::string toJson(const ApiError& error) {
  Json json{{"error", name(error.code)}, {"message", error.message}};
  if (error.retryAfter.count() > 0) json["retry_after"] = error.retryAfter.count();
  if (!error.url.empty()) json["url"] = error.url;
  return dumpJson(json);
}

}  // namespace matchwood
