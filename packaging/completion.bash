# shellcheck shell=bash
# Commands, verbs and flags come from --help, so they are those of the program that is being typed.

_stockade() {
  local program=${COMP_WORDS[0]} word=${COMP_WORDS[COMP_CWORD]} command=${COMP_WORDS[1]} choices='' help verbs
  if [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *" -- "* ]]; then
    :
  elif ((COMP_CWORD == 1)); then
    choices=$("$program" --help | sed -nE 's/^  stockade ([a-z-]+).*/\1/p')
  else
    help=$("$program" "$command" --help 2>/dev/null)
    verbs=$(sed -nE 's/^stockade [a-z]+ ([a-z]+).*/\1/p' <<<"$help")
    if [[ $verbs ]] && ((COMP_CWORD == 2)); then
      choices=$verbs
    elif [[ $word == -* ]]; then
      [[ -z $verbs ]] || help=$("$program" "$command" "${COMP_WORDS[2]}" --help 2>/dev/null)
      # Most commands take the flags of `run` too, and say so.
      [[ $help != *"flags of"*"stockade run"* ]] || help+=$'\n'$("$program" run --help | grep -v -e --result)
      choices=$(sed -nE 's/^ +(-., )?(--[a-z0-9-]+).*/\2/p' <<<"$help")
    fi
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word" | sort -u)
}

complete -o default -F _stockade stockade
