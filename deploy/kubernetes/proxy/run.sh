#!/bin/sh
# run.sh SCRATCH_FOLDER: becomes nginx, and has it reload whenever the certificate beside this file is renewed.
# If the new pair is broken, nginx logs that and keeps the old one.
set -eu
home=$(dirname "$0")

fingerprint() {
  cat "$home/tls.crt" "$home/tls.key" | cksum
}

loaded=$(fingerprint)
while sleep 2 && kill -0 $$; do
  present=$(fingerprint)
  [ "$present" = "$loaded" ] || kill -HUP $$
  loaded=$present
done >/dev/null 2>&1 &

exec nginx -e stderr -p "$1" -c "$home/nginx.conf"
