#!/bin/sh
# Prints the help of the bellglass named, and of each of its commands, as Markdown.
set -eu

bellglass=$1

if ! "$bellglass" --version >/dev/null 2>&1; then
    echo "$bellglass cannot run on this machine, so bellglass(1) leaves out the commands." >&2
    cat <<'TEXT'
# Description

This page was built on a machine that cannot run bellglass, so it leaves out the commands.
`bellglass --help` lists them, and `bellglass COMMAND --help` describes each.
TEXT
    exit
fi

# At this width no paragraph is broken.
markdown() {
    help=$(COLUMNS=9999 "$bellglass" ${1:+"$1"} --help)
    printf '%s\n' "$help" | awk -v command="$1" -f "$(dirname "$0")/help.awk"
}

markdown ''
echo '# Commands'
for command in $("$bellglass" --complete '' | awk 'NR > 1 { print $1 }'); do
    markdown "$command"
done
