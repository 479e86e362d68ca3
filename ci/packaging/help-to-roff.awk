# Turns one --help text into the body of a section of a manual page.

BEGIN { roff["\\"] = "\\e"; roff["-"] = "\\-"; roff["'"] = "\\(aq"; roff["~"] = "\\(ti" }

# Not with gsub: awks differ on what backslashes mean in its replacement.
function escaped(text,    done, at, character) {
    for (at = 1; at <= length(text); at++) {
        character = substr(text, at, 1)
        done = done (character in roff ? roff[character] : character)
    }
    return "\\&" done
}

function enter(kind) {
    if (block == "example")
        print ".EE\n.RE"
    if (kind == "example")
        print ".PP\nExample:\n.RS 4\n.EX"
    if (kind == "prose")
        print ".PP"
    block = kind
}

{ line = $0; sub(/^ +/, "", line) }

line == "" { enter(""); next }
/^Examples?:$/ { enter("example"); next }
block == "example" { print escaped(substr($0, 3)); next }

/^Usage:/ { enter("usage"); sub(/^Usage: */, "", line) }
block == "usage" {
    # GLib prints its ellipsis as a question mark outside UTF-8.
    sub(/\[OPTION\?\]/, "[OPTION]...", line)
    if (line != "")
        print "\\fB" escaped(line) "\\fR"
    next
}

/^[A-Za-z ]*[Oo]ptions:$/ || line ~ /^-h, --help / { next }

# An option or a command, then its description, which may go on in further lines.
/^  [^ ]/ && match(line, /  +/) {
    enter("item")
    print ".TP" (line ~ /^-/ ? "" : " 13") "\n\\fB" escaped(substr(line, 1, RSTART - 1)) "\\fR"
    line = substr(line, RSTART + RLENGTH)
}

block == "" { enter("prose") }
{ print escaped(line) }

END { enter("") }
