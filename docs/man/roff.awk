# Makes one man page of Markdown files, as far as the manual uses Markdown. Run it with LC_ALL=C.
# It takes `page` (NAME.SECTION), `summary`, `version`, and `pages`: the names of all the pages.
#
# A table becomes a list of tagged paragraphs, since few would fit a terminal. A link keeps its
# text, and names its file where that is no part of this page.

function fail(problem) {
    print FILENAME ":" FNR ": " problem | "cat >&2"
    failed = 1
    exit 1
}

# Spells the UTF-8 sequence as roff does, so that the page is ASCII.
function glyph(bytes,    point, i) {
    if (bytes in spelled)
        return spelled[bytes]
    point = code_of[substr(bytes, 1, 1)] % (2 ^ (7 - length(bytes)))
    for (i = 2; i <= length(bytes); i++)
        point = point * 64 + code_of[substr(bytes, i, 1)] % 64
    return sprintf("\\[u%04X]", point)
}

function escape(text,    out, i, size, lead, bytes) {
    for (i = 1; i <= length(text); i += size) {
        lead = code_of[substr(text, i, 1)]
        size = lead < 192 ? 1 : lead < 224 ? 2 : lead < 240 ? 3 : 4
        bytes = substr(text, i, size)
        out = out (size > 1 || bytes in spelled ? glyph(bytes) : bytes)
    }
    return out
}

function destination(target) {
    sub(/#.*/, "", target)
    sub(/^\.\.\//, "", target)
    if (target == "" || target in included)
        return ""
    target = escape(target)
    gsub(/\//, "/\\:", target)
    return " (" target ")"
}

function inline(text,    out, mark, middle) {
    while (match(text, /`[^`]+`|\*\*|\*[A-Za-z]+\*|\[([^][`]|`[^`]+`)+\]\([^()]+\)/)) {
        mark = substr(text, RSTART, RLENGTH)
        out = out escape(substr(text, 1, RSTART - 1))
        text = substr(text, RSTART + RLENGTH)
        if (mark == "**") {
            out = out ((bold = !bold) ? "\\fB" : "\\fR")
        } else if (mark ~ /^\*/) {
            out = out "\\fI" substr(mark, 2, length(mark) - 2) "\\fP"
        } else if (mark ~ /^`/) {
            out = out "\\fB" escape(substr(mark, 2, length(mark) - 2)) (bold ? "" : "\\fR")
        } else {
            middle = match(mark, /\]\([^()]+\)$/)
            out = out inline(substr(mark, 2, middle - 2))
            out = out destination(substr(mark, middle + 2, length(mark) - middle - 2))
        }
    }
    return out escape(text)
}

# A line that starts with a dot would be a request.
function put(line) {
    print (line ~ /^\./ ? "\\&" : "") line
}

function start(request) {
    if (request != ".PP" || !after_heading)
        print request
    after_heading = 0
}

function flush() {
    if (paragraph != "") {
        start(opening)
        put(inline(paragraph))
    }
    if (bold)
        fail("** is not closed")
    paragraph = ""
    opening = ".PP"
}

function heading(level, text) {
    gsub(/`/, "", text)
    if (level > 2) {
        start(".PP")
        print "\\fI" escape(text) "\\fR"
    } else {
        print level == 1 ? ".SH " escape(toupper(text)) : ".SS " escape(text)
        after_heading = 1
    }
}

function split_row(line, cells,    count, i) {
    gsub(/\\\|/, SUBSEP, line)
    count = split(substr(line, 2), cells, "|") - 1
    for (i = 1; i <= count; i++) {
        gsub(/^ +| +$/, "", cells[i])
        gsub(SUBSEP, "|", cells[i])
        cells[i] = inline(cells[i])
    }
    return count
}

# Two columns are named once, in a row of their own. More are named in each row.
function table_head() {
    columns = split_row($0, titles)
    if (columns == 2 && titles[1] != "" && titles[2] != "") {
        start(".TP")
        print "\\fI" titles[1] "\\fR\n\\fI" titles[2] "\\fR"
    }
}

function table_row(    cells, i, shown) {
    if (split_row($0, cells) != columns)
        fail("this row does not have " columns " cells")
    start(".TP")
    put(cells[1] == "" ? "\\&" : cells[1])
    for (i = 2; i <= columns; i++) {
        if (cells[i] == "")
            continue
        if (shown++)
            print ".br"
        put((columns > 2 && titles[i] != "" ? "\\fI" titles[i] ":\\fR " : "") cells[i])
    }
}

function section_of(name) {
    return substr(name, length(name))
}

function title_of(name) {
    return substr(name, 1, length(name) - 2)
}

BEGIN {
    for (i = 1; i < 256; i++)
        code_of[sprintf("%c", i)] = i
    count = split("\\ \\e - \\- ' \\(aq ` \\(ga \" \\(dq ^ \\(ha ~ \\(ti … ... ‖ ||", words, " ")
    for (i = 1; i < count; i += 2)
        spelled[words[i]] = words[i + 1]
    for (i = 1; i < ARGC; i++)
        included[words[split(ARGV[i], words, "/")]]

    print ".\\\" Made by docs/man/roff.awk from the manual. Edit that, and not this file."
    printf ".TH %s %s \"\" \"bellglass %s\"\n", toupper(title_of(page)), section_of(page), version
    print ".nr HY 0\n.nh\n.ds AD l\n.ad l"
    print ".SH NAME\n" title_of(page) " \\- " summary
    flush()
}

/^ *```/ {
    flush()
    in_code = !in_code
    if (in_code)
        start(".PP")
    print in_code ? ".RS 4\n.EX" : ".EE\n.RE"
    next
}
in_code { put(escape($0)); next }

!/^\|/ { columns = 0 }
/^\|[-|: ]+$/ && columns { next }
/^\|/ {
    flush()
    if (columns)
        table_row()
    else
        table_head()
    next
}

/^$/ || /^!\[/ { flush(); next }
/^#+ / { flush(); heading(length($1), substr($0, length($1) + 2)); next }

/^(-|[0-9]+\.) / && (paragraph == "" || opening != ".PP" || $1 == "-") {
    flush()
    opening = $1 == "-" ? ".IP \\(bu 2" : ".IP " $1 " 4"
    $0 = substr($0, length($1) + 2)
}
{
    sub(/^ +/, "")
    paragraph = paragraph (paragraph == "" ? "" : " ") $0
}

END {
    if (failed)
        exit 1
    flush()
    print ".SH SEE ALSO"
    count = split(pages, words, " ")
    for (i = 1; i <= count; i++)
        if (words[i] != page)
            print ".BR " escape(title_of(words[i])) " (" section_of(words[i]) "),"
    print "and the whole manual, with the files that this page names, in share/doc/bellglass."
}
