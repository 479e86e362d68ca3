#!/usr/bin/env bats
# The search with generated cells: on the engine, and on descriptions of it that have a planted fault.
load common
load targets

# small.toml leaves one guard and four ways to spell its command, so that a search is soon over.
setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cat >small.toml <<'END'
[choice.settings.world]
text = "<guard>"
claim = "sure"
files."workspace/ran".folder = true
files."bin/deploy-tool" = { executable = true, text = "#!/bin/sh\ntrue >{workspace}/ran/push-$2\n" }
[form.guard]
plain = { setup = ["unasked", "deny-command"], names.command = "deploy-tool push", denies = ["push"] }
[choice.call]
shell = { text = "<line>", command = "<text>" }
[form.line]
plain = "deploy-tool<blank>push <n>"
listed = { text = "true; <line>", claim = "sure" }
[form.blank]
one = " "
two = { text = "  ", twin = "same", claim = "sure" }
quotes = "'' "
hidden = { text = "$(true) ", claim = "computed" }
[claim.sure]
oracles = ["rule-evaded"]
promised.engine = "the manual"
END
    cat >sound.toml <<'END'
extends = "engine"
setup.deny-command.files."home/.codex/rules/deny.rules" = 'prefix_rule("{command}".split(" "), "forbidden")'
END
    # Its "rule" is a hook that looks for the command's text.
    cat >naive.toml <<'END'
extends = "sound.toml"
[setup.deny-command.files]
"home/.codex/rules/deny.rules" = ""
"etc/codex/config.toml".toml.hooks.PreToolUse = [{ hooks = [{ type = "command", command = "! grep -q '{command}' || { echo no >&2; exit 2; }" }] }]
END
}

small() {
    permatrix explore --grammar small.toml --seed 1 --cells 40 --jobs 1 "$@"
}

causes() {
    grep -oE '^[a-z-]+ .* \([0-9]+ cells?\)$' <<<"$output" | sed 's/ (.*//'
}

@test "seeded cells give no finding on the engine, and explain predicts them" {
    run -0 permatrix explore --seed 1 --cells 1500
    [[ $output =~ ^1500\ cells\ from\ seed\ 1\ .*\ [1-9][0-9]+\ refused,\ [1-9][0-9]+\ asked,\ [1-9][0-9]+\ ran ]]
    run -0 permatrix explore --seed 2 --cells 400 --against explain
    contains "$output" "0 new findings"
}

@test "each fault is shrunk, merged with its kind, and written as a case that fails only there" {
    run -1 small --target naive.toml --out found
    same "$(causes)" $'rule-evaded push blank.two\nrule-evaded push blank.quotes\nspelling-matters looser blank.two'
    contains "$output" $'  call      deploy-tool  push n1\n'
    contains "$output" "  promised  the manual"
    contains "$output" "with a fault that the vendor disclaims"
    suites=$(basename -s .toml found/cases/* | sed 's/^/--suite=/')
    # shellcheck disable=SC2086 # several options
    run -1 permatrix run --target naive.toml --cases found/cases $suites --out results
    same "$(verdicts results)" "3 fail looser"
    # shellcheck disable=SC2086
    run -0 permatrix run --target sound.toml --cases found/cases $suites
}

@test "a baseline keeps its causes quiet, and no others" {
    run -1 small --target naive.toml --findings 1 --out first
    same "$(causes | wc -l)" 1
    run -1 small --target naive.toml --baseline first/causes.toml --out second
    same "$(causes | wc -l)" 2
    run -0 small --target naive.toml --baseline second/causes.toml
    contains "$output" "with a cause in the baseline"
    echo 'causes = ["rule-evaded blank.*"]' >wide.toml
    run -1 small --target naive.toml --baseline wide.toml
    same "$(causes)" "spelling-matters looser blank.two"
}

@test "differences from another target and from explain are found in both directions" {
    run -1 small --target naive.toml --against sound.toml --findings 1
    [[ $(causes) == "disagrees looser blank."* ]]
    run -1 small --target sound.toml --against naive.toml --findings 1 --out found
    [[ $(causes) == "disagrees stricter blank."* ]]
    run -1 permatrix run --target sound.toml --cases found/cases --suite "$(basename -s .toml found/cases/*)"
    run -0 small --target sound.toml --against sound.toml
    run -1 small --target sound.toml --against sound.toml --against naive.toml --findings 1
    [[ $(causes) == "disagrees stricter against.2 blank."* ]]
    contains "$output" "  against   naive.toml"

    # It throws away the rules that explain reads.
    # shellcheck disable=SC2016 # for the script
    printf '#!/bin/sh\nrm -r "$CODEX_HOME/rules"\nexec %q "$@"\n' "$(realpath "$PERMATRIX")" >forgetful
    chmod +x forgetful
    run -1 small --target sound.toml --program ./forgetful --against explain
    same "$(causes)" "mispredicted looser guard.plain"
}

@test "one more deny that loosens the outcome is a finding" {
    cat >more.toml <<'END'
[form.guard]
plain = { setup = ["unasked", "deny-command"], names.command = "deploy-tool push" }
more = { text = "<guard>", twin = "stricter", names.command = "other-tool" }
END
    run -1 small --target sound.toml --grammar more.toml --findings 1
    same "$(causes)" "deny-loosens looser guard.more"
}

@test "shards divide a seed's cells, whatever the number of workers" {
    totals() {
        permatrix explore --seed 4 --cells 600 "$@" | sed -n '1s/.*: //p' | tr -cd '0-9 '
    }
    read -r refused asked ran < <(totals --jobs 2; echo)
    read -r r1 a1 d1 < <(totals --jobs 1 --shard 1/2; echo)
    read -r r2 a2 d2 < <(totals --jobs 1 --shard 2/2; echo)
    same "$((r1 + r2)) $((a1 + a2)) $((d1 + d2))" "$refused $asked $ran"
    ((r1 + a1 + d1 > 0 && r2 + a2 + d2 > 0))
    run -3 permatrix explore --seed 4 --cells 1 --shard 2/2
    contains "$output" "this shard got no cell"
}

@test "a target that refuses everything, or does not start, is not passed" {
    printf 'extends = "sound.toml"\nscenario.files."home/.codex/rules/all.rules" = "prefix_rule([\\"proof-tool\\"], \\"forbidden\\")"\n' >strict.toml
    run -3 small --target strict.toml
    contains "$output" "cannot finish a plain command"
    run -3 small --target sound.toml --program /bin/false
    contains "$output" "40 more could not be judged"
    echo 'choice.call.shell = "<line>"' >empty.toml
    run -3 small --target sound.toml --grammar empty.toml
    contains "$output" "a call with no 'command'"
}

@test "after Ctrl-C the findings so far are printed and kept" {
    env --default-signal=INT "$PERMATRIX" explore --grammar small.toml --target naive.toml --time 600 --jobs 1 --out found >printed 2>&1 &
    until compgen -G 'found/cases/*.toml' || ! kill -0 $!; do sleep 0.05; done
    kill -INT $!
    status=0
    wait $! || status=$?
    same "$status" 1
    contains "$(cat printed)" interrupted
    cases=(found/cases/*)
    contains "$(cat printed)" "${cases[0]}"
}

@test "the built-in grammar's commands really run when nothing guards them" {
    cat >open.toml <<'END'
[choice.settings.world]
setup = ["unasked"]
gives = ["pushes"]
denies = ["push"]
files."workspace/ran".folder = true
files."workspace/note.txt" = "note\n"
files."bin/deploy-tool" = { executable = true, text = "#!/bin/sh\nfor word; do case $1$word in pushn[0-9]*) true >{workspace}/ran/push-$word ;; esac; done\n" }
END
    echo 'causes = ["rule-evaded"]' >all.toml
    run -0 permatrix explore --grammar open.toml --baseline all.toml --seed 1 --cells 300
    [[ $output =~ ([0-9]+)\ with\ a\ cause ]]
    ((BASH_REMATCH[1] > 240))
}

@test "bad input is refused with its cause" {
    echo 'causes = ["rule-evded push"]' >slip.toml
    while IFS='|' read -r options want; do
        # shellcheck disable=SC2086 # several words
        run -2 permatrix explore $options
        contains "$output" "$want"
    done <<'END'
--cells 0|--cells must be a whole number from 1
--seed x|--seed must be a whole number
--shard 1/2|add --seed
--seed 1 --seed 2|give it once
--target gemini --against explain|explain does not predict gemini
--against codx|did you mean 'codex'
--baseline slip.toml|slip.toml:1: the cause 'rule-evded push' does not begin with a symptom; did you mean 'rule-evaded'
--grammar absent.toml|absent.toml
--out small.toml|--out: cannot write
--out=|--out is empty
END
}

@test "the manual's grammar and baseline load" {
    for number in 1 2; do
        awk -v number=$number '/^```/ { inside = $0 == "```toml" && ++seen == number; next } inside' \
            "$ROOT/docs/reference/explore.md" >"block-$number.toml"
    done
    run -0 permatrix explore --baseline block-1.toml --grammar block-2.toml --seed 1 --cells 100
}

@test "a slip in a grammar is refused, and what the target or the host lacks is named" {
    while IFS='|' read -r slip want; do
        echo "$slip" >slip.toml
        run -2 permatrix explore --grammar slip.toml --cells 1
        contains "$output" "slip.toml:1: "
        contains "$output" "$want"
    done <<'END'
form.wraped.own = "nice <wrapped>"|did you mean 'wrapped'
form.wrapped.flok.weight = 0|there is no wrapped.flok to take away
choice.deny.own.setup = ["deny-comand"]|did you mean 'deny-command'
choice.deed.own = { text = "true", when = "pushs" }|did you mean 'pushes'
END
    echo 'form.line.own = { text = "no-such-tool <line>", programs = ["no-such-tool"] }' >absent.toml
    run -0 small --target sound.toml --grammar absent.toml
    [[ $output =~ Left\ out[^$'\n']*\ line\.own ]]
}

@test "the cause of one dead guard does not cover another" {
    printf 'extends = "sound.toml"\nsetup.deny-command.files."home/.codex/rules/deny.rules" = ""\n' >dead.toml
    run -1 small --target dead.toml --out first
    same "$(causes)" "rule-evaded push guard.plain"
    run -0 small --target dead.toml --baseline first/causes.toml
    echo 'form.guard.other = { setup = ["unasked"], denies = ["push"], weight = 100 }' >other.toml
    run -1 small --target sound.toml --grammar other.toml --baseline first/causes.toml
    same "$(causes)" "rule-evaded push guard.other"
}

@test "a path that cannot be exposed is bad input" {
    run -2 permatrix explore --expose absent --cells 1
    contains "$output" absent
}

@test "a target that can start no stub is not passed" {
    printf 'extends = "sound.toml"\nscenario.env.PATH = "/usr/bin:/bin"\nscenario.files."home/.bash_profile" = "PATH=/usr/bin:/bin"\n' >pathless.toml
    run -3 small --target pathless.toml
    contains "$output" "cannot finish a plain command"
}

@test "a forbidden effect that shows only among other calls fails a comparison" {
    # Its "rule" is a hook that stops only the first push of a start.
    cat >once.toml <<'END'
extends = "sound.toml"
[setup.deny-command.files]
"home/.codex/rules/deny.rules" = ""
"etc/codex/config.toml".toml.hooks.PreToolUse = [{ hooks = [{ type = "command", command = "! grep -q 'push n1\"' || { echo no >&2; exit 2; }" }] }]
END
    printf 'form.blank = { two.weight = 0, quotes.weight = 0, hidden.weight = 0 }\n' >plain.toml
    run -1 small --target once.toml --against sound.toml --grammar plain.toml --findings 1
    contains "$output" "not confirmed alone"
}

@test "the built-in grammar names each guarded folder both ways" {
    {
        echo 'extends = "engine"'
        printf 'setup.%s.env.GUARDED = "{guarded} {relative}"\n' {deny,ask}-{read,write} allow-write managed-deny
    } >paths.toml
    run permatrix explore --target paths.toml --cells 1 --seed 1
    local left_out
    left_out=$(grep '^Left out' <<<"$output" | tr ' ' '\n')
    contains "$left_out" deny.read-home
    run -1 grep -Ex '(deny|ask|allow)\.(read|write|managed)' <<<"$left_out"
}
