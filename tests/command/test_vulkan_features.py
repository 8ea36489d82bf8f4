"""What Vulkan's compute shaders have beyond plain GLSL, against NumPy and models of the specification."""

import functools
import operator
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

TYPES = "GL_EXT_shader_explicit_arithmetic_types"
SUBGROUPS = [
    f"GL_KHR_shader_subgroup_{name}" for name in ("arithmetic", "clustered", "shuffle", "rotate", "quad", "vote")
]


def write_shader(extensions, body):
    lines = ["#version 460", *(f"#extension {name} : require" for name in extensions), body]
    Path("test.comp").write_text("\n".join(lines))


def run(treadle, extensions, body, dtype, count, *options, given=None, groups=1, command="run"):
    """The shader reads the words `given` and fills `found`."""
    name = f"{dtype}_t"
    buffers = (
        "layout(binding = 0) readonly buffer Given { uint given[]; };\n"
        f"layout(binding = 1) buffer Found {{ {name} found[]; }};\n"
    )
    write_shader([TYPES, *extensions], f"{buffers}#define id gl_GlobalInvocationID.x\n{body}")
    Path("given.bin").write_bytes(bytes(4) if given is None else given.tobytes())
    arguments = [command, "test.comp", "--groups", str(groups), "Given=given.bin", f"Found=zeros:{count}", *options]
    done = subprocess.run([treadle.path, *arguments, "-o", "Found=found.bin"], capture_output=True, text=True)
    if "extension not supported" in done.stderr:
        pytest.skip("this build's glslang is too old")
    assert (done.returncode, re.findall(r"\[[a-z-]+\]$", done.stderr, re.M)) == (0, []), done.stderr
    return np.fromfile("found.bin", dtype)


both_ways = pytest.mark.parametrize("command", ["run", "check"])


@pytest.mark.parametrize(("size", "command"), [(4, "run"), (8, "check"), (32, "run"), (64, "run")])
def test_subgroups_combine_every_width_among_the_active_lanes(treadle, size, command):
    threads = 70
    words = np.random.default_rng(size).integers(0, 2**32, threads, np.uint32)
    x = [int(word) for word in words]
    long = [value * 0x100000001 % 2**64 for value in x]
    byte = [value % 256 - 256 * (value % 256 > 127) for value in x]

    def among(i, span=size, end=threads, same=lambda i, k: True):
        return [k for k in range(i - i % span, min(i - i % span + span, end, threads)) if k % 5 != 3 and same(i, k)]

    def alike(i, k):
        return x[i] % 3 == x[k] % 3

    def product(values):
        return functools.reduce(operator.mul, values, 1)

    cases = {
        "subgroupAdd(long_x)": lambda i: sum(long[k] for k in among(i)),
        "subgroupExclusiveAdd(long_x)": lambda i: sum(long[k] for k in among(i, end=i)),
        "subgroupMax(long_x)": lambda i: max(long[k] for k in among(i)),
        "subgroupMin(int8_t(x))": lambda i: min(byte[k] for k in among(i)),
        "subgroupInclusiveMul(uint16_t(x | 1))": lambda i: product(x[k] | 1 for k in among(i, end=i + 1)) % 2**16,
        "subgroupAdd(float16_t(x % 16))": lambda i: sum(x[k] % 16 for k in among(i)),
        "subgroupClusteredAdd(x, 4)": lambda i: sum(x[k] for k in among(i, 4)) % 2**32,
        "subgroupClusteredMin(int8_t(x), 2)": lambda i: min(byte[k] for k in among(i, 2)),
        "subgroupClusteredAnd(x % 4 != 0, 4)": lambda i: all(x[k] % 4 for k in among(i, 4)),
        "subgroupPartitionedAddNV(x, alike)": lambda i: sum(x[k] for k in among(i, same=alike)) % 2**32,
        "subgroupPartitionedExclusiveAddNV(1, alike)": lambda i: len(among(i, end=i, same=alike)),
        "alike.x": lambda i: sum(1 << k % size for k in among(i, same=alike)) % 2**32,
    }
    stores = "".join(f"found[{len(cases)} * id + {n}] = uint64_t({code});\n" for n, code in enumerate(cases))
    body = f"""layout(local_size_x = {threads}) in;
    void main() {{ uint x = given[id]; uint64_t long_x = x * 0x100000001ul; if (id % 5 == 3) return;
        uvec4 alike = subgroupPartitionNV(x % 3); {stores} }}"""
    extensions = [*SUBGROUPS[:2], "GL_NV_shader_subgroup_partitioned"]
    extensions += [f"GL_EXT_shader_subgroup_extended_types_{name}" for name in ("int8", "int16", "int64", "float16")]
    options = ("--wave-size", str(size))
    found = run(treadle, extensions, body, "uint64", threads * len(cases), *options, given=words, command=command)
    for column, (code, model) in zip(found.reshape(threads, -1).T, cases.items(), strict=True):
        assert list(column) == [0 if i % 5 == 3 else model(i) % 2**64 for i in range(threads)], code


@pytest.mark.parametrize("size", [4, 16, 128])
def test_lanes_rotate_and_quads_vote(treadle, size):
    body = """layout(local_size_x = 128) in;
    void main() {
        found[5 * id] = subgroupRotate(id, 3);
        found[5 * id + 1] = subgroupClusteredRotate(id, 1, 4);
        found[5 * id + 2] = uint(subgroupQuadAny(id % 7 == 0)) + 2 * uint(subgroupQuadAll(id % 7 != 0));
        found[5 * id + 3] = subgroupShuffleXor(uint64_t(id) << 30, 1) >> 30;
        found[5 * id + 4] = subgroupQuadSwapDiagonal(id);
    }"""
    extensions = [*SUBGROUPS, "GL_EXT_shader_quad_control", "GL_EXT_shader_subgroup_extended_types_int64"]
    found = run(treadle, extensions, body, "uint64", 5 * 128, "--wave-size", str(size)).reshape(128, 5)
    i = np.arange(128)
    has_seventh = (i % 7 == 0).reshape(-1, 4).any(axis=1).repeat(4)
    wanted = [i - i % size + (i + 3) % size, i - i % 4 + (i + 1) % 4, 2 - has_seventh, i ^ 1, i ^ 3]
    np.testing.assert_array_equal(found.T, wanted)


@both_ways
def test_floats_have_atomics(treadle, command):
    body = """layout(local_size_x = 64) in;
    shared float own;
    void main() {
        if (gl_LocalInvocationIndex == 0) own = 0;
        barrier();
        atomicAdd(own, 0.5);
        barrier();
        atomicAdd(found[0], double(id) + 1.0lf / 1048576);
        atomicMax(found[1], double(own + id));
        atomicMin(found[2], -double(id));
    }"""
    extensions = ["GL_EXT_shader_atomic_float", "GL_EXT_shader_atomic_float2"]
    groups = 200 if command == "run" else 2
    found, count = run(treadle, extensions, body, "float64", 3, groups=groups, command=command), 64 * groups
    assert list(found) == [count * (count - 1) / 2 + count / 2**20, 31 + count, 1 - count]


@both_ways
def test_halves_have_atomics(treadle, command):
    body = """layout(local_size_x = 64) in;
    shared f16vec2 own;
    void main() {
        if (gl_LocalInvocationIndex == 0) own = f16vec2(0);
        barrier();
        atomicAdd(own, f16vec2(0.5, -2));
        barrier();
        atomicAdd(found[id % 3], 0.25hf);
        atomicMin(found[3], own.y);
        atomicMax(found[4], own.x + float16_t(id));
    }"""
    extensions = ["GL_EXT_shader_atomic_float2", "GL_NV_shader_atomic_fp16_vector"]
    found = run(treadle, extensions, body, "float16", 5, groups=6, command=command)
    assert list(found) == [32, 32, 32, -128, 32 + 383]


MODE = 'spirv_execution_mode(extensions = ["SPV_KHR_float_controls"], capabilities = [{}], {}, {});\n'


def test_denormals_are_kept_on_request(treadle):
    x = np.float32([2**-149, -(2**-130), 3 * 2**-140, 2**-126, 0.75, 2**-20, -0.0, 3e38])
    body = """layout(local_size_x = 8, local_size_y = 8) in;
    void main() {
        float a = uintBitsToFloat(given[id]), b = uintBitsToFloat(given[gl_LocalInvocationID.y]);
        uint at = 4 * gl_LocalInvocationIndex;
        found[at] = a + b, found[at + 1] = a * b, found[at + 2] = float(a < b), found[at + 3] = float(double(a) / 2);
    }"""
    found = run(treadle, ["GL_EXT_spirv_intrinsics"], MODE.format(4464, 4459, 32) + body, "float32", 256, given=x)
    a, b = np.meshgrid(x, x)
    with np.errstate(over="ignore"):
        wanted = np.stack([a + b, a * b, a < b, a / 2], axis=-1)
    np.testing.assert_array_equal(found.view(np.uint32), wanted.view(np.uint32).ravel())


def test_a_mode_that_the_device_lacks_is_refused_by_name(treadle):
    body = "layout(local_size_x = 1) in; buffer Values { float x; }; void main() { x *= x; }"
    write_shader(["GL_EXT_spirv_intrinsics"], MODE.format(4468, 4463, 32) + body)
    assert "RoundingModeRTZ for 32-bit floats" in treadle("info", "test.comp", "--device", "cpu", code=2).stderr


def test_every_texel_is_resident(treadle):
    body = """layout(local_size_x = 1) in;
    layout(binding = 2) uniform sampler2D map;
    void main() {
        vec4 texel;
        found[0] = float(sparseTexelsResidentARB(sparseTexelFetchARB(map, ivec2(1, 0), 0, texel)));
        found[1] = texel.y;
    }"""
    assert list(run(treadle, ["GL_ARB_sparse_texture2"], body, "float32", 2, "map=iota:2x1")) == [1, 5]


@both_ways
def test_packed_bytes_have_dot_products(treadle, command):
    words = np.random.default_rng(1).integers(0, 2**32, (64, 2), np.uint32)
    words[:2] = [[0x80808080, 0x80808080], [0xFFFFFFFF, 0xFFFFFFFF]]
    body = """layout(local_size_x = 64) in;
    void main() {
        uint a = given[2 * id], b = given[2 * id + 1];
        found[5 * id] = dotPacked4x8EXT(int(a), int(b));
        found[5 * id + 1] = dotPacked4x8EXT(a, b);
        found[5 * id + 2] = dotPacked4x8EXT(int(a), b);
        found[5 * id + 3] = dotPacked4x8AccSatEXT(int(a), int(b), 0x7ffff000);
        found[5 * id + 4] = dotEXT(unpack8(int(a)), unpack8(int(b)));
    }"""
    found = run(treadle, ["GL_EXT_integer_dot_product"], body, "int64", 5 * 64, given=words, command=command)
    signed, unsigned = (words.view(kind).astype(int).reshape(64, 2, 4) for kind in (np.int8, np.uint8))
    plain, mixed = signed.prod(axis=1).sum(axis=1), (signed[:, 0] * unsigned[:, 1]).sum(axis=1)
    wanted = [plain, unsigned.prod(axis=1).sum(axis=1), mixed, np.minimum(plain + 0x7FFFF000, 2**31 - 1), plain]
    np.testing.assert_array_equal(found.reshape(64, 5).T, wanted)


def test_hlsl_has_them_too(treadle):
    Path("dots.hlsl").write_text(
        "int Signed(uint a, uint b) { return dot4add_i8packed(a, b, 5); }\n"
        "uint Unsigned(uint a, uint b) { return dot4add_u8packed(a, b, 5); }\n"
    )
    for name, top in [("Signed", -128 * -1), ("Unsigned", 128 * 255)]:
        found = treadle("call", "dots.hlsl", name, 0x80010203, 0xFF040506).stdout
        assert int(found.split()[-1]) == top + 1 * 4 + 2 * 5 + 3 * 6 + 5


@both_ways
def test_groupshared_blocks_lie_over_one_another(treadle, command):
    body = """layout(local_size_x = 32) in;
    shared Bytes { uint8_t bytes[32]; };
    shared Words { layout(offset = 8) uint words[6]; };
    void main() { bytes[id] = uint8_t(3 * id); barrier(); if (id < 6) found[id] = words[id]; }"""
    found = run(treadle, ["GL_EXT_shared_memory_block"], body, "uint32", 6, command=command)
    assert list(found.view(np.uint8)) == list(range(24, 96, 3))


@both_ways
def test_groupshared_memory_can_start_as_zeros(treadle, command):
    body = """layout(local_size_x = 8) in;
    shared uvec2 sums[20] = {};
    void main() { atomicAdd(sums[19].y, id); barrier(); found[id] = sums[19].y + sums[id].x; }"""
    found = run(treadle, ["GL_EXT_null_initializer"], body, "uint32", 16, groups=2, command=command)
    assert list(found) == [28] * 8 + [92] * 8


@both_ways
def test_the_memory_model_hands_data_to_the_next_group(treadle, command):
    body = """#pragma use_vulkan_memory_model
    layout(local_size_x = 1) in;
    layout(binding = 2) buffer Chain { uint tickets, turn; devicecoherent uint sum; };
    #define ORDER(how) gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_Semantics##how
    void main() {
        uint ticket = atomicAdd(tickets, 1);
        while (atomicLoad(turn, ORDER(Acquire)) != ticket) {}
        found[ticket] = sum += ticket;
        atomicStore(turn, ticket + 1, ORDER(Release));
    }"""
    found = run(
        treadle, ["GL_KHR_memory_scope_semantics"], body, "uint32", 50, "Chain=0,0,0", groups=50, command=command
    )
    np.testing.assert_array_equal(found, np.arange(50).cumsum())


@both_ways
@pytest.mark.parametrize("quads", ["quads", "linear"])
def test_derivatives_are_differences_across_a_quad(treadle, command, quads):
    body = f"""layout(local_size_x = 8, local_size_y = 2, derivative_group_{quads}NV) in;
    void main() {{
        uint i = gl_LocalInvocationIndex;
        float x = float(given[8 * gl_GlobalInvocationID.y + id]);
        found[3 * i] = dFdxFine(x), found[3 * i + 1] = dFdyFine(x), found[3 * i + 2] = fwidthFine(x);
    }}"""
    words = np.random.default_rng(2).integers(0, 1000, 16, np.uint32)
    found = run(treadle, ["GL_NV_compute_shader_derivatives"], body, "float32", 48, given=words, command=command)
    x, i, down = words.astype(int), np.arange(16), 8 if quads == "quads" else 2
    across, below = x[i | 1] - x[i & ~1], x[i | down] - x[i & ~down]
    np.testing.assert_array_equal(found.reshape(16, 3).T, [across, below, abs(across) + abs(below)])


def test_a_corner_of_a_cube_is_the_mean_of_three_faces(treadle):
    body = """layout(local_size_x = 8) in;
    layout(binding = 0) buffer Found { float found[]; };
    layout(binding = 1) uniform samplerCube sky;
    void main() {
        uint i = gl_LocalInvocationIndex;
        found[i] = textureLod(sky, 1 - 2 * vec3(uvec3(i, i >> 1, i >> 2) & 1), 0).x;
    }"""
    write_shader([], body)
    faces = [3, 6, 30, 60, 300, 600]
    wanted = [(faces[i & 1] + faces[2 + (i >> 1 & 1)] + faces[4 + (i >> 2)]) / 3 for i in range(8)]
    Path("cube.yaml").write_text(f"""
shader: test.comp
resources: {{Found: {{count: 8}}, sky: {{size: [2, 2, 6], format: r32f, data: {np.repeat(faces, 4).tolist()}}}}}
steps: [{{dispatch: main, groups: [1]}}, {{expect: {{Found: {wanted}}}}}]
""")
    treadle("run", "cube.yaml")


@pytest.mark.parametrize(
    ("extensions", "declaration", "use", "name"),
    [
        (
            ["GL_EXT_ray_query"],
            "layout(binding = 5) uniform accelerationStructureEXT scene;",
            "rayQueryEXT ray; rayQueryInitializeEXT(ray, scene, 0, 1, vec3(0), 0, vec3(1), 1);",
            "ray tracing",
        ),
        (
            ["GL_KHR_cooperative_matrix", "GL_KHR_memory_scope_semantics"],
            "#define TILE coopmat<float, gl_ScopeSubgroup, 8, 8, gl_MatrixUseAccumulator>",
            "TILE tile = TILE(1); coopMatStore(tile, found, 0, 8, gl_CooperativeMatrixLayoutRowMajor);",
            "cooperative matrices",
        ),
    ],
)
def test_what_is_left_out_is_refused_only_where_it_is_used(treadle, extensions, declaration, use, name):
    body = f"layout(local_size_x = 32) in;\n{declaration}\nvoid helper() {{ {use} }}\n"
    assert list(run(treadle, extensions, body + "void main() { found[0] = 2; }", "float32", 1)) == [2]
    Path("test.comp").write_text(Path("test.comp").read_text().replace("found[0] = 2", "helper()"))
    assert f"does not support {name}" in treadle("info", "test.comp", "--device", "cpu", code=2).stderr
