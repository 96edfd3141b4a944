#!/bin/sh
# Drives the grader through the proxy, then reads its trace: demo.sh BELLGLASS GRADER TRACES
set -eu

program=$(realpath "$1")
mkdir -p "$3"
traces=$(realpath --relative-to="$2" "$3")
cd "$2"

# Echoes a command as it would be typed, then runs it.
bellglass() {
    printf '\n$ bellglass'
    for word; do
        case $word in
        *[!A-Za-z0-9_./=-]*) printf " \\\\\n      '%s'" "$word" ;;
        *) printf ' %s' "$word" ;;
        esac
    done
    echo
    "$program" "$@"
}

echo "In $2: one call that is allowed, one that is denied, and one that takes too long."

# Two of the three calls are meant to fail, which is exit status 1.
status=0
bellglass call --policy policy.json --trace-dir "$traces" --quiet \
    'grade_answer={"answer": "forty-two"}' \
    'describe_policy={}' \
    'grade_answer={"answer": "forty-two", "delay_ms": 2000}' || status=$?
[ "$status" = 1 ] || exit $((status ? status : 1))

bellglass show latest --trace-dir "$traces"
bellglass verify latest --trace-dir "$traces"
bellglass score latest --trace-dir "$traces" --evaluation .
