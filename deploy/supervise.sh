#!/usr/bin/env bash
# supervise.sh PROGRAM [ARG...]: runs a server, and starts it again after a crash or a SIGUSR2.
# Agones deletes a server whose container exits, and the pod's volume with it, so the restart must be inside.
set -u

# One that crashes this often in a row, each time within its first seconds, is left to be replaced.
readonly most_crashes=10 first_seconds=10
# For the gateways to find a server that crashed in its drain, before it drains again.
readonly drain_delay=3

server='' stop='' restart='' crashes=0

pass_on() {
  interrupted=yes
  if [[ $1 == USR2 ]]; then restart=yes; else stop=$1; fi
  [[ -z $server ]] || kill -s "$1" "$server"
}
trap 'pass_on TERM' TERM
trap 'pass_on INT' INT
trap 'pass_on USR2' USR2

while true; do
  began=$SECONDS
  "$@" &
  server=$!
  if [[ -n $stop ]]; then
    sleep "$drain_delay"
    kill -s "$stop" "$server"
  fi
  interrupted=yes
  while [[ -n $interrupted ]]; do
    interrupted=''
    wait "$server"
    status=$?
  done
  server=''

  case $status in
    0) [[ -n $restart ]] || exit 0 ;;
    # It has drained after a match hung, has a bad setting, or is not installed.
    1 | 2 | 126 | 127) exit "$status" ;;
    *)
      crashes=$((SECONDS - began < first_seconds ? crashes + 1 : 1))
      ((crashes < most_crashes)) || exit "$status"
      ;;
  esac
  restart=''
done
