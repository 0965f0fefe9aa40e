#!/bin/sh
# One cycle of a scripted agent that fires the pots listed in its state. It knows only what
# `engram wake` says. The gas kiln can't fire pot 07.
#
# Usage: long_loop.sh ENGRAM STEP. The cycle kills itself at that step, unless it is 0.
set -eu
engram=$1
fatal_step=$2

step() {
  if [ "$1" = "$fatal_step" ]; then
    kill -9 $$
  fi
}

woken=$("$engram" wake --until-done)
knows() {
  printf '%s\n' "$woken" | grep -q "$1"
}

pot=$(printf '%s\n' "$woken" | sed -n 's/^- .inferred. [a-z]*: \(pot [0-9]*\)$/\1/p' | head -n 1)
if [ -z "$pot" ]; then
  exec "$engram" journal --did "Found no pot left" --outcome idle --stopped "done"
fi

if [ "$pot" = "pot 07" ] && ! knows "H1 .*electric"; then
  if knows "change the approach"; then
    exec "$engram" journal --outcome scout --next "Fire $pot in the electric kiln" \
      --hypothesis "The electric kiln is hot enough" --test "Fire $pot in it"
  fi
  exec "$engram" journal --outcome failed --cause "The gas kiln stalled after $$ seconds" \
    --next "Fire $pot in the gas kiln"
fi

# A pot that was started may have been fired by a cycle that was then killed, so look first.
if ! knows "started: $pot" || ! grep -q "$pot" fired; then
  "$engram" journal --replaces "$pot" --state "[inferred] started: $pot"
  step 1
  echo "$pot" >> fired
fi
step 2

set --
if [ "$pot" = "pot 07" ]; then
  set -- --hypothesis H1 --confirmed "It came out whole"
fi
"$engram" journal --did "Fired $pot" --outcome productive --next "Fire the first pot in STATE.md" \
  --replaces "$pot" --amount "-0,10 €" --purpose "Fuel" --reference "$pot" "$@"
step 3
