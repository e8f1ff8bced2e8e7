#!/usr/bin/env bash
# Checks deploy/kubernetes and the gateway against a real kube-apiserver, which it starts on loopback.
set -euo pipefail

fail() {
  echo "check-kubernetes: $*" >&2
  exit 2
}

crds=${1:-${MATCHWOOD_SHARED:+$MATCHWOOD_SHARED/agones/crds.yaml}}
[[ -f $crds ]] || fail "give the path of a YAML file with Agones' custom resource definitions"
AGONES_CRDS=$(realpath "$crds")
cd "$(dirname "${BASH_SOURCE[0]}")/.."

tools=$PWD/build/kubernetes
PATH=$PATH:$tools/bin
if ! type etcd kube-apiserver kubectl &>/dev/null; then
  command -v micromamba >/dev/null ||
    fail "put etcd, kube-apiserver and kubectl on PATH, or micromamba, which gets them from conda-forge"
  micromamba create -y -q -p "$tools" --override-channels -c conda-forge etcd kubernetes-server kubernetes-client
fi

./dev build arena matchwood-gateway
export AGONES_CRDS MATCHWOOD_TEST_SOURCE=$PWD
export MATCHWOOD_TEST_ARENA=$PWD/build/release/bin/arena
export MATCHWOOD_TEST_MATCHWOOD_GATEWAY=$PWD/build/release/bin/matchwood-gateway
node tests/fleet/manifests.check.js
