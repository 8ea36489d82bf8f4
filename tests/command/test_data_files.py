"""Data files as people save them. NumPy and zlib make the inputs and read the outputs."""

import io
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest

AGENTS = "pos.x,pos.y,team,age\n1.5,-2,-3,4\n0.25,1000,7,8\n"
AGENT = np.dtype([("pos", "<f4", (2,)), ("team", "<i4"), ("age", "<u4")])
AGENT_ROWS = [((1.5, -2), -3, 4), ((0.25, 1000), 7, 8)]


@pytest.fixture
def convert(treadle):
    def run(name, source, target=None, *more, code=0):
        output = f"{name}={target}" if target else name
        return treadle("run", "holders.hlsl", "--groups", 1, f"{name}={source}", "-o", output, *more, code=code)

    return run


def npy(array):
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


def png(width, bits, colour_type, rows, palette=b""):
    def chunk(kind, body):
        return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, len(rows), bits, colour_type, 0, 0, 0))
    pixels = chunk(b"IDAT", zlib.compress(b"".join(b"\0" + bytes(row) for row in rows)))
    return b"\x89PNG\r\n\x1a\n" + header + (chunk(b"PLTE", palette) if palette else b"") + pixels + chunk(b"IEND", b"")


CLEAN_CSV = {
    "no header": "1.5,-2,-3,4\n0.25,1000,7,8",
    "columns in another order": "age,pos.y,team,pos.x\n4,-2,-3,1.5\n8,1e3,7,.25\n",
    "other spellings of the names": "AGE,Pos X,pos_y,Team\n4,1.5,-2,-3\n8,0.25,1000,7\n",
    "a column to spare": "name,pos.x,pos.y,team,age\nAda,1.5,-2,-3,4\nBo,0.25,1000,7,8\n",
    "BOM and CRLF": "\ufeff" + AGENTS.replace("\n", "\r\n"),
    "CR": AGENTS.replace("\n", "\r"),
    "tabs": AGENTS.replace(",", "\t"),
    "decimal commas": "pos.x;pos.y;team;age\n1,5;-2;-3;4\n0,25;1000;7;8\n",
    "quoted decimal commas": 'pos.x,pos.y,team,age\n"1,5",-2,-3,4\n"0,25",1000,7,8\n',
    "a declared separator": "sep=;\n" + AGENTS.replace(",", ";"),
    "a title": "Agents, as of day 3\n\n" + AGENTS,
    "empty rows": AGENTS.replace("\n", "\n\n,,,\n"),
    "padding and a comma at the end": AGENTS.replace(",", " , ").replace("\n", ",\n"),
    "numpy.savetxt": "# pos.x pos.y team age\n1.5e+00 -2e+00 -3.0e+00 4.0e+00\n2.5e-01 1.0e+03 7.0e+00 8.0e+00\n",
    "pandas' index": ",pos.x,pos.y,team,age\n0,1.5,-2.0,-3,4\n1,0.25,1000.0,7,8\n",
    "one column": "1.5\n-2\n-3\n4\n0.25\n1000\n7\n8\n",
}


@pytest.mark.parametrize("form", CLEAN_CSV)
def test_csv_as_people_save_it(convert, form):
    Path("données 数据.CSV").write_bytes(CLEAN_CSV[form].encode())
    done = convert("Agents", "données 数据.CSV")
    assert (done.stdout, done.stderr) == (AGENTS, "")


@pytest.mark.parametrize(("above", "word"), [("height", "unknown"), ("", "about 2")])
def test_a_word_that_may_be_a_value_is_not_lost_in_silence(convert, above, word):
    Path("a.csv").write_text(f"{above}\n{word}\n1.5\n")
    done = convert("Floats", "a.csv")
    assert done.stdout.split()[1:] == ["1.5"]
    assert done.stderr.startswith(f"a.csv:2: warning: '{word}' is not a number")


BAD_FILES = [
    ("Agents", "a.csv", b"1,2,3,4\n1,2,3\n", "a.csv:2", "has 3 values"),
    ("Agents", "a.csv", AGENTS.encode() + b"1,2,3,4,5\n", "a.csv:4", "has 5 values"),
    ("Agents", "a.csv", b"1,2,3,4\n1,two,3,4\n", "a.csv:2", "column 2: 'two' is not a number"),
    ("Agents", "a.csv", b"1,two,3,4\n1,2,3,4\n", "a.csv:1", "column 2: 'two' is not a number"),
    ("Agents", "a.csv", b"1,2,3.5,4\n", "a.csv:1", "column 3: 3.5 does not fit 'team'"),
    ("Agents", "a.csv", b"1,2,3,-4\n", "a.csv:1", "-4 does not fit 'age'"),
    ("Agents", "a.csv", b"1,,3,4\n", "a.csv:1", "column 2 is empty"),
    ("Agents", "a.csv", b"1,2,3\n4,5,6\n7,8,9\n1,2,3\n", "a.csv:1", "the rows have 3 values"),
    ("Agents", "a.csv", b"1\n2\n3\n", "a.csv", "no whole number of elements"),
    ("Agents", "a.csv", b"age,pos.x,pos.y,tema\n1,2,3,4\n", "a.csv:1", "no column is named 'team'"),
    ("Agents", "a.csv", b'1,2,3,4\n1,2,3,"4', "a.csv:2", "cut off"),
    ("Agents", "a.csv", b"", "a.csv", "empty"),
    ("Agents", "a.csv", b"pos.x,pos.y,team,age\n", "a.csv", "no rows"),
    ("Agents", "a.csv", AGENTS.encode("utf-16"), "a.csv", "UTF-16"),
    ("Floats", "a.csv", b'"1,234"\n"2,500"\n', "a.csv:1", "thousands separator"),
    ("Floats", "a.csv", b"1,5\n2,25\n", "a.csv:1", "one column with decimal commas"),
    ("Floats", "a.csv", "\uff11\uff12\n3\n".encode(), "a.csv:1", "' is not a number"),
    ("Floats", "a.csv", b"Floats\nunknown\n2\n", "a.csv:2", "'unknown' is not a number"),
    ("Floats", "a.csv", b"height\nabout 1.5\n2\n", "a.csv:2", "'about 1.5' is not a number"),
    ("Floats", "a.csv", b'1\n""\n2\n', "a.csv:2", "column 1 is empty"),
    ("Floats", "a.csv", b"1\n1e39\n", "a.csv:2", "does not fit"),
    ("Heights", "a.csv", b"1\n2\n3\n4\n", "a.csv", "how wide"),
    ("Agents", "a.bin", bytes(20), "a.bin", "20 bytes are no whole number"),
    ("Floats", "a.npy", npy(np.zeros(8, "f4"))[:-3], "a.npy", "cut off"),
    ("Floats", "a.npy", npy(np.zeros(8, "f4"))[:30], "a.npy", "cut off"),
    ("Floats", "a.npy", npy(np.array(["x"])), "a.npy", "not a number"),
    ("Floats", "a.npy", b"1,2,3,4,5,6,7,8\n", "a.npy", "not a"),
    ("Points", "a.npy", npy(np.zeros((3, 4))), "a.npy", "shape (3, 4)"),
    ("Agents", "a.npy", npy(np.array([[1, 2, 3, 4], [1, 2, 0.5, 4]])), "a.npy", "item [1, 2]: 0.5 does not fit"),
    ("Agents", "a.npy", npy(np.zeros(2, [("pos", "f4", 2), ("age", "u4")])), "a.npy", "no field for 'team'"),
    ("Picture", "a.png", png(2, 8, 0, [[1, 2]])[:-20], "a.png", "cut off"),
    ("Picture", "a.png", b"<html>", "a.png", "not a PNG"),
]


@pytest.mark.parametrize(("name", "path", "content", "place", "cause"), BAD_FILES, ids=[row[4] for row in BAD_FILES])
def test_a_bad_file_is_named_and_loses_nothing(convert, name, path, content, place, cause):
    Path(path).write_bytes(content)
    Path("out.csv").write_text("kept")
    before = set(Path().iterdir())
    message = convert(name, path, "out.csv", code=2).stderr
    assert message.startswith(place + ":") and cause in message
    assert Path("out.csv").read_text() == "kept" and set(Path().iterdir()) == before


@pytest.mark.parametrize("dtype", ["?", "i1", "u1", ">i2", "<u2", ">u4", "<i8", ">u8", ">f2", ">f4", "<f8", "g"])
def test_npy_of_any_type_and_axis_order(convert, dtype):
    array = np.asfortranarray(np.arange(24).reshape(2, 4, 3).astype(dtype))
    np.save("in.npy", array)
    convert("Points", "in.npy", "out.npy")
    assert np.array_equal(np.load("out.npy"), array.reshape(8, 3))


def test_structured_npy_goes_by_name(convert):
    shuffled = np.dtype([("Age", ">i8"), ("spare", "u1"), ("pos", "<f8", (2,)), ("team", "i1")], align=True)
    np.save("in.npy", np.array([(age, 0, pos, team) for pos, team, age in AGENT_ROWS], shuffled))
    assert convert("Agents", "in.npy").stdout == AGENTS
    convert("Agents", "in.npy", "out.npy")
    assert np.load("out.npy").dtype == AGENT
    assert np.load("out.npy").tobytes() == np.array(AGENT_ROWS, AGENT).tobytes()


@pytest.mark.parametrize("extension", ["csv", "tsv", "npy", "bin"])
def test_floats_survive(convert, extension):
    values = np.random.default_rng(1).integers(0, 2**32, 5000, np.uint32).view(np.float32)
    values[np.isnan(values)] = np.nan
    values[:6] = [np.nan, np.inf, -np.inf, -0.0, 1e-45, np.finfo("f4").max]
    values.tofile("in.bin")
    convert("Floats", "in.bin", f"middle.{extension}")
    convert("Floats", f"middle.{extension}", "out.bin")
    assert Path("out.bin").read_bytes() == values.tobytes()
    if extension == "csv":
        assert np.array_equal(np.loadtxt("middle.csv", np.float32, skiprows=1), values, equal_nan=True)


def test_a_matrix_is_rows_in_text_and_columns_in_bytes(convert):
    convert("Matrices", "1,2,3,4,5,6", "out.bin", "-o", "Matrices=out.npy")
    assert np.fromfile("out.bin", "f4").tolist() == [1, 4, 2, 5, 3, 6]
    assert np.load("out.npy").tolist() == [[[1, 2, 3], [4, 5, 6]]]


def test_a_raw_buffer_read_as_a_struct(convert):
    np.array(AGENT_ROWS, AGENT).tofile("in.bin")
    assert convert("Words", "in.bin", None, "--as", "Words=Agent").stdout == AGENTS
    assert convert("Words", "in.bin").stdout.split()[1] == str(0x3FC00000)


def test_one_field_is_saved_alone(treadle):
    Path("in.csv").write_text(AGENTS)
    outputs = ["-o", "Agents.age=age.bin", "-o", "Agents.pos=pos.npy", "-o", "Agents[1].team"]
    assert treadle("run", "holders.hlsl", "--groups", 1, "Agents=in.csv", *outputs).stdout == "team\n7\n"
    assert np.fromfile("age.bin", "u4").tolist() == [4, 8]
    assert np.load("pos.npy").tolist() == [[1.5, -2], [0.25, 1000]]


def test_a_texture_takes_its_shape_from_the_file(convert):
    volume = np.arange(24, dtype="f4").reshape(2, 3, 4)
    np.save("in.npy", volume)
    assert convert("Volume", "in.npy").stdout.split()[1:] == [str(i) for i in range(24)]
    np.savetxt("grid.csv", volume[0], delimiter=",")
    convert("Heights", "grid.csv", "out.npy")
    assert np.array_equal(np.load("out.npy"), volume[0])


def test_integers_as_wide_as_a_channel_are_its_codes(convert):
    np.save("codes.npy", np.array([[[0, 51, 102, 255]]], "u1"))
    np.save("seen.npy", np.array([[[0, 0.2, 0.4, 1]]]))
    assert convert("Picture", "codes.npy").stdout == convert("Picture", "seen.npy:rgba8").stdout
    assert convert("Picture", "codes.npy").stdout == "r,g,b,a\n0,0.2,0.4,1\n"


PICTURES = {
    "grey": (png(1, 8, 0, [[51], [102]]), [[[51, 51, 51, 255]], [[102, 102, 102, 255]]]),
    "one bit": (png(2, 1, 0, [[0b01000000]]), [[[0, 0, 0, 255], [255, 255, 255, 255]]]),
    "grey and alpha": (png(1, 8, 4, [[9, 7]]), [[[9, 9, 9, 7]]]),
    "palette": (png(2, 8, 3, [[1, 0]], bytes([1, 2, 3, 4, 5, 6])), [[[4, 5, 6, 255], [1, 2, 3, 255]]]),
    "16 bits": (png(1, 16, 2, [[1, 2, 3, 4, 5, 6]]), [[[0x102, 0x304, 0x506, 0xFFFF]]]),
}


@pytest.mark.parametrize("kind", PICTURES)
def test_png(convert, kind):
    content, codes = PICTURES[kind]
    Path("in.png").write_bytes(content)
    convert("Picture", "in.png", "again.png")
    convert("Picture", "again.png", "out.npy")
    assert np.load("out.npy").tolist() == codes


def test_the_first_row_is_the_bottom_one_for_unity(treadle):
    Path("in.png").write_bytes(PICTURES["grey"][0])
    Path("holders.compute").write_text("#pragma kernel Nothing\n" + Path("holders.hlsl").read_text())
    for shader, first in [("holders.hlsl", "0.2"), ("holders.compute", "0.4")]:
        assert treadle("run", shader, "--groups", 1, "Picture=in.png", "-o", "Picture.r").stdout.split()[1] == first


def test_radiance_and_jpeg(convert):
    Path("in.hdr").write_bytes(b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X 1\n" + bytes([128, 64, 32, 132]))
    convert("Picture", "in.hdr", "again.hdr")
    assert convert("Picture", "again.hdr").stdout == "r,g,b,a\n8,4,2,1\n"
    ramp = np.linspace(0, 1, 32 * 16).reshape(16, 32)
    np.save("ramp.npy", ramp)
    convert("Heights", "ramp.npy", "ramp.jpg")
    convert("Picture", "ramp.jpg", "out.npy")
    assert np.abs(np.load("out.npy")[..., 1] / 255 - ramp).max() < 0.02


def test_clipping_is_warned_of_with_the_real_range(convert):
    assert "from -0.5 to 3" in convert("Heights", "-0.5,3:2x1", "out.png").stderr
    assert convert("Picture", "out.png").stdout == "r,g,b,a\n0,0,0,1\n1,1,1,1\n"
    assert convert("Heights", "0,1:2x1", "out.png").stderr == ""
    assert "look blank" in convert("Picture", "zeros:2x2", "out.png").stderr


@pytest.mark.parametrize(("kind", "word_count", "code"), [("", 7, 0), ("", 8, 0), ("", 9, 2), ("d", 16, 0)])
def test_a_block_may_be_padded_at_its_end(treadle, kind, word_count, code):
    Path("block.comp").write_text(
        f"#version 430\nlayout(local_size_x = 1) in;\nbuffer Block {{ uint tag; {kind}vec3 last; }};\n"
        "void main() { tag = 99u; }\n"
    )
    np.arange(word_count, dtype="u4").tofile("in.bin")
    treadle("run", "block.comp", "--groups", 1, "Block=in.bin", "-o", "Block=out.bin", code=code)
    if code == 0:
        assert np.fromfile("out.bin", "u4").tolist() == [99, *range(1, word_count)]
