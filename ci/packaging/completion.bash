# Bash completion for permatrix. It knows no command, option or value: it asks the program.
# shellcheck shell=bash

# Reads the line up to the cursor into 'words'. Bash cuts words at = : and @, which values hold.
_permatrix_split() {
    local rest=${COMP_LINE:0:COMP_POINT} piece
    words=()
    for piece in "${COMP_WORDS[@]:0:COMP_CWORD+1}"; do
        if [[ $rest == [[:space:]]* || ${#words[@]} == 0 ]]; then
            words+=("")
            rest=${rest#"${rest%%[![:space:]]*}"}
        fi
        words[${#words[@]} - 1]+=${rest:0:${#piece}}
        rest=${rest:${#piece}}
    done
    words=("${words[@]//[\'\"]/}")
    words=("${words[@]/#\~\//$HOME/}")
}

# Offers those lines of the input that begin with the word being typed.
_permatrix_offer() {
    local choice kept=${current%"$replaced"}
    while IFS= read -r choice; do
        [[ -n $choice && $choice == "$current"* ]] && COMPREPLY+=("${choice#"$kept"}")
    done
    [[ ${COMPREPLY[*]} != *[/@] ]] || compopt -o nospace 2>/dev/null
}

# _permatrix_help COMMAND: its help, with each option on one line.
_permatrix_help() {
    "${words[0]}" "$1" --help 2>/dev/null | awk '{ printf sub(/^    +/, "") ? " %s" : "\n%s", $0 }'
}

# _permatrix_option COMMAND OPTION: "PLACEHOLDER DESCRIPTION", if the option takes a value.
_permatrix_option() {
    [[ $2 =~ ^--?[A-Za-z][a-z-]*$ ]] || return 0
    _permatrix_help "$1" | sed -nE "s/^  ((-., )?$2|$2, --[a-z-]+)=//p"
}

# The values that a description lists, as in "The sandbox: native (the default), bwrap or a file".
_permatrix_listed() {
    sed -E 's/^[^ ]+ +//; s/ \([^)]*\)//g; s/;.*//; s/\.\.\.$//; s/.*: //' |
        grep -E '^[a-z][^ ]*(,| or) ' | sed -E 's/,? or /, /g' | tr , '\n' |
        awk '$1 !~ /^an?$/ { print $1 }'
}

# The ids of the cells or guarantees that the options so far select.
_permatrix_ids() {
    local lister=(list) passed=' --target --cases --suite ' at option
    [[ $command != probe ]] || lister=(probe --list) passed=' --mode '
    [[ $1 != --suite ]] || passed=' --target --cases '
    for ((at = 2; at < ${#words[@]} - 1; at++)); do
        option=${words[at]%%=*}
        [[ $passed == *" $option "* ]] || continue
        lister+=("${words[at]}")
        [[ ${words[at]} == *=* ]] || lister+=("${words[at + 1]}")
    done
    "${words[0]}" "${lister[@]}" 2>/dev/null | awk '{ print $1 }'
}

# _permatrix_value OPTION "PLACEHOLDER DESCRIPTION"
_permatrix_value() {
    case $1:${2%% *} in
    --suite:*) _permatrix_offer < <(_permatrix_ids "$1" | cut -d/ -f1 | sort -u) ;;
    --only:*)
        # One part of the id at a time.
        _permatrix_offer < <(_permatrix_ids "$1" | awk -v typed="${#current}" '{
            end = index(substr($0, typed + 1), "/")
            print end ? substr($0, 1, typed + end) : $0 }' | sort -u)
        ;;
    *:DIR) compopt -o dirnames 2>/dev/null ;;
    *:FILE | *:PATH) compopt -o default 2>/dev/null ;;
    *)
        _permatrix_offer < <(_permatrix_listed <<<"$2")
        [[ $2 != *"or a "* ]] || compopt -o default 2>/dev/null
        ;;
    esac
}

_permatrix_operand() {
    local usage
    usage=$(_permatrix_help "$command" | grep -m 1 -o "permatrix $command .*")
    usage=${usage#"permatrix $command "}
    if [[ $usage == [a-z]* && ${#words[@]} == 3 ]]; then
        _permatrix_offer <<<"${usage%% *}"
    elif [[ $usage == *NAME@VERSION* ]]; then
        _permatrix_offer < <(_permatrix_option run --target | _permatrix_listed | sed '/^engine$/d; s/$/@/')
    elif [[ $usage == *DIR* && $usage != *FILE* ]]; then
        compopt -o dirnames 2>/dev/null
    elif [[ $usage == *"] "* ]]; then
        compopt -o default 2>/dev/null
    else
        _permatrix_options
    fi
}

_permatrix_options() {
    _permatrix_offer < <(_permatrix_help "$command" | sed -nE 's/^  (-., )?(--[a-z-]+).*/\2/p')
}

_permatrix() {
    local words replaced=${2//[\'\"]/}
    COMPREPLY=()
    _permatrix_split
    local last=$((${#words[@]} - 1))
    local command=${words[1]} current=${words[last]} option=${words[last - 1]} about
    if ((last == 1)); then
        _permatrix_offer < <("${words[0]}" --help 2>/dev/null | sed -n 's/^  \([a-z-]*\)  .*/\1/p')
        return 0
    fi
    if [[ " ${words[*]:0:last} " == *" -- "* ]]; then
        [[ $option != -- ]] || _permatrix_offer < <(compgen -c -- "$current")
        compopt -o default 2>/dev/null
        return 0
    fi
    if [[ $current == --*=* ]]; then
        option=${current%%=*} current=${current#*=}
    fi
    about=$(_permatrix_option "$command" "$option")
    if [[ -n $about ]]; then
        _permatrix_value "$option" "$about"
    elif [[ $current == -* ]]; then
        _permatrix_options
    else
        _permatrix_operand
    fi
    return 0
}

complete -F _permatrix permatrix
