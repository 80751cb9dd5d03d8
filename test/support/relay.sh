# Stands in for Node in the hooks that a warm process installs. warm.ts sets $node.
[ -n "$TEST_WARM" ] || exec "$node" "$@"

warm=$TEST_WARM
# That process is busy with this hook, so any hook that it sets off must start Node.
unset TEST_WARM
exec 3>"$warm/requests" 4<"$warm/answers"

printf '%s\0' "$PWD" "$@" >"$warm/call"
env -0 >"$warm/env"
cat >"$warm/input"
echo '"hook"' >&3

read -r code <&4 || exit 3
[ ! -s "$warm/output" ] || cat "$warm/output" >&2
exit "$code"
