# Stands in for Node in the hooks that a warm process installs. warm.ts sets $node.
[ -n "$TEST_WARM" ] || exec "$node" "$@"

# That process finds the arguments, the environment and the input under /proc, so no program need start here.
exec 3>"$TEST_WARM/requests" 4<"$TEST_WARM/answers" 5<&0
echo "$$" >&3

read -r code <&4 || exit 3
while IFS= read -r line; do printf '%s\n' "$line" >&2; done <"$TEST_WARM/output"
printf %s "$line" >&2
exit "$code"
