#!/usr/bin/env bash
# runtime_packages.sh PROGRAM...: prints the Debian packages of the shared libraries that the programs load.
# Fails, naming it, for a library that no package holds.
set -euo pipefail

# Debian 12 lists a library under /lib or /usr/lib, which are one folder, so the search leaves the start open.
ldd "$@" | awk '$2 == "=>" { print ($3 == "not" ? $1 : "*" $3) }' | sort -u |
  xargs dpkg-query --search | grep -v '^diversion' | cut -d: -f1 | sort -u
