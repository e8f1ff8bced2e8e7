// What tells one run from another, in a report and in a part's file.
#pragma once

#include <matchwood/load/run.hpp>
#include <nlohmann/json_fwd.hpp>

namespace matchwood::load {

/// It holds no secret: neither credentials nor a match's code.
RunSetting settingOf(const Plan& plan, std::chrono::system_clock::time_point started);

nlohmann::json jsonOfSetting(const RunSetting& setting);
/// Throws nlohmann::json::exception.
RunSetting settingIn(const nlohmann::json& json);

}  // namespace matchwood::load
