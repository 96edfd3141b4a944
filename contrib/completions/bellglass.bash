# bash completion for bellglass, which finds the candidates itself: see common/front/complete.h.

# Completes the command line after --, with bash-completion's help where that is loaded.
_bellglass_command() {
    local start=1
    while [[ ${COMP_WORDS[start++]} != -- ]]; do :; done
    if declare -F _command_offset >/dev/null; then
        _command_offset "$start"
    elif ((COMP_CWORD == start)); then
        mapfile -t COMPREPLY < <(compgen -c -- "$1")
    else
        compopt -o default
    fi
}

_bellglass() {
    local typed=$2 words=() word kind
    # bash makes three words of --flag=value, and of KEY=VALUE and HOST:PORT too.
    for word in "${COMP_WORDS[@]:1:COMP_CWORD}"; do
        [[ $word == = && ${words[*]: -1} == --?* ]] || words+=("$word")
    done
    [[ $word != = || ${words[-1]} == = ]] || words+=('')

    COMPREPLY=()
    {
        read -r kind
        while IFS=$'\t' read -r word _; do
            [[ $word != "$typed"* ]] || COMPREPLY+=("$word")
        done
    } < <("${1/#\~\//$HOME/}" --complete "${words[@]}" 2>/dev/null)

    if [[ $kind == command ]]; then
        _bellglass_command "$typed"
    elif [[ ${words[-1]} == = || ${words[*]: -2:1} == [=:] ]]; then
        COMPREPLY=()
    elif [[ $kind == folders ]]; then
        compopt -o dirnames
    elif [[ $kind == files && ${#COMPREPLY[@]} == 0 ]]; then
        compopt -o default
    elif [[ $kind == files ]]; then
        compopt -o filenames
        mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$typed")
    elif [[ ${COMPREPLY[0]-} == *= ]]; then
        compopt -o nospace
    fi
}

complete -F _bellglass bellglass
