#!/bin/sh
# run-d3d11.sh TREADLE: the Direct3D tutorials, draws and job steps on the device d3d11.
# Wine's own HLSL compiler takes no compute shader, and Microsoft's is not ours to hand out.
if [ -n "${TREADLE_EMULATOR:-}" ] && [ ! -e "$(dirname "$1")/d3dcompiler_47.dll" ]; then
    echo "It needs Microsoft's d3dcompiler_47.dll beside $1"
    exit 77
fi
set -e
export WINEDLLOVERRIDES=d3dcompiler_47=n
${TREADLE_EMULATOR:-} "$1" test --device d3d11 ../examples/add ../examples/particles ../examples/wave ../examples/sort \
    jobs/draw jobs/gpu/indirect.yaml jobs/steps/counters.yaml jobs/steps/mips.yaml jobs/steps/views.yaml \
    jobs/steps/tickets.yaml jobs/steps/swap-and-copy.yaml jobs/hlsl/arguments.yaml
# What FXC refuses is shown at its line, in an included file too.
${TREADLE_EMULATOR:-} "$1" run --device d3d11 windows/refused.hlsl Out=zeros:1 2>&1 |
    grep -A1 '^windows/refused.hlsli:4:.*FXC refuses' | grep 'return select'
