#!/bin/sh
# A stand-in for a coding agent, which works in the folder given as its argument.
#
# It sends the tool calls in the file `calls`, one a line, to the MCP server that it was configured
# with, each after the reply to the one before. A line that starts with `!` is a shell command.
# For the test to check, it leaves the files `prompt`, `environment`, `starts` and `replies`.
cd "$1" || exit 1
cat > prompt
env > environment
echo started >> starts

# Turn the JSON `"command":"a","args":["b","c"]` into the shell words `"a" "b" "c"`.
server_command=$(sed \
  -e 's/.*"command":\("[^"]*"\),"args":\[\([^]]*\)\].*/\1,\2/' \
  -e 's/","/" "/g' \
  "$ENGRAM_MCP_CONFIG")

# Start the server. Descriptor 3 writes to it, and descriptor 4 reads from it.
rm -f to_server from_server replies
mkfifo to_server from_server
eval "ENGRAM_OFFLINE=1 $server_command" < to_server > from_server &
exec 3> to_server 4< from_server

# Usage: request ID METHOD PARAMS. Leaves the answer in $reply.
request() {
  printf '{"jsonrpc":"2.0","id":%s,"method":"%s","params":%s}\n' "$1" "$2" "$3" >&3
  read -r reply <&4
}

client='"clientInfo":{"name":"stand-in","version":"1"}'
request 0 initialize '{"protocolVersion":"2025-06-18","capabilities":{},'"$client"'}'
echo '{"jsonrpc":"2.0","method":"notifications/initialized"}' >&3

id=0
while read -r call; do
  id=$((id + 1))
  case $call in
    !*)
      eval "${call#!}"
      ;;
    *)
      request "$id" tools/call "$call"
      printf '%s\n' "$reply" >> replies
      ;;
  esac
done < calls
echo "All items are settled."
