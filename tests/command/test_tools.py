"""info, compile, call, bench and diff."""

import subprocess
from pathlib import Path

import pytest


def test_info_gives_direct3d_layouts(treadle):
    info = treadle.json("info", "layouts.compute")
    kernels = [(kernel["name"], kernel["group_size"], kernel["shared_bytes"]) for kernel in info["kernels"]]
    assert kernels == [("Small", [8, 2, 1], 64), ("Large", [512, 1, 1], 0)]
    resources = {resource["name"]: resource for resource in info["resources"]}
    assert resources["Particles"]["stride"] == 24
    assert [member["offset"] for member in resources["Particles"]["members"]] == [0, 12, 16]
    assert [member["offset"] for member in resources["Settings"]["members"]] == [0, 4, 16]
    assert "stride 24" in treadle("info", "layouts.compute").stdout


def test_info_holds_kernels_to_a_profile(treadle):
    treadle("info", "layouts.compute", "--profile", "d3d11", "--device", "cpu")
    treadle("info", "layouts.compute", "--profile", "gles31", "-k", "Small")
    assert "[limit]" in treadle("info", "layouts.compute", "--profile", "gles31", code=1).stderr


def test_all_variants_finds_the_one_that_fails(treadle):
    variants = treadle.json("info", "layouts.compute", "--all-variants", code=2)["variants"]
    assert len(variants) == 4
    assert [variant["keywords"] for variant in variants if not variant["compiles"]] == [["FAST", "HIGH"]]
    assert len(treadle.json("info", "layouts.compute", "--all-variants", "-DLOW")["variants"]) == 2


@pytest.mark.parametrize(("name", "validator"), [("out.spv", ["spirv-val"]), ("out.comp", ["glslangValidator"])])
def test_other_tools_accept_what_compile_writes(treadle, name, validator):
    treadle("compile", "scale.hlsl", "-o", name)
    subprocess.run([*validator, name], check=True)


EXPORTED = """
struct Item { float3 position; int2x2 cells; };
cbuffer Settings : register(b1) { float gain; float2x3 frame; float steps[2]; };
StructuredBuffer<Item> Items : register(t1);
[[vk::binding(5, 2)]] ByteAddressBuffer Words;
AppendStructuredBuffer<float2> Found;
[numthreads(1, 1, 1)] void Main()
{
    Found.Append(float2(Items[1].position.z * gain + frame[0][2], Items[1].cells[0][1] + steps[1] + Words.Load(4)));
}
"""


@pytest.mark.parametrize("device", ["cpu", "vulkan", "gles"])
def test_exported_spirv_keeps_its_types_and_bindings(treadle, device):
    treadle.need(device)
    Path("a.hlsl").write_text(EXPORTED)
    treadle("compile", "a.hlsl", "-o", "a.spv")
    subprocess.run(["spirv-val", "--target-env", "vulkan1.1", "a.spv"], check=True)
    slots = {each["name"]: (each.get("space", 0), each["slot"]) for each in treadle.json("info", "a.spv")["resources"]}
    assert slots == {"Settings": (0, 1), "Items": (0, 0), "Words": (2, 5), "Found": (0, 2)}

    values = ["Items=iota:2", "Words=iota:2", "Found=zeros:1", "gain=2", "frame=1,2,3,4,5,6", "steps=100,200"]
    done = treadle("run", "a.spv", *values, "--groups", 1, "--device", device, "-o", "Found")
    assert done.stdout.split() == ["x,y", f"{9 * 2 + 3},{11 + 200 + 1}"]


def test_compile_loses_no_file(treadle):
    treadle("compile", "scale.hlsl", "-o", "out.comp")
    before = Path("out.comp").read_text()
    treadle("compile", "scale.hlsl", "-DFACTOR=+", "-o", "out.comp", code=2)
    treadle("compile", "out.comp", "-o", "./out.comp", code=2)
    assert Path("out.comp").read_text() == before


@pytest.mark.parametrize(
    ("arguments", "printed"),
    [
        ("Luma 1,2,-4", "0.25"),
        ("Luma 3", "3"),
        ("Amplify -1.5 gain=4", "-6"),
        ("Half 7", "3"),
        ("Half 7.0", "3.5"),
        ("Half(float) 7", "3.5"),
        ("At 1,2,0,-1 0.5", "1,1.5"),
        ("Apply 1,2,3,4 1,10", "21,43"),
        ("Divide 4294967295 10", "remainder = 5\nreturn = 429496729"),
    ],
)
def test_call(treadle, arguments, printed):
    assert treadle("call", "functions.hlsli", *arguments.split()).stdout == printed + "\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [("Lmua 1", "did you mean 'Luma'?"), ("Luma 1,2", "float3"), ("Divide -1 2", "do not fit"), ("Half x", "'x'")],
)
def test_call_refuses(treadle, arguments, message):
    assert message in treadle("call", "functions.hlsli", *arguments.split(), code=2).stderr


def test_call_as_json(treadle):
    assert treadle.json("call", "functions.hlsli", "Divide", 7, 2)["results"] == {"remainder": [1], "return": [3]}


def test_bench_sums_a_job_and_leaves_its_result_intact(treadle):
    Path("job.yaml").write_text(
        "shader: scale.hlsl\nresources: {Values: 'iota:4'}\n"
        "steps: [{repeat: 3, steps: [{dispatch: Scale, groups: [1]}]}]\n"
    )
    result = treadle.json("bench", "job.yaml", "-o", "Values")
    (step,) = result["steps"]
    assert (step["name"], step["runs"]) == ("Scale", 3)
    assert 0 < result["min_ms"] <= result["median_ms"] == pytest.approx(3 * step["median_ms"])
    assert result["compile_ms"] > 0
    assert result["outputs"][0]["rows"] == [[0], [8], [16], [24]]


def test_sweep_goes_on_after_a_value_that_fails(treadle):
    result = treadle.json("bench", "scale.hlsl", "Values=zeros:64", "--sweep", "GROUP_SIZE=4096,8", code=2)
    assert [("min_ms" in row) for row in result["sweep"]] == [False, True]
    assert result["fastest"] == "GROUP_SIZE=8"


def test_diff_names_the_first_step_that_differs(treadle):
    treadle.need("vulkan")
    # The CPU is given wider waves than the Vulkan device has, so the second dispatch must differ.
    Path("lanes.hlsl").write_text(
        "RWStructuredBuffer<float> Values;\n[numthreads(4, 1, 1)]\n"
        "void Lanes(uint i : SV_GroupIndex) { if (i == 2) Values[i] = WaveGetLaneCount(); }\n"
    )
    Path("job.yaml").write_text(
        "resources: {Values: 'iota:4'}\nsteps:\n  - {shader: scale.hlsl, dispatch: Scale, groups: [1]}\n"
        "  - {shader: lanes.hlsl, dispatch: Lanes, groups: [1]}\n"
    )
    assert "agree" in treadle("diff", "scale.hlsl", "Values=iota:4", "--device", "vulkan").stdout
    arguments = ["diff", "job.yaml", "--device", "cpu", "--device", "vulkan", "--wave-size", "128"]
    assert "Values[2]" in treadle(*arguments, code=1).stdout
    result = treadle.json(*arguments, code=1)
    assert result["step"]["number"] == 2
    assert result["differences"][0]["mismatches"][0]["wanted"] == "128"
    treadle(*arguments, "--tolerance", "200")


def test_a_struct_numbers_its_resources_by_register_class(treadle, tmp_path):
    (tmp_path / "bundle.hlsl").write_text(
        "struct Bundle { Buffer<int> a; RWBuffer<int> b; Buffer<int> c; SamplerState d; };\n"
        "Bundle Both : register(u5) : register(t3);\n"
    )
    slots = {resource["name"]: resource.get("slot") for resource in treadle.json("info", "bundle.hlsl")["resources"]}
    assert [slots[f"Both.{name}"] for name in "abcd"] == [3, 5, 4, None]
