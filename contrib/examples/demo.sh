#!/bin/sh
# Shows bellglass at work on the built examples: demo.sh BELLGLASS EXAMPLES
set -eu

program=$(realpath "$1")
examples=$(realpath "$2")
cd "$examples/grader"
rm -rf ../traces ../audits runs history.jsonl

# Echoes a command as it would be typed, runs it, and insists on its exit status.
expect() {
    wanted=$1
    shift
    printf '\n$ bellglass'
    for word; do
        case $word in
        *[!A-Za-z0-9_./=-]*) printf " \\\\\n      '%s'" "$word" ;;
        *) printf ' %s' "$word" ;;
        esac
    done
    echo
    status=0
    "$program" "$@" || status=$?
    [ "$status" = "$wanted" ] || exit $((status ? status : 1))
}

echo "1. Under glass, in $2/grader: a call that is allowed, one that is denied, and a slow one."
expect 1 call --policy policy.json --trace-dir ../traces --quiet \
    'grade_answer={"answer": "forty-two"}' \
    'describe_policy={}' \
    'grade_answer={"answer": "forty-two", "delay_ms": 2000}'
expect 0 show latest --trace-dir ../traces
expect 0 verify latest --trace-dir ../traces

printf '\n2. An evaluation: does the grader work, and would its oracle notice if it did not?\n'
expect 0 check .
expect 0 preflight .
expect 0 eval .

printf '\n3. An audit of a server that misbehaves.\n'
expect 1 audit --trace-dir ../audits --report ../notebook/audit.html -- ../notebook/notebook
printf '\nOpen %s in a browser.\n' "$examples/notebook/audit.html"
