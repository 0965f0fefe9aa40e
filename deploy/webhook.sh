#!/bin/sh
# Answers one call of engram's webhook on stdin and stdout. If the call's signature holds, it
# starts a reflect run. Have socat start it for each connection:
#
#   socat TCP-LISTEN:7438,bind=127.0.0.1,fork,reuseaddr EXEC:./webhook.sh
#
# It needs ENGRAM_WEBHOOK_SECRET, and ENGRAM_REMOTE_URL with its token.
set -eu
LC_ALL=C
: "${ENGRAM_WEBHOOK_SECRET:?set it to the secret of the server}"

# An older call is refused, so that someone who has seen one can't send it again later.
MAX_AGE_SECONDS=300
# HMAC (RFC 2104) pads its key to one block of SHA-256, and masks it with each of two bytes.
BLOCK_HEX_DIGITS=128
INNER_PAD=0x36
OUTER_PAD=0x5c

answer() {
  printf 'HTTP/1.1 %s\r\nContent-Length: 0\r\nConnection: close\r\n\r\n' "$1"
}

refuse() {
  answer "$1"
  exit 1
}

# Prints the SHA-256 of stdin in hexadecimal.
digest() {
  sha256sum | cut -c1-64
}

# Prints the bytes of the hexadecimal string $1, each XORed with $2.
masked_bytes() {
  for pair in $(printf %s "$1" | sed 's/../& /g'); do
    printf %b "\\0$(printf %o $((0x$pair ^ $2)))"
  done
}

# Prints the HMAC-SHA256 of $1. It does not use openssl, which would show the secret in the list
# of processes.
hmac() {
  key=$(printf %s "$ENGRAM_WEBHOOK_SECRET" | od -An -v -tx1 | tr -d ' \n')
  if [ ${#key} -gt $BLOCK_HEX_DIGITS ]; then
    key=$(printf %s "$ENGRAM_WEBHOOK_SECRET" | digest)
  fi
  while [ ${#key} -lt $BLOCK_HEX_DIGITS ]; do
    key=${key}00
  done
  inner=$({ masked_bytes "$key" $INNER_PAD; printf %s "$1"; } | digest)
  { masked_bytes "$key" $OUTER_PAD; masked_bytes "$inner" 0; } | digest
}

length=''
timestamp=''
signature=''
while read -r name value && [ -n "$value" ]; do
  value=$(printf %s "$value" | tr -d '\r')
  case $(printf %s "$name" | tr '[:upper:]' '[:lower:]') in
    content-length:) length=$value ;;
    x-engram-timestamp:) timestamp=$value ;;
    x-engram-signature:) signature=$value ;;
  esac
done

# The length must be a number of four digits at most, since a real call is short.
case $length in
  '' | *[!0-9]* | ?????*) refuse '400 Bad Request' ;;
esac
# The timestamp must be a number with no leading zero, which the shell would read as octal.
case $timestamp in
  '' | *[!0-9]* | 0*) refuse '400 Bad Request' ;;
esac
body=$(head -c "$length")

# The digests of the two signatures are compared, so that the time taken says nothing of either.
given=$(printf %s "$signature" | digest)
expected=$(printf %s "sha256=$(hmac "$timestamp.$body")" | digest)
if [ "$given" != "$expected" ]; then
  refuse '401 Unauthorized'
fi

# The server's clock may be ahead of this one, so the sign of the age is dropped.
age=$(($(date +%s) - timestamp))
[ "${age#-}" -le $MAX_AGE_SECONDS ] || refuse '401 Unauthorized'

domain=$(printf %s "$body" | sed -n 's/.*"domain":"\([^"\\]*\)".*/\1/p')
if [ -z "$domain" ]; then
  refuse '400 Bad Request'
fi
nohup engram reflect run "--domain=$domain" --runner webhook --idle-ok </dev/null >&2 &
answer '202 Accepted'
