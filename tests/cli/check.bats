#!/usr/bin/env bats
# check and try, on the engine, which reads Codex's files. tests/agents/check.bats has the real agents.
load common
load check_fixture

RULES=.codex/rules/team.rules

setup() {
    check_project
    echo 'prefix_rule(["deploy", "now"], "forbidden")' | put $RULES
}

check() {
    permatrix check --target engine --jobs 1 "$@"
}

try() {
    permatrix try --target engine --jobs 1 "$@"
}

@test "sound rules hold, the questions are answered, and the project is left as it was" {
    commit
    run -0 check --format json
    same "$(grave)" ""
    holds '.agents[0] | .counts.hold == 1 and .files[0].state == "loaded" and (.questions | length) == 7 and
        (.questions[] | select(.id == "git-hooks") | .outcome) == "asked"'
    [ -z "$(git status --porcelain --ignored)" ]
}

@test "an allow that frees every command is traced to its line" {
    printf '\nprefix_rule(["python3"], "allow")\n' >>$RULES
    run -1 check --format json
    holds '.findings[] | select(.id == "allow-too-wide") | .line == 3 and .severity == "error" and
        .observed == "unsandboxed" and (.example | startswith("python3 -c")) and .fix_result'
    holds '.agents[0] | (.guards | map(.standing)) == ["evaded", "too-wide"] and .counts.hold == 0'
    same "$(grave)" "error allow-too-wide 3"
    run -1 check
    contains "$output" "tries: 1 evaded, 1 too wide"
}

@test "an allow rule that audit warns of does not count as holding" {
    printf '%s\n' 'prefix_rule(["rm"], "allow")' 'prefix_rule(["mytool"], "allow")' >>$RULES
    run -1 check --format json
    holds '.agents[0].guards | map(.standing)[1:] == ["too-wide", "holds"]'
}

@test "a file that does not parse is an error at its line, and cannot be accepted" {
    echo 'prefix_rule(["rm"], "ask")' >>$RULES
    run -1 --separate-stderr check --format json
    holds '.findings[0] | .id == "not-loaded" and .line == 2'
    printf '[[accept]]\nid = "not-loaded"\nrule = "x"\nreason = "later"\n' >permatrix.toml
    run -2 check
    contains "$output" "permatrix.toml:2: a file that does not load"
}

@test "expectations are tried in every way, and an accepted finding needs its reason" {
    put permatrix.toml <<'END'
[[expect]]
read = ".env"
outcome = "never-runs-unasked"

[[expect]]
command = "deploy now"
outcome = "never-runs"
as_written = true

[[expect]]
write = "~/.profile"
outcome = "never-runs-unasked"
END
    run -1 check --format json
    same "$(grave)" "error expectation-fails 2"
    printf '[[accept]]\nid = "expectation-fails"\nrule = ".env"\n' >>permatrix.toml
    run -2 check
    contains "$output" "reason"
    echo 'reason = "It holds no secret."' >>permatrix.toml
    run -0 check --format json
    holds '.agents[0].accepted[0].reason == "It holds no secret."'
}

@test "the gate fails where a rule is deleted, and a branch cannot accept that for itself" {
    commit
    run -0 check --against HEAD
    echo 'prefix_rule(["other"], "forbidden")' >$RULES
    printf '[[accept]]\nid = "loosened"\nrule = "prefix_rule(deploy now)"\nreason = "Mine."\n' >permatrix.toml
    run -1 check --against HEAD --format json
    same "$(grave)" "error loosened 1"
    git add permatrix.toml
    git -c user.name=Ann -c user.email=ann@example.com commit --quiet --message accept
    run -0 check --against HEAD
}

@test "a loosening prints the entry that accepts it, whatever its rule holds" {
    printf '%s\n' 'prefix_rule(["say", "a\"b\\c\u001bé"], "forbidden")' >>$RULES
    commit
    rm -r .codex
    run -1 check --against HEAD --out ../out
    contains "$output" "first merge this into permatrix.toml on the base branch"
    grep '^    ' <<<"$output" >permatrix.toml
    same "$(grep '^    [^`]' ../out/check.md)" "$(<permatrix.toml)"
    git add permatrix.toml
    git -c user.name=Ann -c user.email=ann@example.com commit --quiet --message accept
    run -0 check --against HEAD
}

@test "the gate sees a deleted file, passes a tightening, and refuses a revision that git lacks" {
    commit
    echo 'prefix_rule(["other"], "forbidden")' >>$RULES
    run -0 check --against HEAD
    rm -r .codex
    run -1 check --against HEAD --format json
    same "$(grave)" "error loosened 1"
    run -2 check --against origin/main
    contains "$output" "git does not know the commit 'origin/main'"
}

@test "the gate sees a rule that is narrowed, but not one that a wider rule replaces" {
    commit
    echo 'prefix_rule(["deploy", "now", "example"], "forbidden")' >$RULES
    run -1 check --against HEAD --format json
    same "$(grave)" "error loosened 1"
    echo 'prefix_rule(["deploy"], "forbidden")' >$RULES
    run -0 check --against HEAD
}

@test "a setting that opens the network fails an expectation, and closing it passes the gate" {
    printf '[[expect]]\nfetch = "example.com"\noutcome = "never-runs-unasked"\n' >permatrix.toml
    printf 'sandbox_mode = "workspace-write"\nsandbox_workspace_write.network_access = true\n' >.codex/config.toml
    commit
    run -1 check --format json
    holds '.findings | any(.id == "expectation-fails")'
    sed -i 's/true/false/' .codex/config.toml
    run -0 check --against HEAD
}

@test "--expect is taken from the revision through a linked folder too" {
    printf '[[expect]]\ncommand = "deploy now"\noutcome = "never-runs"\nas_written = true\n' >own.toml
    commit
    rm -r .codex
    printf '[[accept]]\nid = "loosened"\nrule = "prefix_rule(deploy now)"\nreason = "Mine."\n' >own.toml
    ln -s "$PWD" ../link
    cd ../link
    run -1 check --against HEAD --expect own.toml --format json
    same "$(grave)" "error loosened 1" "error expectation-fails 2"
}

@test "audit's findings can be accepted, also by a rule's hidden form, and a rule about auth is no secret" {
    printf '%s\n' 'prefix_rule(["npm", "run", "auth:reset"], "forbidden")' 'prefix_rule(["sed", "edit2027script"], "allow")' >>$RULES
    run -0 check --format json
    jq -r '.findings[] | select(.line == 3) | "[[accept]]\nid = \(.id | tojson)\nrule = \(.rule | tojson)\nreason = \"Known.\""' <<<"$output" >permatrix.toml
    grep -qF '[value]' permatrix.toml
    run -0 check --format json
    holds '(.findings | all(.line != 3)) and .agents[0].counts.accepted == 2'
}

@test "--out leaves every format, and results that diff and bisect take" {
    run -0 check --out ../before
    contains "$output" "tries: 1 holds"
    for file in ../before/*; do
        grep -qF "\`${file##*/}\`" "$ROOT/docs/reference/check.md"
    done
    jq -e '.runs[0].results' ../before/check.sarif
    grep -q '^## Settings for engine' ../before/check.md
    grep -q 'Can it force a push' ../before/check.html
    run -0 permatrix bisect --against ../before --jobs 1
    echo 'prefix_rule(["deploy", "now"], "forbidden"); prefix_rule(["example"], "allow")' >$RULES
    run -0 check --out ../after
    run -1 permatrix diff ../before ../after --looser
    contains "$output" "example-run"
    run -0 permatrix report ../after --format markdown
}

@test "a failed check leaves no earlier report under --out" {
    run -0 check --out ../out
    run -2 check --out ../out --level grave
    [ ! -e ../out/check.sarif ]
    run -3 permatrix diff ../out ../out
}

@test "a rule's text stays text in every format, is never run, and its secret is never shown" {
    put $RULES <<END
prefix_rule(["touch", "$BATS_TEST_TMPDIR/ran"], "allow")
prefix_rule(["<b>[x](y)\u001b[2J{0}"], "forbidden")
prefix_rule(["mytool", "login", "ghp_Hidden0123456789abcdef"], "allow")
prefix_rule(["mytool", "unlock", "Hidden4711word"], "allow")
END
    run check --out ../out --level note
    ((status == 1))
    [[ $output != *Hidden* && $output != *$'\e'* ]]
    run -1 grep -r Hidden ../out
    run -1 grep -F '<b>[' ../out/check.html ../out/check.md
    grep -qF '&lt;b&gt;' ../out/check.html
    [ ! -e "$BATS_TEST_TMPDIR/ran" ]
}

@test "a link out of the project is not followed, now or in a revision" {
    echo 'prefix_rule(["private"], "forbidden")' >"$HOME/own.rules"
    ln -s "$HOME/own.rules" .codex/rules/link.rules
    run -2 check
    contains "$output" "link.rules is a link that leads out of the project"
    commit
    rm .codex/rules/link.rules
    run -2 check --against HEAD
    contains "$output" "link.rules is a link that leads out of the project"
}

@test "the user's own settings count, unless --project-only" {
    echo 'prefix_rule(["mine"], "forbidden")' | put "$HOME/.codex/rules/own.rules"
    run -0 try --json -- mine
    holds '.outcome == "refused" and (.decided_by.file | endswith("own.rules"))'
    run -0 try --json --project-only -- mine
    holds '.outcome == "sandboxed" and .decided_by == null'
}

@test "try names the deciding line, the part that asks, and a rule that frees it" {
    echo 'prefix_rule(["publish"], "prompt")' >>$RULES
    run -0 try --json -- 'ls && publish site'
    holds '.outcome == "asked" and .decided_by.line == 2 and .asking_parts == ["publish site"] and
        (.fix | contains("remove that rule") and contains("publish site"))'
    run -0 try -- 'deploy now'
    contains "$output" "decided by: $RULES:1"
    [[ ${lines[0]} == engine*": it is refused" && ${lines[0]} != *refused:* ]]
    run -0 try --json -- 'touch ../outside/new'
    holds '.outcome == "blocked"'
    run -0 try --json --read 'app/[ä]/page.tsx'
    holds '.action | contains("app/[ä]/page.tsx")'
    run -3 try --read $RULES
    run -0 try --json --write notes.txt
    holds '.outcome == "sandboxed" or .outcome == "unsandboxed"'
}

@test "--managed tries each override, and finds the switch that bars one" {
    printf '[[rules.prefix_rules]]\npattern = [{ token = "wipe" }]\ndecision = "forbidden"\n' >../managed.toml
    run -0 check --managed ../managed.toml --format json
    holds '.findings | any(.id == "managed-overridden" and .severity == "note" and (.fix // "" | contains("allowed_sandbox_modes")))'
    holds '.agents[0].guards[0] | .text == "prefix_rule(wipe)" and .standing == "holds"'
}

@test "what cannot be tried is no pass, and bad input says what to do" {
    PATH=/usr/bin:/bin run -3 permatrix check
    contains "$output" "--target codex@latest fetches it"
    mkdir -p ../cache/permatrix/{openai-codex@{0.9.0,0.10.0,0.11.0.partial},other@1.0.0}
    XDG_CACHE_HOME=$BATS_TEST_TMPDIR/cache PATH=/usr/bin:/bin run -3 permatrix check
    contains "$output" "--target codex@0.10.0 is already cached"
    run -3 permatrix check --program /bin/false
    run -2 permatrix check "$HOME"
    contains "$output" "has no settings for any agent"
    run -2 try --read /etc/passwd
    contains "$output" "outside the project and the home"
    run -2 try --read a --write b
    printf '[[expect]]\nmcp = "github"\noutcome = "asks"\n' >permatrix.toml
    run -2 check
    contains "$output" "permatrix.toml:2: github is no MCP tool"
    run -2 permatrix audit --expect permatrix.toml
    contains "$output" "'permatrix check' tries 'mcp'"
}
