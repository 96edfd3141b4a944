#!/bin/sh
# Prints the C source of shipped_policies for the policy files named.
set -eu

echo '#include "common/policy/shipped.h"'
index=0
for file; do
    echo "static const unsigned char text_${index}[] = {"
    od -An -v -tu1 "$file" | sed 's/[0-9][0-9]*/&,/g'
    echo '};'
    index=$((index + 1))
done

echo 'const struct shipped_policy shipped_policies[] = {'
index=0
for file; do
    echo "{ \"$(basename "$file" .json)\", { (const char *)text_$index, sizeof(text_$index) } },"
    index=$((index + 1))
done
echo '{ 0 } };'
