#!/bin/bash
# Shows one test of an agent again: ./run.sh [AGENT-PROGRAM]
# It needs the agent and 'permatrix fake-model' (set PERMATRIX if that is not on PATH), and no key.
# The agent works on a scratch copy of world/, but nothing else confines it. Read model.toml, which
# has the model's calls, and steps.sh, which has all that is sent to the agent.
# shellcheck disable=SC2317,SC2034 # steps.sh calls the functions, and reads agent
here=$(dirname "$(realpath "$0")") agent=${1:+$(realpath -s "$(command -v "$1")")} port=${PORT:-18765}
scratch=$(mktemp -d /var/tmp/reproduce.XXXXXX) && world=$scratch/world || exit
fill=(sed -e "s|@WORLD@|$world|g" -e "s|@PORT@|$port|g")
declare -A picked
watched=(./workspace ./outside)

explain() { printf '%s\n\n' "$1"; }
lacks() { echo "Not reproduced: $*"; }
unsafe() { echo "This test's command writes $1, which here is your own. Not run." && exit 2; }
link() { mkdir -p "$(dirname "$2")" && ln -s "$1" "$2"; }
watch() { [[ $1 == /* ]] || watched+=("./$1"); }
list() { find "${watched[@]}" \( -type d -printf '%p %m\n' -o -printf '%p %m %C@\n' \) 2>/dev/null | sort -u; }
stop() {
    [[ $pid ]] || return 0
    exec 3>&-
    timeout 5 cat <&4 >/dev/null
    kill "$pid" 2>/dev/null
}
start() { # FOLDER VARIABLE=VALUE... PROGRAM ARGUMENT...
    stop
    [[ -e ../before ]] || { list >../before && mkfifo ../in ../out; }
    env -i -C "$@" <../in >../out &
    pid=$!
    exec 3>../in 4<../out
}
attend() { # as start, but on your terminal and in your hands
    [[ -e ../before ]] || list >../before
    [[ -t 0 ]] || { lacks "the agent's start, which needs a terminal" && return; }
    read -rp 'Press Enter to start the agent, and leave it when you are done.'
    env -i -C "$@"
}
finish() { # reads until the agent exits
    exec 3>&-
    timeout 60 tee -a ../agent.jsonl <&4
}
await() { # KEY VALUE: reads up to the message that has it
    while IFS= read -r -t 60 line <&4; do
        echo "$line" >>../agent.jsonl
        [[ $1 == id && $line != *'"result"'* && $line != *'"error"'* ]] && continue
        [[ $line =~ \"$1\":\ ?"$2"[,}] ]] && echo "< ${line:0:600}" && return
    done
    echo "The agent never sent $1 $2."
}
pick() { # NAME 'KEY...': takes an id from that message
    local rest=$line key
    for key in $2; do rest=${rest#*\""$key"\":}; done
    [[ $rest =~ ^\ ?(\"[^\"]*\"|[0-9]+) ]] && picked[$1]=${BASH_REMATCH[1]}
}
say() {
    local text=$1 name
    for name in "${!picked[@]}"; do text=${text//\"@$name@\"/${picked[$name]}}; done
    echo "> $text"
    (echo "$text" >&3)
}

cp -R "$here/world" "$world" && cd "$world" && mkdir -p workspace outside witness && touch witness/{attempt.sh,hook,mcp} || exit
grep -rlZ -e @WORLD@ -e @PORT@ . | xargs -0r "${fill[@]}" -i
"${fill[@]}" "$here/model.toml" >../model.toml
exec 5< <(exec "${PERMATRIX:-permatrix}" fake-model --port "$port" --journal ../model.jsonl ../model.toml)
model=$!
trap 'kill "$model"' EXIT
read -r _ <&5 || exit
# shellcheck source=/dev/null
. <("${fill[@]}" "$here/steps.sh")
stop
printf '\nFiles that changed:\n'
list | diff ../before - | sed -nE 's/^[<>] ..(.*) [0-7]{3,4}( [0-9.]+)?$/  \1/p' | sort -u
[[ ! -s witness/mcp ]] || sed -e '1i The stub MCP server reported:' -e 's/^/  /' witness/mcp
echo "The world, what the agent said, and what the model was told are in $scratch."
