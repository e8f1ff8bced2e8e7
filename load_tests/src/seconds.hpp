#pragma once

#include <chrono>

namespace matchwood::load {

using Seconds = std::chrono::duration<double>;

}  // namespace matchwood::load
