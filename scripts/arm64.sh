# shellcheck shell=bash
# `./dev arm64 [ARG...]`: the C++ tests on 64-bit Arm under qemu, and games between Arm and this machine. ARGs go to ctest.

ARM64_PACKAGES=(g++-aarch64-linux-gnu qemu-user)

# Unpacks Debian's Arm builds of the libraries into a folder. The system's own packages stay as they are.
fetch_arm64_libraries() { # FOLDER
  local package link libraries=()
  for package in "${BUILD_PACKAGES[@]}"; do
    [[ $package != *-dev && $package != flatbuffers-compiler ]] || libraries+=("$package")
  done
  mkdir -p "$1"/apt/{lists,archives}/partial
  local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Dir::State::Status=/dev/null
    -o "Dir::State=$1/apt" -o "Dir::Cache=$1/apt" -o "APT::Sandbox::User=$(id -un)" -o Dir::Etc::Parts=-)
  "${apt[@]}" update
  "${apt[@]}" install --download-only --no-install-recommends "${libraries[@]}"
  for package in "$1"/apt/archives/*.deb; do dpkg-deb --extract "$package" "$1"; done
  find "$1" -lname '/*' | while read -r link; do ln -sfn "$1$(readlink "$link")" "$link"; done
  rm -r "$1/apt"
}

configure_arm64() { # SYSROOT
  # The least optimization at which g++ fuses a multiplication with an addition, as it does in a release for Arm.
  PKG_CONFIG_SYSROOT_DIR=$1 PKG_CONFIG_LIBDIR=$1/usr/lib/aarch64-linux-gnu/pkgconfig:$1/usr/share/pkgconfig \
    cmake --preset release -B build/arm64 --log-level=WARNING -DMATCHWOOD_BENCHMARKS=OFF \
    -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DCMAKE_SYSROOT="$1" \
    -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ \
    -DCMAKE_FIND_ROOT_PATH_MODE_{PACKAGE,INCLUDE,LIBRARY}=ONLY -DCMAKE_FIND_ROOT_PATH_MODE_PROGRAM=NEVER \
    -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS="-O1 -fexpensive-optimizations -Wno-psabi"
}

# Bots of one build play on an arena of the other, over both transports. A failed checksum fails the run.
play_across() ( # SERVER_BUILD CLIENT_BUILD
  echo "Clients of $2 against a server of $1"
  log=build/arm64/across.log url=
  : >$log
  "$1/bin/arena" --state off --max-load 1000 --{http,udp,admin}-port=0 2>>$log >/dev/null &
  server=$!
  trap 'kill -INT $server' EXIT
  until [[ -n $url ]]; do
    kill -0 $server || fail "$(cat $log)"
    sleep 0.1
    url=$(sed -n 's/.*Serving arena: http=\([^ ]*\).*/\1/p' $log)
  done
  for match in arena:udp frontier:ws; do
    "$2/bin/matchwood-load" --url "$url" --match "${match%:*}" --transport "${match#*:}" --clients 4 --duration 20s \
      --threshold "snapshots.verified>20"
  done
)

arm64() {
  install_missing "${BUILD_PACKAGES[@]}" "${ARM64_PACKAGES[@]}"
  local sysroot=$PWD/build/arm64-libraries
  [[ -d $sysroot && ! -d $sysroot/apt ]] || fetch_arm64_libraries "$sysroot"
  export QEMU_LD_PREFIX=$sysroot
  "$sysroot/usr/bin/flatc" --version >/dev/null ||
    fail "this kernel does not hand Arm programs to qemu. As root, run: apt-get install qemu-user-binfmt"
  build release arena matchwood-load
  configure_arm64 "$sysroot"
  cmake --build build/arm64 --parallel "$(nproc)"
  play_across build/release build/arm64
  play_across build/arm64 build/release
  # Node's tests have lower-case names. qemu passes on no eBPF, SO_MEMINFO, SO_TIMESTAMPNS or MAP_POPULATE, and its
  # bots ack too late.
  local left_out='^[a-z]|^Xdp\.|KernelDropsAreCounted|KnowsWhenADatagramCame|FollowsResidentMemory|StaysWithinItsBandwidth'
  ctest --test-dir build/arm64 --output-on-failure --parallel "$(nproc)" --exclude-regex "$left_out" "$@"
}
