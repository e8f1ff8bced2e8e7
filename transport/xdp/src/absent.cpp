// In place of the rest, in a build without libxdp.
#include <matchwood/xdp/path.hpp>

namespace matchwood::xdp {

std::unique_ptr<Path> Path::open(const std::string& interface, const Address& /*bound*/) {
  throw refusal(interface,
                "Matchwood was built without it, which takes libxdp-dev, libbpf-dev and libmnl-dev");
}

}  // namespace matchwood::xdp
