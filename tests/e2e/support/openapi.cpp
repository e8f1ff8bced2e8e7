#include "e2e/support/openapi.hpp"

#include <algorithm>

namespace e2e {
namespace {

void requireThat(bool holds, const std::string& otherwise) {
  if (!holds) throw std::runtime_error{otherwise};
}

bool listHas(const Json& listOrOne, const Json& value) {
  return std::find(listOrOne.begin(), listOrOne.end(), value) != listOrOne.end();
}

}  // namespace

OpenApi::OpenApi(const std::string& name)
    : file_(Json::parse(readFile(MATCHWOOD_SOURCE_DIR "/docs/openapi/" + name))) {
  for (const auto& path : file_["paths"].items()) {
    for (const auto& entry : path.value().items()) {
      if (entry.key() == "parameters") continue;
      std::string method = entry.key();
      for (char& letter : method) letter = static_cast<char>(std::toupper(letter));
      const std::string id = entry.value().at("operationId");
      operations_[id] = {method, path.key(), entry.value()};
      untried.insert(id);
    }
  }
}

Answer OpenApi::call(const Http& http, const std::string& operation, const Strings& parts,
                     const std::string& body, const std::string& query) {
  auto [method, path, description] = operations_.at(operation);
  for (const std::string& part : parts)
    path.replace(path.find('{'), path.find('}') - path.find('{') + 1, part);
  Answer answer = http.call(method, path + query, body);

  const std::string status = std::to_string(answer.status);
  requireThat(description["responses"].contains(status),
              operation + " does not list " + status + ": " + answer.body);
  const std::string type = answer.headers["content-type"].substr(0, answer.headers["content-type"].find(';'));
  const Json& schema = resolve(description["responses"][status]).at("content").at(type).at("schema");
  check(type == "application/json" ? answer.json() : Json(answer.body), schema, operation);
  if (answer.status != 200) return answer;

  if (!body.empty())
    check(Json::parse(body), description.at("requestBody")["content"]["application/json"]["schema"],
          operation + " request");
  untried.erase(operation);
  return answer;
}

const Json& OpenApi::resolve(const Json& node) const {
  return node.contains("$ref") ? file_.at(Json::json_pointer{node["$ref"].get<std::string>().substr(1)})
                               : node;
}

void OpenApi::check(const Json& value, const Json& schemaOrReference, const std::string& where) const {
  const Json& schema = resolve(schemaOrReference);
  const Json& types = schema.at("type");
  requireThat(listHas(types, value.type_name()) || (value.is_number_integer() && listHas(types, "integer")),
              where + " is not " + types.dump());
  requireThat(!schema.contains("enum") || listHas(schema["enum"], value),
              where + " cannot be " + value.dump());
  if (value.is_object()) checkFields(value, schema, where);
  if (!value.is_array()) return;
  for (const Json& item : value) check(item, schema.at("items"), where + "[]");
}

void OpenApi::checkFields(const Json& object, const Json& schema, const std::string& where) const {
  for (const Json& name : schema.value("required", Json::array()))
    requireThat(object.contains(name), where + " lacks " + name.dump());
  const Json named = schema.value("properties", Json::object());
  for (const auto& field : object.items()) {
    const Json expected = named.value(field.key(), schema.at("additionalProperties"));
    const std::string path = where + "." + field.key();
    requireThat(expected.is_object(), path + " is not described");
    check(field.value(), expected, path);
  }
}

}  // namespace e2e
