# The tests start their own Postgres on loopback, so only its programs are needed.
if ! ls /usr/lib/postgresql/*/bin/initdb > /dev/null 2>&1; then
  as_root=$([ "$(id -u)" = 0 ] || echo sudo)
  $as_root apt-get update -qq
  $as_root env DEBIAN_FRONTEND=noninteractive RUNLEVEL=1 \
    apt-get install -y -qq --no-install-recommends postgresql
fi
