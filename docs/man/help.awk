# Turns the help of one command, or the overview where `command` is empty, into Markdown.

function cell(text) {
    gsub(/\|/, "\\|", text)
    return text
}

function end_block() {
    if (block == "code")
        print "```"
    print ""
    block = ""
}

function code(text) {
    if (block != "code")
        print "```"
    block = "code"
    print text
}

# A name and its text are two spaces or more apart. The text of a long name has the next line.
function entry(    text) {
    if (block != "table")
        print "| | |\n|---|---|"
    block = "table"
    text = substr($0, 3)
    if (text !~ /  / && (getline) > 0)
        text = text $0
    match(text, /   */)
    print "| `" cell(substr(text, 1, RSTART - 1)) "` | " cell(substr(text, RSTART + RLENGTH)) " |"
}

BEGIN { print command == "" ? "# Synopsis\n" : "## " command "\n" }

# The overview's first sentence follows the synopsis. Its last only leads to this page.
command == "" && NR == 1 { introduction = $0; next }
/man bellglass/ { next }

/^$/ { end_block(); heading = ""; next }

/^(Usage:|      ) bellglass / && heading == "" {
    code(substr($0, 8))
    next
}

/^[A-Z].*:$/ {
    heading = $0
    if (command == "" && headings++ == 0)
        print "# Description\n\n" introduction "\n"
    sub(/`bellglass run --help` describes/, "`run` describes")
    if (heading != "Options:")
        print (command == "" ? "## " substr($0, 1, length($0) - 1) : $0) "\n"
    next
}

/^  / && heading ~ /describes/ { gsub(/--[a-z-]+/, "`&`"); print substr($0, 3); next }
/^  / && (heading == "" || heading == "Example:") { code(substr($0, 3)); next }
/^  / { entry(); next }
{ print $0 "\n" }

END { end_block() }
