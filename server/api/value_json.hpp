// A copied value as the admin API gives it.
#pragma once

#include <matchwood/protocol/record.hpp>

#include "api/common.hpp"

namespace matchwood::serving {

/// What JSON's numbers cannot hold exactly goes as text.
Json fieldJson(const FieldView& field);

}  // namespace matchwood::serving
