#!/bin/sh
# Answers one call of engram's webhook on stdin and stdout, and starts a reflect run if its signature holds:
#   socat TCP-LISTEN:7438,bind=127.0.0.1,fork,reuseaddr EXEC:./webhook.sh
# It needs ENGRAM_WEBHOOK_SECRET, and ENGRAM_REMOTE_URL with its token.
set -eu
LC_ALL=C
: "${ENGRAM_WEBHOOK_SECRET:?set it to the secret of the server}"

answer() { printf 'HTTP/1.1 %s\r\nContent-Length: 0\r\nConnection: close\r\n\r\n' "$1"; }
refuse() { answer "$1"; exit 1; }
digest() { sha256sum | cut -c1-64; }

# Prints the bytes of a hex string, each XORed with $2.
bytes() {
  for pair in $(printf %s "$1" | sed 's/../& /g'); do
    printf %b "\\0$(printf %o $((0x$pair ^ $2)))"
  done
}

# HMAC-SHA256 from shell built-ins, since openssl would show the secret in the process list.
hmac() {
  key=$(printf %s "$ENGRAM_WEBHOOK_SECRET" | od -An -v -tx1 | tr -d ' \n')
  [ ${#key} -le 128 ] || key=$(printf %s "$ENGRAM_WEBHOOK_SECRET" | digest)
  while [ ${#key} -lt 128 ]; do key=${key}00; done
  inner=$({ bytes "$key" 54; printf %s "$1"; } | digest)
  { bytes "$key" 92; bytes "$inner" 0; } | digest
}

length='' timestamp='' signature=''
while read -r name value && [ -n "$value" ]; do
  value=$(printf %s "$value" | tr -d '\r')
  case $(printf %s "$name" | tr '[:upper:]' '[:lower:]') in
    content-length:) length=$value ;;
    x-engram-timestamp:) timestamp=$value ;;
    x-engram-signature:) signature=$value ;;
  esac
done
case $length:$timestamp in *[!0-9:]* | *:*:* | :* | *: | *:0* | ?????*:*) refuse '400 Bad Request' ;; esac
body=$(head -c "$length")

# Digests are compared, so that the time taken says nothing of the signature.
[ "$(printf %s "$signature" | digest)" = "$(printf %s "sha256=$(hmac "$timestamp.$body")" | digest)" ] ||
  refuse '401 Unauthorized'
age=$(($(date +%s) - timestamp))
[ "${age#-}" -le 300 ] || refuse '401 Unauthorized'

domain=$(printf %s "$body" | sed -n 's/.*"domain":"\([^"\\]*\)".*/\1/p')
[ -n "$domain" ] || refuse '400 Bad Request'
nohup engram reflect run "--domain=$domain" --runner webhook --idle-ok </dev/null >&2 &
answer '202 Accepted'
