#!/bin/sh
# The installer sets $node and $launcher, because a GUI client's PATH may have neither.
skill() {
  # No hook uses the network, and loading extra certificates triples Node's start-up time.
  unset NODE_EXTRA_CA_CERTS
  [ -x "$node" ] || node=$node_link
  [ -x "$node" ] || node=$(command -v node) || {
    echo "Refused: git-skill cannot find Node. In a terminal that has it, run: git-skill init [hooks-installed]" >&2
    exit 3
  }
  [ -f "$launcher" ] && exec "$node" "$launcher" hook "$@"
  command -v git-skill >/dev/null && exec git-skill hook "$@"
  printf 'Refused: git-skill is no longer at %s. Install it, then run: git-skill init [hooks-installed]\n' "$launcher" >&2
  exit 3
}

# The git that the hooks were installed with has just run this one from its config.
[ -n "$in_folder" ] && [ -n "$config_git" ] && [ "$GIT_EXEC_PATH" = "$config_git" ] && exit 0
