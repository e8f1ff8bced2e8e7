#include "declarations.hpp"

#include <mutex>
#include <stdexcept>
#include <tuple>

namespace matchwood::client_detail {
namespace {

constexpr std::uint32_t maxTicksPerSecond = 1000;

template <class Info>
void bindAll(std::vector<Binding>& bindings, const std::vector<Info>& types, const std::string& what) {
  for (Binding& binding : bindings) {
    const std::string& name = binding.declaration.name();
    const std::optional<std::size_t> index = findType(types, name);
    if (!index)
      throw std::invalid_argument("the " + what + " \"" + name +
                                  "\" is declared here, and the server lacks it");
    binding.index = static_cast<std::uint16_t>(*index);
    binding.codec.emplace(binding.declaration, types[*index]);
  }
}

const Binding& bindingOf(const std::vector<Binding>& bindings, const std::type_info& type,
                         std::string_view call) {
  for (const Binding& binding : bindings) {
    if (*binding.declaration.type == type) return binding;
  }
  throw std::invalid_argument(std::string{"declare "} + type.name() + " with Client::" + std::string{call} +
                              " before joining");
}

/// Decodes a schema, or shares the last one that was decoded if the bytes are the same.
std::shared_ptr<const Schema> shareSchema(const std::vector<std::uint8_t>& bytes, std::string& error) {
  static std::mutex mutex;
  static std::vector<std::uint8_t> lastBytes;
  static std::shared_ptr<const Schema> last;
  const std::scoped_lock lock{mutex};
  if (last && bytes == lastBytes) return last;
  std::optional<Schema> schema = decodeSchema(bytes, error);
  if (!schema) return nullptr;
  lastBytes = bytes;
  return last = std::make_shared<const Schema>(std::move(*schema));
}

}  // namespace

bool isAlike(const FieldInfo& one, const FieldInfo& other) {
  const auto traits = [](const FieldInfo& field) {
    return std::tie(field.name, field.kind, field.min, field.max, field.step, field.count, field.labels);
  };
  return &one == &other ||
         (traits(one) == traits(other) && std::ranges::equal(one.children, other.children, isAlike));
}

std::optional<std::uint16_t> findAlike(const Schema& schema, const MessageInfo& message) {
  const std::optional<std::size_t> index = findType(schema.messages, message.name());
  if (!index) return std::nullopt;
  const MessageInfo& found = schema.messages[*index];
  const bool travelsAlike = found.fromClient && found.reliable == message.reliable &&
                            found.reply.has_value() == message.reply.has_value();
  if (!travelsAlike || !isAlike(found.root, message.root)) return std::nullopt;
  return static_cast<std::uint16_t>(*index);
}

std::optional<Ending> Declarations::accept(const control::Welcome& welcome,
                                           const std::vector<std::uint8_t>& ahead) {
  if (welcome.protocol != protocolVersion)
    return Ending{EndReason::Incompatible, control::describeVersions(protocolVersion, welcome.protocol)};
  if (welcome.ticksPerSecond == 0 || welcome.ticksPerSecond > maxTicksPerSecond)
    return Ending{EndReason::BadData, "the server's welcome is not valid"};
  ticksPerSecond_ = welcome.ticksPerSecond;
  if (schema_ && !isReplacedBy(welcome)) return std::nullopt;
  std::string error;
  std::shared_ptr<const Schema> given = shareSchema(ahead.empty() ? welcome.schema : ahead, error);
  if (!given) return Ending{EndReason::BadData, "the server's schema is not valid: " + error};

  try {
    bindAll(inputs_, given->inputs, "input");
    bindAll(messages_, given->messages, "message");
  } catch (const std::invalid_argument& difference) {
    return Ending{EndReason::Incompatible, difference.what()};
  }
  if (auto difference = replica_ ? replica_->setSchema(given) : std::nullopt)
    return Ending{EndReason::Incompatible, std::move(*difference)};
  if (schema_) replaced_.push_back(std::move(schema_));
  schema_ = std::move(given);
  digest_ = welcome.schemaDigest;
  return std::nullopt;
}

void Declarations::forgetSchema() {
  schema_.reset();
  replaced_.clear();
  digest_ = 0;
}

void Declarations::restartReplica() {
  if (replica_ && schema_) std::ignore = replica_->setSchema(schema_);  // it has fitted before
}

bool Declarations::isOutdated(const TypeInfo& message) const {
  for (const std::shared_ptr<const Schema>& old : replaced_) {
    for (const MessageInfo& each : old->messages) {
      if (&each == &message) return !findAlike(*schema_, each);
    }
  }
  return false;
}

const Binding& Declarations::input(const std::type_info& type) const {
  return bindingOf(inputs_, type, "input");
}

const Binding& Declarations::message(const std::type_info& type) const {
  return bindingOf(messages_, type, "message or Client::request");
}

const Binding* Declarations::findMessage(const std::type_info& type, std::string_view name) const {
  const auto found = std::ranges::find_if(messages_, [&](const Binding& binding) {
    return *binding.declaration.type == type && binding.declaration.name() == name;
  });
  return found != messages_.end() ? &*found : nullptr;
}

}  // namespace matchwood::client_detail
