"""`treadle debug`, driven by debugpy's client of the Debug Adapter Protocol, and `treadle why`."""

import json
import queue
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import debugpy
import jsonschema
import pytest
from debugpy.common import messaging

DEFINITIONS = json.loads(next(Path(debugpy.__file__).parent.rglob("debugProtocol.json")).read_text())["definitions"]

SHADER = """struct Pair { float2 at; int64_t big; };
RWStructuredBuffer<Pair> Pairs;
RWStructuredBuffer<uint> Total;
cbuffer Settings { float Scale; float2x3 Turn; }
groupshared uint Tile[4];
uint Twice(uint x, out bool odd)
{
    odd = x & 1;
    return x * 2;
}
[numthreads(4, 1, 1)]
void Main(uint3 id : SV_DispatchThreadID, uint index : SV_GroupIndex)
{
    bool odd;
    Tile[index] = Twice(id.x, odd);
    GroupMemoryBarrierWithGroupSync();
    int sum = 0;
    for (int i = 0; i < 4; i++)
        sum -= int(Tile[i]);
    Pair pair = {float2(sum, odd) * Scale + Turn[1].xy, int64_t(sum) << 32};
    Pairs[id.x] = pair;
    InterlockedAdd(Total[0], id.x);
}
"""
JOB = """shader: walk.hlsl
resources: {Pairs: "zeros:8", Total: "zeros:1", Scale: 0.5, Turn: [1, 2, 3, 4, 5, 6]}
steps:
  - {dispatch: Main, threads: [8]}
  - {dispatch: Main, threads: [8], set: {Scale: 2}}
"""


def hold_to_schema(message):
    name = message.get("command") or message["event"]
    title = name[0].upper() + name[1:] + message["type"].title() if message.get("success", True) else "ErrorResponse"
    jsonschema.Draft4Validator({"$ref": f"#/definitions/{title}", "definitions": DEFINITIONS}).validate(message)


class Session:
    def __init__(self, process):
        self.events, self.received, self.thread = queue.Queue(), [], None
        stream = messaging.JsonIOStream.from_process(process)
        read = stream.read_json

        def read_and_keep(*arguments):
            message = read(*arguments)
            self.received.append(json.loads(json.dumps(message)))
            return message

        stream.read_json = read_and_keep
        self.channel = messaging.JsonMessageChannel(stream, messaging.MessageHandlers(event=self.events.put))
        self.channel.start()
        self.ask("initialize", adapterID="treadle")

    def ask(self, command, **arguments):
        return self.channel.request(command, arguments)

    def wait(self):
        """The function and the line of each frame, or None once the job has ended."""
        while (event := self.events.get(timeout=120)).event != "stopped":
            if event.event == "terminated":
                return None
        self.stop, self.thread = event.body, event.body["threadId"]
        self.frames = self.ask("stackTrace", threadId=self.thread)["stackFrames"]
        return [(frame["name"], frame["line"]) for frame in self.frames]

    def set_breakpoints(self, path, *breakpoints):
        self.ask("setBreakpoints", source={"path": path}, breakpoints=list(breakpoints))

    def start(self, job, **options):
        self.ask("launch", job=job, **options)
        self.ask("configurationDone")
        return self.wait()

    def move(self, command):
        self.ask(command, threadId=self.thread)
        return self.wait()

    def value(self, expression, frame=0):
        return self.ask("evaluate", expression=expression, frameId=self.frames[frame]["id"])["result"]

    def scope(self, name):
        scopes = {scope["name"]: scope for scope in self.ask("scopes", frameId=self.frames[0]["id"])["scopes"]}
        listed = self.ask("variables", variablesReference=scopes[name]["variablesReference"])["variables"]
        return [f"{each['type']} {each['name']} = {each['value']}" for each in listed]


@pytest.fixture
def walk(treadle):
    Path("walk.hlsl").write_text(SHADER)
    Path("walk.yaml").write_text(JOB)


@pytest.fixture
def session(treadle, walk):
    with subprocess.Popen([treadle.path, "debug"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        try:
            session = Session(process)
            yield session
            session.ask("disconnect")
            assert process.wait(60) == 0
        finally:
            process.kill()
    for message in session.received:
        hold_to_schema(message)


def test_steps_in_out_over_and_back(session):
    session.set_breakpoints("walk.hlsl", {"line": 15})
    assert session.start("walk.yaml", thread=[5], step=2) == [("Main", 15)]
    assert [thread["name"] for thread in session.ask("threads")["threads"]] == [
        f"thread ({x},0,0)" for x in range(4, 8)
    ]
    while session.move("stepIn") != [("Twice", 9), ("Main", 15)]:
        pass
    assert sorted(session.scope("Locals")) == ["bool odd = true", "uint x = 5"]
    assert session.value("id", frame=1) == "(5, 0, 0)"
    assert session.move("stepOut") == [("Main", 16)]
    assert session.scope("Groupshared") == ["uint[4] Tile = [8, 10, 12, 14]"]
    assert session.scope("Constants") == ["float Scale = 2", "float2x3 Turn = ((1, 2, 3), (4, 5, 6))"]
    assert [session.move("next")[0][1] for _ in range(5)] == [17, 18, 19, 18, 19]
    assert session.value("sum") == "-8"
    assert [session.move("stepBack")[0][1] for _ in range(2)] == [18, 19]
    assert session.value("sum") == "0"
    assert session.move("reverseContinue") == [("Main", 15)]
    assert session.value("Tile") == "[?, ?, ?, ?]"
    assert session.move("continue") is None


def test_a_resource_is_shown_as_it_was_then(session):
    session.set_breakpoints("walk.hlsl", {"line": 21, "condition": "id.x == 6 && Scale > 1"})
    assert session.start("walk.yaml") == [("Main", 21)]
    assert "Pair pair = {at: (-84, 5), big: -188978561024}" in session.scope("Locals")
    assert (session.value("Pairs[id.x].at"), session.value("Total[0]")) == ("(-18, 5)", "34")
    session.move("next")
    assert (session.value("Pairs[6].at.yx"), session.value("Total[0]")) == ("(5, -84)", "34")
    session.move("next")
    assert (session.stop["description"], session.value("Total[0]")) == ("the thread has ended", "56")
    session.move("stepBack")
    assert session.value("Total[0]") == "34"
    for expression, value in {"-(1 + 2) * 3 % 5": "-4", "0u - 1 >> 28": "15", "Turn[1][2] / 4": "1.5"}.items():
        assert session.value(expression) == value
    for expression in ["nothing", "Pairs[8]", "id.w", "1 +", "1 / 0", "(" * 1000]:
        with pytest.raises(messaging.MessageHandlingError):
            session.value(expression)


def test_stops_on_the_checkers_finding(session):
    Path("walk.hlsl").write_text(SHADER.replace("Pairs[id.x]", "Pairs[id.x + 1]"))
    assert session.start("walk.yaml", stopOnFinding=True) == [("Main", 21)]
    assert (session.stop["reason"], session.value("id.x")) == ("exception", "7")


def test_a_loop_that_never_ends_can_be_walked(session):
    Path("walk.hlsl").write_text(SHADER.replace("i++", "i &= 1"))
    assert session.start("walk.yaml", stopOnEntry=True)[0][0] == "Main"


def test_glsl(session):
    Path("a.comp").write_text(
        "#version 450\nlayout(local_size_x = 2) in;\nlayout(binding = 0) buffer Block { float first; vec2 rest[]; };\n"
        "float Half(float x) {\n    return x / 2;\n}\n"
        "void main() {\n    rest[gl_GlobalInvocationID.x].y = Half(first);\n}\n"
    )
    Path("a.yaml").write_text(
        "shader: a.comp\nresources: {Block: {data: [3, 0, 0, 7, 0]}}\nsteps: [{dispatch: main, threads: [2]}]"
    )
    session.set_breakpoints("a.comp", {"line": 5, "condition": "gl_GlobalInvocationID.x == 1"})
    assert session.start("a.yaml") == [("Half", 5), ("main", 8)]
    assert (session.scope("Locals"), session.value("first + rest[1].x")) == (["float x = 3"], "10")


def test_a_broken_job_ends_the_session_with_its_error(session):
    assert session.start("missing.yaml") is None
    assert "missing.yaml" in next(each for each in session.received if each.get("event") == "output")["body"]["output"]


def test_why_names_the_step_the_thread_and_the_values(treadle, walk):
    (answer,) = treadle.json("why", "walk.yaml", "Pairs[6].at.x")["answers"]
    assert (answer["step"], answer["value"]) == (2, "-84")
    lines = {each["line"]: each for each in answer["statements"]}
    assert lines[21]["thread"] == [6, 0, 0]
    assert lines[20]["inputs"] == {"sum": "-44", "odd": "false", "Scale": "2", "Turn": "((1, 2, 3), (4, 5, 6))"}
    assert [7, 0, 0] in [each["thread"] for each in answer["statements"] if each["line"] == 15]
    assert treadle.json("why", "walk.yaml", "Pairs[6].at.x", "--at", 1)["answers"][0]["value"] == "-18"
    assert "not one element" in treadle("why", "walk.yaml", "Pairs", code=2).stderr


def test_why_follows_swaps_and_copies(treadle):
    Path("a.hlsl").write_text(
        "Buffer<float> In; RWBuffer<float> Out;\n[numthreads(1, 1, 1)] void Main(uint id : SV_DispatchThreadID)\n"
        "{\n    Out[id] = In[id + 1] * 2;\n}"
    )
    Path("a.yaml").write_text(
        "shader: a.hlsl\nresources: {In: 'iota:8', Out: 'zeros:8', Kept: 'zeros:8'}\nsteps:\n"
        "- {repeat: 2, steps: [{dispatch: Main, threads: [7]}, {swap: [In, Out]}]}\n- copy: {from: In, to: Kept}"
    )
    answers = treadle.json("why", "a.yaml", "Kept[1]", "--follow", 2)["answers"]
    assert [(each.get("step"), each.get("value")) for each in answers] == [
        (None, None),
        (2, "12"),
        (1, "6"),
        (None, None),
    ]


def test_the_manual_is_true(treadle, session, root):
    shutil.copytree(root / "examples/wrong-pixel", ".", dirs_exist_ok=True)
    blocks = re.findall(r"^\$ treadle (.*?)\n(.*?)```", (root / "docs/debugger.md").read_text(), re.M | re.S)
    assert blocks
    for command, printed in blocks:
        done = treadle(*shlex.split(command), code=None)
        assert done.stdout + done.stderr == printed
    session.set_breakpoints("edge.hlsl", {"line": 9, "condition": "x >= Width"})
    assert session.start("edge.yaml") == [("Fetch", 9), ("Blur", 18)]
    assert (session.value("at"), session.value("Source[x - 1, at.y].g")) == ("(24, 0)", "0.375")
    assert session.move("stepBack") == [("Fetch", 8), ("Blur", 18)]
