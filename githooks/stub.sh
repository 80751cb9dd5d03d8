#!/bin/sh
# Runs a command on this hook's input, and leaves the same input for what follows.
first() {
  input=$(cat)
  { [ -z "$input" ] || printf '%s\n' "$input"; } | "$@" || exit
  exec <<END
$input
END
}

earlier=${0%[/\\]*}/../$kept/$name
# Two installs at once may set one stub aside for another, and it must not call itself.
case $0 in */"$kept"/*) exit 0 ;; esac
if [ -x "$earlier" ]; then
  first "$earlier" "$@"
elif [ "$name" = pre-push ] && [ -d "$(git rev-parse --git-common-dir)/lfs/objects" ]; then
  # Git LFS does not install its hook over another, and without it a push would leave the large files behind.
  ! command -v git-lfs >/dev/null || first git lfs pre-push "$@"
fi
in_folder=1
