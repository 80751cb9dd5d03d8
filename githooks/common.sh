#!/bin/sh
# The installer sets $node and $launcher, because a GUI client's PATH may have neither.
skill() {
  [ -x "$node" ] || node=node
  # No hook uses the network, and loading extra certificates triples Node's start-up time.
  unset NODE_EXTRA_CA_CERTS
  [ -f "$launcher" ] && exec "$node" "$launcher" hook "$@"
  command -v git-skill >/dev/null && exec git-skill hook "$@"
  echo "Refused: git-skill is no longer at $launcher. Install it, then run: git-skill init" >&2
  exit 3
}

# The hook that was here before runs first, with the same input.
if [ -x "$0.chained" ]; then
  input=$(cat)
  { [ -z "$input" ] || printf '%s\n' "$input"; } | "$0.chained" "$@" || exit
  exec <<END
$input
END
fi
