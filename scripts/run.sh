# `./dev run [FLAG...]`: the arena with bots in it, until Ctrl-C. FLAGs go to the server.

run_arena() {
  build release arena arena-load
  local bin=build/release/bin log=build/release/arena.log url=
  local watch=(--watch) unwatchable=' --(state[ =]off|http-port[ =]0) '
  [[ " $* " =~ $unwatchable ]] && watch=()
  # On the terminal the server prints its admin link; its log would drown the bots' lines.
  : >$log
  "$bin/arena" "${watch[@]}" "$@" 2>>$log &
  local server=$!
  # Not SIGINT: after the terminal's own, a second would end the server before its jobs.
  # shellcheck disable=SC2064 # the id is wanted now
  trap "kill -TERM $server 2>/dev/null && kill -HUP $server 2>/dev/null || true; wait $server || true" EXIT

  until [[ -n $url ]]; do
    if ! kill -0 $server 2>/dev/null; then
      cat $log >&2
      wait $server
      return
    fi
    sleep 0.1
    url=$(sed -n 's/.*Serving arena: http=\([^ ]*\).*/\1/p' $log)
  done
  cat $log
  echo "The log goes on in $log. Starting ${BOTS:=40} bots; Ctrl-C stops everything."
  echo "Play at $url/"
  ((${#watch[@]} == 0)) || echo "Edit examples/arena and run ./dev build arena: the matches go on under the new code."
  # So that the other match types have company too. These bots end with the server.
  local company=examples/bot/company
  "$bin/arena-load" $company/duel.toml --url "$url" &>/dev/null &
  "$bin/arena-load" $company/frontier.toml --url "$url" &>/dev/null &
  trap : INT
  # Their report matters only if they end by themselves, as when the server has crashed.
  local report=build/release/bots.txt status=0
  "$bin/arena-load" $company/arena.toml --url "$url" --clients "$BOTS" >$report || status=$?
  ((status != 130)) || return 0
  cat $report
  return $status
}
