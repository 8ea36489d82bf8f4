"""SPIR-V files that are unusual or bad. What good ones compute is in jobs/spirv."""

import re
import struct
import subprocess
from pathlib import Path

import pytest

JOBS = Path(__file__).parent.parent / "jobs/spirv"
HEADER_BYTES = 20


def assemble(source):
    command = ["spirv-as", "--target-env", "vulkan1.1", "-o", "-", "-"]
    return subprocess.run(command, input=source.encode(), capture_output=True, check=True).stdout


def changed(old, new):
    source = (JOBS / "stripped.spvasm").read_text()
    assert old in source
    return assemble(source.replace(old, new))


@pytest.mark.parametrize("source", sorted(JOBS.glob("*.spvasm")), ids=lambda path: path.stem)
def test_the_binaries_match_their_sources(source):
    assert assemble(source.read_text())[HEADER_BYTES:] == source.with_suffix(".spv").read_bytes()[HEADER_BYTES:]


def test_the_other_byte_order_is_read(treadle):
    data = (JOBS / "append.spv").read_bytes()
    Path("big.spv").write_bytes(b"".join(struct.pack(">I", word) for (word,) in struct.iter_unpack("<I", data)))
    kernels = treadle.json("info", "big.spv")["kernels"]
    assert [(kernel["name"], kernel["resources"]) for kernel in kernels] == [
        ("Turn", ["Params", "Found"]),
        ("Fetch", ["Raw", "Found"]),
    ]


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: b"", "lacks the magic number"),
        (lambda: (JOBS / "append.spvasm").read_bytes(), "spirv-as makes it from assembly text"),
        (lambda: (JOBS / "append.spv").read_bytes()[:-1], "not whole words"),
        (lambda: (JOBS / "append.spv").read_bytes()[:24], "it ends inside an instruction"),
        (lambda: changed("OpIMul %int", "OpFMul %int"), "not valid SPIR-V"),
        (lambda: changed("OpSpecConstant %uint 2", "OpSpecConstant %uint 0"), "0 x 1 x 1|product of zero"),
        (lambda: changed("ShiftLeftLogical %scale %one", "ShiftLeftLogical %scale %sign"), "an earlier constant"),
        (lambda: changed("OpTypeRuntimeArray %int", "OpTypeArray %int %main"), "not valid SPIR-V"),
    ],
)
def test_a_bad_module_is_refused(treadle, make, cause):
    Path("bad.spv").write_bytes(make())
    message = treadle("info", "bad.spv", code=2).stderr
    assert message.startswith("bad.spv: error:")
    assert re.search(cause, message)


def test_a_define_must_suit_its_specialisation_constant(treadle):
    assert "32-bit signed integer" in treadle("info", JOBS / "stripped.spv", "-DSCALE=1.5", code=2).stderr
    assert "did you mean 'SCALE'?" in treadle("info", JOBS / "stripped.spv", "-DSCAEL=1").stderr


def test_an_array_of_resources_is_split_though_debug_information_has_names(treadle):
    source = """
        OpCapability Shader
        OpExtension "SPV_KHR_non_semantic_info"
        %debug = OpExtInstImport "NonSemantic.Shader.DebugInfo.100"
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main"
        OpExecutionMode %main LocalSize 1 1 1
        OpName %pair "Pair"
        OpName %nothing "nothing"
        OpDecorate %pair DescriptorSet 0
        OpDecorate %pair Binding 0
        OpDecorate %block Block
        OpMemberDecorate %block 0 Offset 0
        %void = OpTypeVoid
        %kernel = OpTypeFunction %void
        %uint = OpTypeInt 32 0
        %two = OpConstant %uint 2
        %block = OpTypeStruct %uint
        %blocks = OpTypeArray %block %two
        %to_blocks = OpTypePointer StorageBuffer %blocks
        %pair = OpVariable %to_blocks StorageBuffer
        %nothing = OpExtInst %void %debug DebugInfoNone
        %main = OpFunction %void None %kernel
        %start = OpLabel
        OpReturn
        OpFunctionEnd"""
    Path("named.spv").write_bytes(assemble(source))
    assert [each["name"] for each in treadle.json("info", "named.spv")["resources"]] == ["Pair[0]", "Pair[1]"]


def test_a_pointer_is_no_number(treadle):
    Path("cast.spv").write_bytes(changed("%offset = OpLoad", "%offset = OpBitcast"))
    assert "pointer" in treadle("run", "cast.spv", "--groups", 1, "set2_binding5=zeros:2", code=2).stderr.lower()
