# `./dev windows [test]`: the C library for 64-bit Windows, cross-compiled with MinGW; and its tests under Wine.

WINDOWS_PACKAGES=(g++-mingw-w64-x86-64-posix dpkg-dev autoconf automake libtool make)
WINE_PACKAGES=(wine wine64)

# Unpacks, into this folder, the sources that Debian built its libsodium, wslay and libcurl from.
fetch_windows_sources() {
  fetch_sources "libsodium-dev libcurl4-openssl-dev" libsodium curl
  fetch_wslay
}

cross_install() { # SOURCE [CMAKE_ARG...]
  cmake -S "$1" -B "$1/cross" -G Ninja --toolchain "$toolchain" -Wno-dev -Wno-deprecated \
    -DCMAKE_BUILD_TYPE=Release -DCMAKE_INSTALL_PREFIX="$prefix" "${@:2}"
  cmake --build "$1/cross" --parallel "$jobs" --target install
}

# Builds them as static libraries into $prefix, and adds the libraries that are only headers.
build_windows_libraries() {
  (
    cd libsodium-*/
    autoreconf --install --warnings=none 2>&1
    ./configure --host=x86_64-w64-mingw32 --prefix="$prefix" --disable-shared --disable-dependency-tracking 2>&1
    make -j "$jobs" install
  )
  cross_install wslay-*/
  cross_install curl-*/ -DBUILD_SHARED_LIBS=OFF -DBUILD_CURL_EXE=OFF -DBUILD_TESTING=OFF -DHTTP_ONLY=ON \
    -DCURL_USE_SCHANNEL=ON -DCURL_ZLIB=OFF -DUSE_LIBIDN2=OFF -DCURL_USE_LIBPSL=OFF -DCURL_USE_LIBSSH2=OFF
  ln -sf /usr/include/{asio,asio.hpp,flatbuffers,nlohmann} "$prefix/include"
  mkdir -p "$prefix/share/cmake"
  cp -r /usr/share/cmake/nlohmann_json "$prefix/share/cmake"
}

build_windows() {
  install_missing "${BUILD_PACKAGES[@]}" "${WINDOWS_PACKAGES[@]}"
  local out=$PWD/build/windows toolchain=$PWD/scripts/windows/toolchain.cmake
  local prefix=$out/prefix jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)} versions
  # Built again when Debian updates one, so that its security fixes get into the library.
  versions=$(dpkg-query -W libsodium-dev libwslay-dev libcurl4-openssl-dev)
  if [[ $(cat "$prefix/versions" 2>/dev/null) != "$versions" ]]; then
    echo "Building libsodium, wslay and libcurl for Windows. The log is $out/libraries.log"
    rm -rf "$out"
    mkdir -p "$out/sources"
    (
      cd "$out/sources"
      fetch_windows_sources
      build_windows_libraries >"$out/libraries.log"
    )
    copy_licenses "$prefix/licenses" libcurl4-openssl-dev mingw-w64-common
    echo "$versions" >"$prefix/versions"
  fi
  cmake -S scripts/windows -B "$out" -G Ninja --toolchain "$toolchain" -DCMAKE_BUILD_TYPE=Release --log-level=WARNING
  cmake --build "$out" --parallel "$jobs"
  echo "Built build/windows/bin/matchwood_c.dll"
}

windows() {
  [[ $# == 0 || $* == test ]] || fail "use ./dev windows, or ./dev windows test"
  build_windows
  (($#)) || return 0
  install_missing "${WINE_PACKAGES[@]}"
  build release arena kinds-server
  MATCHWOOD_TEST_WINDOWS=$PWD/build/windows \
    ctest --test-dir build/release --verbose --no-tests=error --tests-regex '^engines\.c$'
}
