#include "session/welcome.hpp"

#include <stdexcept>
#include <tuple>
#include <utility>

#include "matchwood/protocol/schema_limit.hpp"

namespace matchwood::hosting {
namespace {

/// Sending so little again costs a resume less than waiting to hear whether the client has it.
constexpr std::size_t maxBytesInWelcome = 8192;
/// Queued at a time: twice what a channel has in flight.
constexpr std::size_t schemaWindow = 65'536;

/// FNV-1a, which every build works out alike, cut to what a JavaScript number holds.
std::uint64_t digestOf(const std::vector<std::uint8_t>& schema) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const std::uint8_t byte : schema) hash = (hash ^ byte) * 0x100000001b3;
  return ((hash ^ hash >> 32U) & ((std::uint64_t{1} << 53U) - 1)) | 1U;
}

}  // namespace

Welcome::Welcome(control::Welcome whole) : message(std::move(whole)) {
  if (message.schema.size() > maxSchemaBytes)
    throw std::invalid_argument("the game's schema takes more than 32 MB: declare fewer types or labels");
  message.schemaDigest = digestOf(message.schema);
  if (message.schema.size() > maxBytesInWelcome)
    largeSchema = std::make_shared<const std::vector<std::uint8_t>>(std::exchange(message.schema, {}));
}

SlowWelcome::SlowWelcome(Welcome welcome, bool isFirst)
    : welcome_(std::move(welcome)), awaitsHello_(!isFirst) {
  if (isFirst) sendSchema();
}

void SlowWelcome::take(const control::Hello& hello) {
  if (std::exchange(awaitsHello_, false) && hello.schemaDigest != welcome_.message.schemaDigest) sendSchema();
}

bool SlowWelcome::feed(transport::Channel& channel) {
  while (pieces_.feed(channel, schemaWindow)) {
  }
  if (awaitsHello_ || pieces_.isWaiting()) return false;
  std::ignore = channel.sendMessage(control::encode(welcome_.message));  // it holds at most the window
  return true;
}

void SlowWelcome::sendSchema() {
  pieces_.pushTransfer({.bytes = *welcome_.largeSchema, .owner = welcome_.largeSchema});
}

}  // namespace matchwood::hosting
