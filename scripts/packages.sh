# The Debian 12 packages that each command of ./dev needs, and the function that installs them.

BUILD_PACKAGES=(
  g++ cmake ninja-build ccache pkgconf
  libasio-dev libflatbuffers-dev flatbuffers-compiler libspdlog-dev libsodium-dev libmicrohttpd-dev libgnutls28-dev libwslay-dev
  libcurl4-openssl-dev libcli11-dev libtomlplusplus-dev nlohmann-json3-dev prometheus-cpp-dev zlib1g-dev
  libxdp-dev libbpf-dev libmnl-dev libsqlite3-dev libjwt-gnutls-dev
  libgtest-dev libgmock-dev librapidcheck-dev libbenchmark-dev
)
PACKAGING_PACKAGES=(dpkg-dev file)
TEST_PACKAGES=("${PACKAGING_PACKAGES[@]}" git mold openssl iproute2 chromium fonts-dejavu-core libbullet-dev mono-mcs libfuzzer-19-dev
  clang-19 libc++-19-dev libc++abi-19-dev)
# Debian starts the servers in these, so only CI installs them; elsewhere their tests are skipped.
[[ -z ${CI:-} ]] || TEST_PACKAGES+=(prometheus nginx-light systemd)
ENDURANCE_PACKAGES=(python3 openssl iproute2 nftables libfaketime)
SANITIZER_PACKAGES=(clang-19 libclang-rt-19-dev llvm-19)
FUZZ_PACKAGES=("${SANITIZER_PACKAGES[@]}" libfuzzer-19-dev)
REFERENCE_PACKAGES=(python3 doxygen)
LINT_PACKAGES=("${REFERENCE_PACKAGES[@]}" git clang-format-19 clang-tidy-22 flake8 mypy shellcheck)

install_missing() {
  if ! command -v dpkg-query >/dev/null; then
    echo "Not a Debian system, so nothing is installed. Needed: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  echo "Installing: ${missing[*]}"
  if ((EUID != 0)); then
    command -v sudo >/dev/null || fail "sudo is missing. As root, run: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# Node builds the web pages and runs their tests. Any Node from 18 will do, so one on PATH is kept.
install_node_packages() {
  command -v npm >/dev/null || install_missing nodejs npm
  if ! command -v npm >/dev/null; then
    echo "Node is missing, so the web pages and their tests are left out." >&2
  elif [[ ! node_modules/.package-lock.json -nt package-lock.json ]]; then
    npm ci --ignore-scripts --no-audit --no-fund --loglevel=error
  fi
}
