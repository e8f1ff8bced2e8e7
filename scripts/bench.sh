# `./dev bench [NAME [ARG...]]`. Each function bench_NAME is one benchmark; without a name they all run.

# The ECS against EnTT and plain arrays. ARGs go to ecs-bench, as in --benchmark_filter=spawn.
bench_ecs() {
  install_missing python3
  local entt=build/entt/include results=build/release/ecs-bench.json
  if [[ ! -d $entt/entt ]] && command -v micromamba >/dev/null; then
    echo "Installing EnTT 3.16 in build/entt"
    micromamba create -q -y -p "$PWD/build/entt" -c conda-forge entt=3.16 >/dev/null || true
  fi
  if [[ ! -d $entt/entt ]]; then
    echo "EnTT is not in $entt (micromamba installs it), so it is left out." >&2
    entt=
  fi
  build release ecs-bench
  echo "Measuring, for about two minutes."
  # Without a warm-up, a slow first pass would set the number of passes in every repetition to one.
  build/release/bin/ecs-bench --benchmark_min_warmup_time=0.3 --benchmark_min_time=0.1 --benchmark_repetitions=7 \
    --benchmark_enable_random_interleaving=true --benchmark_out=$results "$@" >/dev/null
  python3 load_tests/benchmarks/ecs/report.py $results ${entt:+"$entt"}
  (($#)) || python3 load_tests/benchmarks/ecs/cold.py build/release/bin/ecs-bench
}

# The server's CPU per packet exchanged, against bare sockets and ciphers. ARGs go to transport-bench.
bench_transport() {
  build release transport-bench
  build/release/bin/transport-bench --benchmark_min_time=0.15 --benchmark_repetitions=7 \
    --benchmark_enable_random_interleaving=true "$@" | grep -E '_median|ERROR'
}

# Replication's CPU and bytes. tracks-bench is built too: give it a file of recorded movement.
bench_replication() {
  install_missing libbullet-dev
  build release data-bench interest-bench movement-bench physics-bench tracks-bench
  build/release/bin/data-bench
  build/release/bin/interest-bench
  build/release/bin/movement-bench
  build/release/bin/physics-bench
}

# The arena as a real server: a bad network, bandwidth, and a rush of joins.
bench_hosting() {
  install_missing python3
  build release arena matchwood-load
  echo "Measuring, for about 80 seconds."
  python3 load_tests/benchmarks/hosting.py build/release/bin
}

# How often ordinary matches send snapshots beside one that stalls.
bench_isolation() {
  install_missing python3
  build release fragile-server matchwood-load
  echo "Measuring, for about 45 seconds."
  python3 load_tests/benchmarks/isolation.py build/release
}

# Kills, restarts and moves under load, and the journal's CPU. ARG is the old matches' age: 300 s by default.
bench_durability() {
  install_missing python3
  build release arena matchwood-load
  echo "Measuring, for about a quarter of an hour."
  python3 -B load_tests/benchmarks/durability.py build/release/bin "$@"
}

# The tick of a 10,000-entity match, with and without dashboards open on it.
bench_dashboard() {
  install_missing python3
  build release arena matchwood-load
  echo "Measuring, for about a minute."
  python3 load_tests/benchmarks/dashboard.py build/release/bin
}

# The server without sockets: CPU per snapshot on the arena, and memory for small matches.
bench_host() {
  build release host-bench matches-bench
  build/release/bin/host-bench 256
  build/release/bin/host-bench 4096
  build/release/bin/host-bench 4096 10 1 500
  build/release/bin/host-bench 4096 10 2
  build/release/bin/matches-bench cpu
  build/release/bin/matches-bench
}

# One match of 1,000 players as a real server, and then without sockets. ARG is the real server's players.
bench_town() {
  install_missing python3
  build release town town-bench matchwood-load
  python3 -B load_tests/benchmarks/town.py build/release/bin "$@"
  build/release/bin/town-bench town
  build/release/bin/town-bench city 2
}

# One frontier match as a real server, with 100 bots on a lossy link.
bench_frontier() {
  install_missing python3
  build release arena matchwood-load
  python3 -B load_tests/benchmarks/frontier.py build/release/bin "$@"
}

# A full outpost as a real server, with 40 bots that predict. ARG is the seconds to play.
bench_outpost() {
  install_missing python3
  build release outpost outpost-load
  python3 -B load_tests/benchmarks/outpost.py build/release/bin "$@"
}

# The TypeScript client's CPU for a frame that reads a whole crowd. ARGs choose one case, as in `3000 walking`.
bench_typescript() {
  build release crowd-server
  node_modules/.bin/esbuild load_tests/benchmarks/client/frames.ts --bundle --platform=node --format=esm \
    --packages=external --log-level=warning --outfile=build/release/frames.mjs
  node build/release/frames.mjs build/release/bin/crowd-server "$@"
}

# Ten minutes of the arena's matches, recorded together and replayed alone.
bench_replay() {
  build release replay-bench
  build/release/bin/replay-bench
}

# Runs a script of load_tests/peers on the arena and on Colyseus, which is installed in $MATCHWOOD_COLYSEUS or else
# in build/colyseus.
against_peers() {
  install_missing python3 iproute2
  build release arena matchwood-load floor-bench
  local peer=${MATCHWOOD_COLYSEUS:-$PWD/build/colyseus}
  if [[ -x $peer/node/bin/node ]] || command -v micromamba >/dev/null; then
    mkdir -p "$peer"
    cp load_tests/peers/colyseus/* "$peer"
    [[ -x $peer/node/bin/node ]] || micromamba create -q -y -p "$peer/node" -c conda-forge nodejs=24 >/dev/null
    (cd "$peer" && PATH=$PWD/node/bin:$PATH npm install --silent --no-audit --no-fund)
  else
    echo "Colyseus is left out: micromamba installs the Node.js that it needs." >&2
    peer=
  fi
  echo "Measuring, for about $2. Keep the machine otherwise idle."
  python3 -B "load_tests/peers/$1" build/release/bin ${peer:+"$peer"} "${@:3}"
}

# The CPU for an arena client by each transport, against Colyseus, bare sockets and ciphers, and the bots.
bench_cpu() { against_peers ratios.py "four minutes" "$@"; }

# How many arena clients one core holds. ARGs choose among udp, xdp and ws.
bench_capacity() { against_peers compare.py "three minutes a transport" "$@"; }

bench() {
  local name names
  names=$(compgen -A function bench_ | sed 's/^bench_//' | xargs)
  if (($#)); then
    [[ " $names " == *" $1 "* ]] || fail "no benchmark is called '$1'. There are: $names"
    "bench_$1" "${@:2}"
    return
  fi
  for name in $names; do
    echo "== $name"
    "bench_$name"
  done
}
