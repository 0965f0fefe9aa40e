#!/bin/sh
# A stand-in for a coding agent. It sends the tool calls in $1/calls, one a line, to the MCP server
# that it was configured with, each after the reply to the one before. `!` lines are shell commands.
cd "$1" || exit 1
cat > prompt
env > environment
echo started >> starts
server=$(sed 's/.*"command":\("[^"]*"\),"args":\[\([^]]*\)\].*/\1,\2/; s/","/" "/g' "$ENGRAM_MCP_CONFIG")
rm -f to from replies
mkfifo to from
eval "ENGRAM_OFFLINE=1 $server" < to > from &
exec 3> to 4< from
ask() { printf '{"jsonrpc":"2.0","id":%s,"method":"%s","params":%s}\n' "$1" "$2" "$3" >&3; read -r reply <&4; }
ask 0 initialize '{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"stand-in","version":"1"}}'
echo '{"jsonrpc":"2.0","method":"notifications/initialized"}' >&3
id=0
while read -r call; do
  id=$((id + 1))
  case $call in
    !*) eval "${call#!}" ;;
    *) ask "$id" tools/call "$call"; printf '%s\n' "$reply" >> replies ;;
  esac
done < calls
echo "All items are settled."
