"""The checker, on the shaders in checker/.

There, "// check: ARGUMENTS" starts a section and runs the first kernel after it. The run must give just the
findings that the section's comments name, each on its line: `// error: KIND "words in the finding"`. Where a section
has several runs, a number in front says which one is meant.
"""

import itertools
import re
import shlex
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


@pytest.mark.parametrize(
    ("arguments", "wanted"), [run for path in sorted((HERE / "checker").iterdir()) for run in read_runs(path)]
)
def test_findings(treadle, arguments, wanted):
    fails = any(severity == "error" for _, severity, _ in wanted)
    findings = treadle.json("check", *arguments, code=int(fails))["diagnostics"]
    assert sorted(map(place, findings)) == sorted(wanted), findings
    for finding in findings:
        words = "\n".join([finding["message"], finding["help"], *(note["message"] for note in finding["notes"])])
        for phrase in wanted[place(finding)]:
            assert phrase in words
