// Each script hands the words after the program's name back to git-skill, and offers files when nothing else fits.
// git's own completion finds them by name for `git skill`.
import { programForScripts } from "../../runnable.ts";

const bash = (program: string) => `_git_skill() {
  local line=$COMP_LINE words
  # COMP_WORDS is split at "=", so the line is split again here.
  line=@{line:0:COMP_POINT}
  read -ra words <<<"@{line#*skill }"
  [[ $line == *' ' ]] && words+=('')
  local word=@{words[@{#words[@]}-1]} candidate
  COMPREPLY=()
  while IFS= read -r candidate; do
    [[ $word == *=* && $COMP_WORDBREAKS == *=* ]] && candidate=@{candidate#*=}
    COMPREPLY+=("$candidate ")
  done < <(${program} --complete "@{words[@]}" 2>/dev/null)
}
complete -o default -o nospace -F _git_skill git-skill`;

const zsh = (program: string) => `_git-skill() {
  local -a candidates
  candidates=(@{(f)"$(${program} --complete "@{(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#candidates )); then compadd -a candidates; else _files; fi
}
compdef _git-skill git-skill
zstyle -a ':completion:*:*:git:*' user-commands _git_skill_others
zstyle ':completion:*:*:git:*' user-commands $_git_skill_others 'skill:make coding agents ask, wait, plan and prove'
unset _git_skill_others`;

const fish = (program: string) => `function __git_skill_complete
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    set -e words[1]
    test "$words[1]" = skill; and set -e words[1]
    ${program} --complete $words "$current" 2>/dev/null | string match -r '.+'
    or __fish_complete_path "$current"
end
complete -c git-skill -f -a '(__git_skill_complete)'
complete -c git -n '__fish_seen_subcommand_from skill' -f -a '(__git_skill_complete)'`;

export const SHELLS = { bash, zsh, fish };

/** In the templates, `@{` stands for the shell's own dollar and brace. */
export function completionScript(shell: keyof typeof SHELLS): string {
  return SHELLS[shell](programForScripts()).replaceAll("@{", () => "${");
}
