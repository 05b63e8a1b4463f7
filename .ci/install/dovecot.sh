# The IMAP tests start their own Dovecot on loopback, so only its programs are needed.
if [ ! -x /usr/lib/dovecot/imap ]; then
  as_root=$([ "$(id -u)" = 0 ] || echo sudo)
  $as_root apt-get update -qq
  $as_root env DEBIAN_FRONTEND=noninteractive RUNLEVEL=1 \
    apt-get install -y -qq --no-install-recommends dovecot-imapd
fi
