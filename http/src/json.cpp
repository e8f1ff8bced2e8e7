#include <matchwood/http/json.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace matchwood::serving {
namespace {

constexpr int maxJsonDepth = 16;

}  // namespace

HttpResponse okResponse() { return jsonResponse({{"ok", true}}); }

Json parseBody(const std::string& body) {
  if (body.empty()) return Json::object();
  try {
    return Json::parse(body, [](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
      if (depth <= maxJsonDepth) return true;
      throw HttpError{400, "bad_json", fmt::format("The body is nested more than {} deep.", maxJsonDepth)};
    });
  } catch (const Json::exception& fault) {
    const std::string_view cause = fault.what();
    throw HttpError{400, "bad_json",
                    fmt::format("The body is not JSON:{:.200}", cause.substr(cause.find(']') + 1))};
  }
}

HttpResponse jsonResponse(const Json& body, unsigned status) {
  return {.status = status, .body = body.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n'};
}

JsonFields::JsonFields(const HttpRequest& request, std::initializer_list<std::string_view> known)
    : JsonFields{parseBody(request.body), "", known} {}

JsonFields::JsonFields(Json object, std::string path, std::initializer_list<std::string_view> known)
    : object_(std::move(object)), path_{std::move(path)} {
  if (!object_.is_object()) {
    throw HttpError{400, "bad_request",
                    (path_.empty() ? "The body" : '"' + path_ + '"') + " must be a JSON object."};
  }
  for (const auto& field : object_.items()) {
    if (std::ranges::find(known, field.key()) != known.end()) continue;
    refuse(field.key(), fmt::format("is not a field here; the fields are {}", fmt::join(known, ", ")));
  }
}

void JsonFields::refuse(const std::string& name, const std::string& problem) const {
  throw HttpError{400, "bad_request",
                  fmt::format("\"{}{}{:.64}\" {}.", path_, path_.empty() ? "" : ".", name, problem)};
}

const Json* JsonFields::find(const std::string& name) const {
  const auto found = object_.find(name);
  return found == object_.end() || found->is_null() ? nullptr : &*found;
}

std::string JsonFields::text(const std::string& name, std::size_t maxBytes) const {
  const Json* value = find(name);
  if (value == nullptr) return {};
  if (!value->is_string()) refuse(name, "must be a string");
  const auto& text = value->get_ref<const std::string&>();
  if (text.size() > maxBytes) refuse(name, fmt::format("is longer than {} bytes", maxBytes));
  return text;
}

std::string JsonFields::requiredText(const std::string& name, std::size_t maxBytes) const {
  std::string value = text(name, maxBytes);
  if (value.empty()) refuse(name, "is required");
  return value;
}

bool JsonFields::boolean(const std::string& name) const {
  const Json* value = find(name);
  if (value != nullptr && !value->is_boolean()) refuse(name, "must be true or false");
  return value != nullptr && value->get<bool>();
}

std::optional<std::int64_t> JsonFields::integer(const std::string& name, std::int64_t min,
                                                std::int64_t max) const {
  const Json* value = find(name);
  if (value == nullptr) return std::nullopt;
  if (!value->is_number_integer() || value->get<double>() < static_cast<double>(min) ||
      value->get<double>() > static_cast<double>(max)) {
    refuse(name, fmt::format("must be a whole number from {} to {}", min, max));
  }
  return value->get<std::int64_t>();
}

Properties JsonFields::texts(const std::string& name, std::size_t maxValueBytes) const {
  const Json* object = find(name);
  if (object == nullptr) return {};
  if (!object->is_object()) refuse(name, "must be an object");
  if (object->size() > maxProperties) refuse(name, fmt::format("has more than {} entries", maxProperties));
  Properties texts;
  for (const auto& field : object->items()) {
    const Json& value = field.value();
    if (value.is_structured() || value.is_null())
      refuse(name + "." + field.key(), "must be a string, a number or a boolean");
    const std::string& text = texts[field.key()] =
        value.is_string() ? value.get<std::string>() : value.dump();
    if (field.key().size() > maxPropertyBytes || text.size() > maxValueBytes) {
      refuse(name + "." + field.key(),
             fmt::format("must have a name of at most {} bytes and a value of at most {}", maxPropertyBytes,
                         maxValueBytes));
    }
  }
  return texts;
}

std::vector<JsonFields> JsonFields::objects(const std::string& name,
                                            std::initializer_list<std::string_view> known) const {
  const Json* list = find(name);
  if (list == nullptr) return {};
  if (!list->is_array()) refuse(name, "must be a list");
  std::vector<JsonFields> objects;
  for (const Json& item : *list)
    objects.emplace_back(item, fmt::format("{}[{}]", name, objects.size()), known);
  return objects;
}

}  // namespace matchwood::serving
