#include <matchwood/http/listener.hpp>

#include <netdb.h>
#include <netinet/in.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <bit>
#include <memory>
#include <system_error>

namespace matchwood::serving {

void allowEveryOpenFile() {
  rlimit files{};
  if (getrlimit(RLIMIT_NOFILE, &files) != 0) return;
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
}

int listenOn(const transport::Address& address, const std::string& what) {
  const std::string failure = what + " cannot listen on " + address.toString();
  const addrinfo hints{.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error =
          getaddrinfo(address.host().c_str(), std::to_string(address.port()).c_str(), &hints, &found)) {
    throw std::runtime_error{failure + ": " + gai_strerror(error)};
  }
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> native{found, freeaddrinfo};

  const int descriptor = socket(native->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (descriptor < 0) throw std::system_error{errno, std::system_category(), failure};
  const int on = 1;
  const int off = 0;
  setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  if (!address.isV4()) setsockopt(descriptor, IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof off);
  if (bind(descriptor, native->ai_addr, native->ai_addrlen) != 0 || listen(descriptor, SOMAXCONN) != 0) {
    const int error = errno;
    close(descriptor);
    throw std::system_error{error, std::system_category(), failure};
  }
  return descriptor;
}

transport::Address localAddressOf(int socket) {
  sockaddr_storage address{};
  socklen_t size = sizeof address;
  getsockname(socket, reinterpret_cast<sockaddr*>(&address), &size);
  return addressOf(reinterpret_cast<const sockaddr*>(&address));
}

transport::Address addressOf(const sockaddr* address) {
  if (address->sa_family == AF_INET) {
    const auto* v4 = reinterpret_cast<const sockaddr_in*>(address);
    return transport::Address::v4(std::bit_cast<std::array<std::uint8_t, 4>>(v4->sin_addr),
                                  ntohs(v4->sin_port));
  }
  const auto* v6 = reinterpret_cast<const sockaddr_in6*>(address);
  return {std::bit_cast<transport::Address::Octets>(v6->sin6_addr), ntohs(v6->sin6_port)};
}

}  // namespace matchwood::serving
