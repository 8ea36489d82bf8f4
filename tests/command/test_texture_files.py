"""DDS, KTX2, OpenEXR, ranges and animations, against Pillow, OpenEXR's own library and the formats' specifications."""

import struct
import zlib
from pathlib import Path

import numpy as np
import OpenEXR
import pytest
from PIL import Image, ImageSequence

RANDOM = np.random.default_rng(7)


@pytest.fixture
def job(treadle):
    def run(resource, steps, declared="Texture2D<float4>", code=0):
        Path("t.hlsl").write_text(f"{declared} T; [numthreads(1, 1, 1)] void K() {{}}")
        Path("job.yaml").write_text(
            f"shader: t.hlsl\nresources: {{T: {resource}}}\nsteps: [{{dispatch: K, groups: 0}}, {steps}]"
        )
        return treadle("run", "job.yaml", code=code).stderr

    return run


def dds(width, height, dxgi, data, levels=1, is_cube=False):
    header = struct.pack(
        "<4s7I44x2I4s20xI16x", b"DDS ", 124, 0x21007, height, width, 0, 0, levels, 32, 4, b"DX10", 4096
    )
    return header + struct.pack("<5I", dxgi, 3, 4 * is_cube, 1, 0) + data


def ktx2(width, height, vulkan, levels, faces=1, scheme=0):
    packed = [zlib.compress(level) if scheme == 3 else level for level in levels]
    if scheme == 2:  # a Zstandard frame of one raw block
        packed = [
            struct.pack("<IBI", 0xFD2FB528, 0xA0, len(x)) + (len(x) * 8 + 1).to_bytes(3, "little") + x for x in levels
        ]
    header = b"\xabKTX 20\xbb\r\n\x1a\n" + struct.pack(
        "<9I32x", vulkan, 1, width, height, 0, 0, faces, len(levels), scheme
    )
    for i, level in enumerate(levels):
        header += struct.pack("<3Q", 80 + 24 * len(levels) + sum(map(len, packed[i + 1 :])), len(packed[i]), len(level))
    return header + b"".join(reversed(packed))


@pytest.mark.parametrize(("dxgi", "slack"), [(71, 1), (74, 1), (77, 1), (80, 1), (83, 1), (98, 0), (95, 1)])
def test_compressed_blocks_are_as_pillow_decodes_them(job, dxgi, slack):
    blocks = RANDOM.integers(0, 256, (64 * 64, 8 if dxgi in (71, 80) else 16), np.uint8)
    if dxgi == 98:  # each mode equally often
        blocks[:, 0] = (blocks[:, 0] | 1) << RANDOM.integers(0, 8, len(blocks), np.uint8)
    Path("t.dds").write_bytes(dds(254, 255, dxgi, blocks.tobytes()))
    job("t.dds", "save: {T: t.npy}")
    got, wanted = np.atleast_3d(np.load("t.npy")), np.atleast_3d(Image.open("t.dds")).astype(int)
    got = np.clip(got.astype(float), 0, 1) * 255 if dxgi == 95 else got
    channels = min(got.shape[2], wanted.shape[2])
    assert np.abs(got[..., :channels] - wanted[..., :channels]).max() <= slack + (dxgi == 95)


@pytest.mark.parametrize(
    ("ends", "wanted"),
    [((70, -70), [70, -70, 50, 30, 10, -10, -30, -50]), ((-128, 23), [-127, 23, -97, -67, -37, -7, -127, 127])],
)
def test_signed_bc4_has_direct3ds_two_palettes(job, ends, wanted):
    indices = sum(i % 8 << 3 * i for i in range(16)).to_bytes(6, "little")
    Path("t.dds").write_bytes(dds(4, 4, 81, struct.pack("2b", *ends) + indices))
    job("t.dds", "save: {T: t.npy}")
    assert np.load("t.npy").ravel().tolist() == wanted * 2


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "L"])
def test_an_old_dds_has_masks(job, mode):
    picture = Image.fromarray(RANDOM.integers(0, 256, (3, 5, 4), np.uint8)).convert(mode)
    picture.save("t.dds")
    job("t.dds", "save: {T: t.npy}")
    assert (np.load("t.npy") == np.asarray(picture.convert("RGBA"))).all()


@pytest.mark.parametrize("scheme", [None, 0, 2, 3])
def test_a_cube_keeps_its_faces_and_its_own_mips(job, scheme):
    levels = [RANDOM.random((6, size, size, 4), np.float32) for size in (4, 2, 1)]
    by_face = b"".join(level[face].tobytes() for face in range(6) for level in levels)
    name = "t.dds" if scheme is None else "t.ktx2"
    by_level = [level.tobytes() for level in levels]
    Path(name).write_bytes(dds(4, 4, 2, by_face, 3, True) if scheme is None else ktx2(4, 4, 109, by_level, 6, scheme))
    job(name, "save: {T@1: 1.npy, T: out.dds}, save: {T: out.ktx2}", "TextureCube<float4>")
    assert (np.load("1.npy") == levels[1]).all()
    assert Path("out.dds").read_bytes()[128:] == dds(4, 4, 2, by_face, 3, True)[128:]
    assert Path("out.ktx2").read_bytes().endswith(b"".join(reversed(by_level)))
    job("out.ktx2", "expect: {T: out.dds, T@1: 1.npy}", "TextureCube<float4>")
    assert "6 slices or faces" in job(name, "save: {T: t.npy}", code=2)


@pytest.mark.parametrize(
    ("dtype", "names", "is_tiled"), [("f4", "RGBA", False), ("f2", "RGB", True), ("f4", "Z", False)]
)
def test_openexr_both_ways(job, dtype, names, is_tiled):
    planes = {name: RANDOM.normal(0, 100, (37, 41)).astype(dtype) for name in names}
    header = {"compression": OpenEXR.PIZ_COMPRESSION, "type": OpenEXR.tiledimage if is_tiled else OpenEXR.scanlineimage}
    OpenEXR.File(header | ({"tiles": OpenEXR.TileDescription()} if is_tiled else {}), dict(planes)).write("t.exr")
    job("t.exr", "save: {T: t.npy}, save: {T: out.exr}, expect: {T: t.exr}")
    got, saved = np.atleast_3d(np.load("t.npy")), OpenEXR.File("out.exr", separate_channels=True).channels()
    for i, plane in enumerate(planes.values()):
        assert got.dtype == dtype and (got[..., i] == plane).all() and (saved["RGBA"[i]].pixels == plane).all()


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (dds(8, 8, 98, bytes(63)), "cut off at byte 211 of 212"),
        (dds(2**31, 8, 98, b""), "2147483648x8"),
        (dds(8, 8, 98, bytes(999), levels=5), "5 mip levels"),
        (dds(8, 8, 130, bytes(999)), "byte 128"),
        (ktx2(8, 8, 0, [b"x"], scheme=1), "Basis"),
        (ktx2(2, 2, 37, [bytes(15)]), "mip level 0"),
        (ktx2(2, 2, 37, [bytes(16)], scheme=3)[:-1] + b"?", "byte 104: mip level 0 is damaged"),
        (b"v/1\x01\x02\0\0\0type\0string\0\x01\0\0\0x\0", "byte 8: the header is damaged"),
    ],
    ids=range(8),
)
def test_a_damaged_file_is_named_with_the_place(job, data, message):
    Path("t.dds").write_bytes(data)
    errors = job("t.dds", "save: {T: t.npy}", code=2)
    assert errors.startswith("t.dds: error:") and message in errors


def test_a_range_becomes_black_to_white(job):
    steps = "save: {T: {file: a.png, range: [-2, 2]}}, {save: {T: b.png}, range: auto}"
    assert job("{size: [4, 1], data: [-4, -1, 1, 6]}", steps, "Texture2D<float>") == ""
    assert np.asarray(Image.open("a.png")).tolist() == [[0, 64, 191, 255]]
    assert np.asarray(Image.open("b.png")).tolist() == [[0, 77, 128, 255]]
    assert "two different numbers" in job("zeros:1x1", "save: {T: {file: a.png, range: [1, 1]}}", code=2)


@pytest.mark.parametrize(("name", "slack"), [("a.apng", 1), ("a.gif", 52)])
def test_a_loop_saves_one_animation(job, name, slack):
    colours = RANDOM.random((5, 7, 3), np.float32)
    np.save("t.npy", colours)
    job("t.npy", f"{{for: {{top: [1, 2, 4]}}, steps: [save: {{T: {{file: {name}, range: [0, $top], fps: 10}}}}]}}")
    frames = [(np.asarray(f.convert("RGB")), f.info["duration"]) for f in ImageSequence.Iterator(Image.open(name))]
    for (frame, duration), top in zip(frames, [1, 2, 4], strict=True):
        assert np.abs(frame - colours / top * 255).max() <= slack and duration == 100
