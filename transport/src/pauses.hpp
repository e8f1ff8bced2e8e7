// A client that was not updated for a while finds what arrived meanwhile waiting, with no date on it.
#pragma once

#include <matchwood/transport/bytes.hpp>

namespace matchwood::transport {

/// A longer gap between a client's updates is a pause. What it then reads shows only that the server was
/// there when the pause began, so a pause as long as the timeout ends the connection at once, as it has on
/// the server.
inline constexpr std::chrono::milliseconds longestUsualGap{250};

}  // namespace matchwood::transport
