#!/bin/sh
# run-bundle.sh TREADLE EXAMPLE FILE: a bundle that this system's command makes runs on the target's run-time library.
set -eu
[ -x "$1" ] || { echo "It needs $1, which \`make\` builds" && exit 77; }
env -u TREADLE_LLVM "$1" compile ../examples/bundle/fall.hlsl -o "$3" # that variable is for the target
for isa in '' sse2; do
    # Speeds of 5, 10, 15 and 20 for half a second each.
    TREADLE_ISA=$isa ${TREADLE_EMULATOR:-} "$2" "$3" | grep 'the highest body is at 74 and the lowest at 0'
done
