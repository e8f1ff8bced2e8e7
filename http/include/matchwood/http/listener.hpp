// A listening TCP socket, opened here so that a failure can be told in one clear line.
#pragma once

#include <matchwood/transport/address.hpp>

struct sockaddr;

namespace matchwood::serving {

/// Raises the limit on open files as far as it goes, since each connection is one.
void allowEveryOpenFile();

/// Returns the descriptor. [::] serves IPv4 too. Throws std::runtime_error, which begins with `what`.
int listenOn(const transport::Address& address, const std::string& what);

/// The address that a socket is bound to.
transport::Address localAddressOf(int socket);

transport::Address addressOf(const sockaddr* address);

}  // namespace matchwood::serving
