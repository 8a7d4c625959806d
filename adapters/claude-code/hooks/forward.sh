#!/bin/sh
# Hands a hook's JSON to Cuegate and returns at once, silently and with success, whatever becomes of it.
# It detaches by itself because the host ends its own background hooks on exit, which would lose Stop and SessionEnd.
payload=$(cat)
[ -n "$CUEGATE_RUN" ] && exit 0
(
  trap '' HUP
  printf '%s' "$payload" | cuegate hook "claude.$1" --quiet
) </dev/null >/dev/null 2>&1 &
exit 0
