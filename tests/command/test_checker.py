"""The checker, on the shaders in checker/.

There, "// check: ARGUMENTS" starts a section and runs the first kernel after it. The run must give just the
findings that the section's comments name, each on its line: `// error: KIND "words in the finding"`. Where a section
has several runs, a number in front says which one is meant.
"""

import itertools
import json
import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
FINDING = re.compile(r'// (?:(\d) )?(error|warning): ([a-z-]+)((?: "[^"]*")*)')


def read_runs(path):
    source = path.read_text()
    sections = list(re.finditer(r"(?:^// check: .*\n)+", source, re.MULTILINE))
    for section, following in itertools.zip_longest(sections, sections[1:]):
        end = following.start() if following else len(source)
        kernel = re.search(r"^void (\w+)", source[section.end() : end], re.MULTILINE)[1]
        for number, line in enumerate(section[0].splitlines(), 1):
            wanted = {
                (source.count("\n", 0, found.start()) + 1, found[2], found[3]): shlex.split(found[4])
                for found in FINDING.finditer(source, section.end(), end)
                if found[1] in (None, str(number))
            }
            yield pytest.param([path, "-k", kernel, *line.split()[2:]], wanted, id=f"{path.name}-{kernel}-{number}")


def place(finding):
    return finding["line"], finding["severity"], finding["kind"]


RUNS = [run for path in sorted((HERE / "checker").iterdir()) for run in read_runs(path)]


@pytest.mark.parametrize(("arguments", "wanted"), RUNS)
def test_findings(treadle, arguments, wanted):
    fails = any(severity == "error" for _, severity, _ in wanted)
    findings = treadle.json("check", *arguments, code=int(fails))["diagnostics"]
    assert sorted(map(place, findings)) == sorted(wanted), findings
    for finding in findings:
        words = "\n".join([finding["message"], finding["help"], *(note["message"] for note in finding["notes"])])
        for phrase in wanted[place(finding)]:
            assert phrase in words


@pytest.mark.parametrize(("arguments", "wanted"), [run for run in RUNS if run.values[1]][::3])
def test_a_report_is_the_same_at_every_vector_width(treadle, arguments, wanted):
    reports = []
    for name in ["avx512", "avx2", "sse2", "neon"]:
        environment = {**os.environ, "TREADLE_ISA": name}
        done = subprocess.run([treadle.path, "check", *arguments], capture_output=True, text=True, env=environment)
        if "this processor lacks" not in done.stderr:
            reports.append(done.stderr)
    if len(reports) < 2:
        pytest.skip("this processor has one vector width")
    assert all(f"[{kind}]" in reports[0] for _, _, kind in wanted)
    assert set(reports) == {reports[0]}


def test_every_sarif_result_has_a_place(treadle):
    Path("empty.hlsl").write_text("[numthreads(1, 1, 1)] void main() {}")
    treadle("check", "empty.hlsl", "stray", "--sarif", "out.sarif", code=2)
    [result] = json.loads(Path("out.sarif").read_text())["runs"][0]["results"]
    place = {"artifactLocation": {"uri": "empty.hlsl"}, "region": {"startLine": 1}}
    assert result["locations"] == [{"physicalLocation": place}]
