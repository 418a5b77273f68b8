#compdef stockade
# Commands, verbs and flags come from --help, so they are those of the program that is being typed.

local help
local -a choices verbs
if (( ${words[(i)--]} < CURRENT )); then
  _files
  return
elif (( CURRENT == 2 )); then
  choices=(${(f)"$($words[1] --help | sed -nE 's/^  stockade ([a-z]+) .*  ([a-z].*)/\1:\2/p')"})
  _describe command choices
  return
fi

help=$($words[1] $words[2] --help 2>/dev/null)
verbs=(${(f)"$(sed -nE '/^stockade /{N; s/^stockade [a-z]+ ([a-z]+).*\n +/\1:/p}' <<<$help)"})
if (( $#verbs && CURRENT == 3 )); then
  _describe verb verbs
elif [[ $words[CURRENT] == -* ]]; then
  (( $#verbs )) && help=$($words[1] $words[2] $words[3] --help 2>/dev/null)
  # Most commands take the flags of `run` too, and say so.
  [[ $help != *"flags of"*"stockade run"* ]] || help+=$'\n'$($words[1] run --help | grep -v -e --result)
  choices=(${(f)"$(sed -nE 's/^ +(-., )?(--[a-z0-9-]+)( ?[^ ]+)? +/\2:/p' <<<$help)"})
  _describe flag choices
else
  _files
fi
