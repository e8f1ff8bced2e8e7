# shellcheck shell=bash
# For the libraries that go inside a client: their sources from Debian, and their licences.

# Runs `apt-get source ARG...` in this folder, from wherever apt gets PACKAGE. The system's lists stay as they are.
fetch_sources() { # "PACKAGE..." ARG...
  mkdir -p lists/partial
  xargs apt-cache madison <<<"$1" |
    awk -F '|' '/Packages$/ { split($3, at, " "); sub("/", " ", at[2]); print "deb-src", at[1], at[2] }' |
    sort -u >sources.list
  [[ -s sources.list ]] || fail "apt knows no source of $1. As root, run: apt-get update"
  local apt=(apt-get -qq -o "Dir::Etc::SourceList=$PWD/sources.list" -o Dir::Etc::SourceParts=-
    -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD/cache" -o "APT::Sandbox::User=$(id -un)"
    -o Acquire::Retries=3)
  "${apt[@]}" update && "${apt[@]}" source "${@:2}" >/dev/null
}

# Unpacks wslay, as its authors released it, into wslay-*/ in this folder.
fetch_wslay() {
  fetch_sources libwslay-dev --tar-only wslay && tar -xf wslay_*.orig.tar.gz
}

# Copies the notices of all that is inside any C library for players, and those of more PACKAGEs.
copy_licenses() { # FOLDER [PACKAGE...]
  mkdir -p "$1"
  cp LICENSE "$1/matchwood.txt"
  # Debian's notices refer to it.
  cp /usr/share/common-licenses/Apache-2.0 "$1/Apache-2.0.txt"
  local package
  for package in libsodium-dev libwslay-dev libasio-dev libflatbuffers-dev nlohmann-json3-dev "${@:2}"; do
    cp "/usr/share/doc/$package/copyright" "$1/$package.txt"
  done
}
