"""Finding include files on disk, as Windows compilers and Unity do, and Unity's own macros and headers."""

import os
from pathlib import Path

import pytest

KERNEL = "#pragma kernel Main\nRWStructuredBuffer<float> Out;\n[numthreads(1, 1, 1)] void Main() { Out[0] = VALUE; }\n"
SHADER = "game/Assets/Effects/main.compute"
PACKAGE = '{"name": "com.example.noise"}'
RIGHT, WRONG = "#define VALUE 7\n", "#define VALUE 0\n"


def write(files):
    for name, contents in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(contents)


def value(treadle, start, *options):
    write({SHADER: start + "\n" + KERNEL})
    return float(treadle("run", SHADER, "Out=zeros:1", "-o", "Out", *options).stdout.split()[-1])


@pytest.mark.parametrize(
    ("name", "files"),
    [
        (r'"..\common\VALUE.hlsl"', {"game/Assets/Common/Value.hlsl": RIGHT}),
        ('"/Parts/value.hlsl"', {"game/Assets/Effects/Parts/value.hlsl": RIGHT}),
        ('"value.hlsl"', {"game/Assets/Effects/value.hlsl": RIGHT, "given/value.hlsl": WRONG}),
        ("<value.hlsl>", {"game/Assets/Effects/value.hlsl": WRONG, "given/value.hlsl": RIGHT}),
        ('"outer.hlsl"', {"given/outer.hlsl": '#include "inner.hlsl"', "game/Assets/Effects/inner.hlsl": RIGHT}),
        ('"Assets/Common/value.hlsl"', {"game/Assets/Common/value.hlsl": RIGHT}),
        ('"UnityCG.cginc"', {"given/UnityCG.cginc": RIGHT}),
    ],
)
def test_an_include_is_found(treadle, name, files):
    write(files)
    assert value(treadle, f"#include {name}", "-I", "given") == 7


@pytest.mark.parametrize(
    "files",
    [
        {"game/Packages/com.example.noise/a/v.hlsl": RIGHT},
        {"game/Packages/Noise/package.json": PACKAGE, "game/Packages/Noise/a/v.hlsl": RIGHT},
        {"game/Library/PackageCache/com.example.noise@1.2.0/a/v.hlsl": RIGHT},
        {"game/Packages/manifest.json": '{"dependencies": {"com.example.noise": "file:../../n"}}', "n/a/v.hlsl": RIGHT},
        {"game/package.json": PACKAGE, "game/a/v.hlsl": RIGHT},
    ],
    ids=["by folder", "embedded", "cached", "local", "enclosing"],
)
def test_a_package_is_found(treadle, files):
    write(files)
    assert value(treadle, '#include "Packages/com.example.noise/a/v.hlsl"') == 7


def test_the_newest_cached_version_is_used(treadle):
    cache = "game/Library/PackageCache/com.example.noise"
    write({f"{cache}@a/v.hlsl": WRONG, f"{cache}@b/v.hlsl": RIGHT, f"{cache}@c/v.hlsl": WRONG})
    for old in "ac":
        os.utime(f"{cache}@{old}", (0, 0))
    assert value(treadle, '#include "Packages/com.example.noise/v.hlsl"') == 7


def test_a_missing_package_says_how_to_get_it(treadle):
    write({SHADER: '#include "Packages/com.example.noise/v.hlsl"\n' + KERNEL})
    assert "give the package's folder with -I" in treadle("info", SHADER, code=2).stderr


def test_unity_predefines_one_platform(treadle):
    start = "#if defined(SHADER_API_D3D11)\n#define VALUE SHADER_TARGET\n#else\n#define VALUE 1\n#endif"
    assert value(treadle, start) == 50
    assert value(treadle, start, "-DSHADER_API_METAL") == 1


@pytest.mark.parametrize(
    ("expression", "expected", "tolerance"),
    [
        ("UNITY_PI * UNITY_INV_TWO_PI", 0.5, 1e-6),
        ("GammaToLinearSpaceExact(0.5)", (0.555 / 1.055) ** 2.4, 1e-6),
        ("GammaToLinearSpace(0.5).x", (0.555 / 1.055) ** 2.4, 2e-3),
        ("LinearToGammaSpace((fixed3)0.25).x", 1.055 * 0.25 ** (1 / 2.4) - 0.055, 1e-6),
        ("DecodeFloatRGBA(EncodeFloatRGBA(0.3))", 0.3, 1e-6),
        ("DecodeViewNormalStereo(EncodeDepthNormal(0.5, float3(0.6, 0, 0.8))).x", 0.6, 1e-6),
    ],
)
def test_the_built_in_header_computes(treadle, expression, expected, tolerance):
    found = value(treadle, f'#include "UnityCG.cginc"\n#define VALUE {expression}')
    assert found == pytest.approx(expected, abs=tolerance)


def test_a_lighting_header_gives_the_common_part_and_a_warning(treadle):
    start = (
        '#include "UnityPBSLighting.cginc"\nUNITY_DECLARE_TEX2D_FLOAT(_Depth);\n#define VALUE UNITY_PI / UNITY_HALF_PI'
    )
    assert value(treadle, start) == pytest.approx(2)
    info = treadle.json("info", SHADER)
    assert {"_Depth", "sampler_Depth"} <= {each["name"] for each in info["resources"]}
    assert "CGIncludes" in info["diagnostics"][0]["message"]
