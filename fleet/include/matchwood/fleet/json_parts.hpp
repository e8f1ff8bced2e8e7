// Lenient reading of what other services answer. Agones leaves out what is empty, or writes null for it, and
// writes 64-bit numbers as text.
#pragma once

#include <matchwood/http/json.hpp>

namespace matchwood::serving {

/// What lies at the end of these keys, or null.
const Json& partOf(const Json& json, std::initializer_list<const char*> keys);
/// Empty unless it is text.
std::string textIn(const Json& json, std::initializer_list<const char*> keys);
/// Zero unless it is a number, or the text of one.
std::int64_t numberIn(const Json& json, std::initializer_list<const char*> keys);
/// The first item of a list whose `key` is `value`, or null.
const Json& itemWith(const Json& list, const char* key, std::string_view value);

}  // namespace matchwood::serving
