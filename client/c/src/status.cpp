#include "status.hpp"

#include <array>

namespace matchwood::c_api {
namespace {

thread_local std::array<char, 1024> lastError{};

}  // namespace

mw_status report(mw_status status, std::initializer_list<std::string_view> parts) noexcept {
  std::size_t size = 0;
  for (const std::string_view part : parts) size += part.copy(&lastError[size], lastError.size() - 1 - size);
  lastError[size] = 0;
  return status;
}

mw_status reportException() noexcept {
  try {
    throw;
  } catch (const BadHandle& error) {
    return report(MW_BAD_HANDLE, {error.what()});
  } catch (const std::invalid_argument& error) {
    return report(MW_BAD_ARGUMENT, {error.what()});
  } catch (const std::logic_error& error) {
    return report(MW_BAD_STATE, {error.what()});
  } catch (const std::exception& error) {
    return report(MW_FAILED, {error.what()});
  } catch (...) {
    return report(MW_FAILED, {"a callback threw"});
  }
}

}  // namespace matchwood::c_api

const char* mw_last_error() { return matchwood::c_api::lastError.data(); }
