# Bash completion for rvprof and rvprof-live. It reads their --help, so it cannot fall behind them,
# and it needs nothing from the bash-completion package.
# shellcheck shell=bash

# The first word of each row under a heading of $help.
_rvprof_rows() {
  sed -n "/^$1:\$/,/^\$/s/^  \([a-z][^ ]*\).*/\1/p" <<<"$help"
}

# Each flag of $help, with its argument: -o=DIR and --out=DIR for "-o, --out=DIR".
_rvprof_flags() {
  sed -nE -e 's/^  (-.), (--[a-z-]+)([^ ]*).*/\1\3\n\2\3/p' -e 's/^  (--[^ ]+).*/\1/p' <<<"$help"
}

_rvprof_offer() {
  local choice
  while read -r choice; do
    [[ -z $choice || $choice != "$word"* ]] || COMPREPLY+=("$choice")
  done
  # More must follow these.
  [[ ${#COMPREPLY[@]} != 1 || ${COMPREPLY[0]} != *[=:] ]] || compopt -o nospace
}

# Completes the value of a flag whose argument is $1.
_rvprof_value() {
  case $1 in
  FILE* | PROFILE) compopt -o default ;;
  DIR) compopt -o dirnames ;;
  COMMAND) _rvprof_offer < <(compgen -c -- "$word") ;;
  FORMAT) _rvprof_offer < <(_rvprof_rows Formats) ;;
  [a-z]*\|*) _rvprof_offer < <(tr '|' '\n' <<<"${1//:[A-Z]/:}") ;;
  esac
}

_rvprof() {
  local program=${1/#\~\//$HOME/} word=$2 help flag words subcommand=()
  COMPREPLY=()
  # Bash's own words are also split at = and :. The dot keeps an empty last word.
  read -ra words <<<"${COMP_LINE:0:COMP_POINT}."
  local typed=${words[-1]%.} previous=${words[-2]}

  if [[ " ${words[*]:0:${#words[@]}-1} " == *" -- "* ]]; then
    [[ $program != *-live || $previous != -- || $word == */* ]] ||
      _rvprof_offer < <(compgen -c -- "$word")
    compopt -o default
    return
  fi
  if [[ $program != *-live && ${#words[@]} -gt 2 && ${words[1]} != help ]]; then
    subcommand=("${words[1]}")
  fi
  help=$("$program" "${subcommand[@]}" --help 2>/dev/null) || return

  for flag in $(_rvprof_flags | tr -d '[]'); do
    [[ $flag == *=* ]] || continue
    if [[ $typed == "${flag%%=*}="* || $previous == "${flag%%=*}" ]]; then
      _rvprof_value "${flag#*=}"
      return
    fi
  done
  if [[ $typed == -* ]]; then
    _rvprof_offer < <(_rvprof_flags | sed -n '/^--/{s/=.*/=/;p}')
  elif [[ $help == *$'\nCommands:\n'* ]]; then
    _rvprof_offer < <(_rvprof_rows Commands)
  else
    compopt -o default
  fi
}

complete -F _rvprof rvprof rvprof-live
