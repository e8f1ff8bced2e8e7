# shellcheck shell=bash
# `./dev plugin`: the C library as one file for Linux players. And the tools that test clients for game engines.

# Debian has wslay only as a shared library. This makes build/wslay/libwslay.a, where the builds look for it.
build_static_wslay() (
  version=$(dpkg-query -W libwslay-dev) || fail "only Debian and its relatives have the source of wslay in apt."
  [[ $(cat build/wslay/version 2>/dev/null) != "$version" ]] || return 0
  rm -rf build/wslay
  mkdir -p build/wslay
  cd build/wslay && fetch_wslay &&
    cc -c -O2 -fPIC -DHAVE_ARPA_INET_H -DHAVE_NETINET_IN_H wslay-*/lib/*.c && ar rcs libwslay.a ./*.o &&
    echo "$version" >version
)

plugin() {
  install_missing "${BUILD_PACKAGES[@]}"
  build_static_wslay
  build release matchwood_plugin
  rm -rf build/plugin
  copy_licenses build/plugin/licenses "gcc-$(g++ -dumpversion)-base"
  cp build/release/plugin/libmatchwood_c.so build/plugin
  echo "Built build/plugin/libmatchwood_c.so. Ship build/plugin/licenses with it."
}

# Debian has no .NET, so it comes from conda-forge, if micromamba is at hand.
install_dotnet() {
  ! command -v dotnet >/dev/null && [[ ! -x build/dotnet/lib/dotnet/dotnet ]] || return 0
  command -v micromamba >/dev/null || return 0
  echo "Installing: .NET 8, into build/dotnet"
  micromamba create --quiet --yes --prefix "$PWD/build/dotnet" --override-channels --channel conda-forge dotnet-sdk=8
}

# A test that lacks one of these is skipped, and in CI it fails.
install_engine_tools() {
  build_static_wslay || echo "There is no static wslay, so the plugin is not tested." >&2
  install_dotnet || echo "There is no .NET, so the C# package is tested only under Mono." >&2
}
