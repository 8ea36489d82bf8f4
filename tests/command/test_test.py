from pathlib import Path
from xml.etree import ElementTree


def write_job(path, last="expect: {Values: [0, 2, 4, 6]}", shader="scale.hlsl", kernel="Scale", more=""):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    steps = f"  - {{dispatch: {kernel}, groups: [1]}}\n  - {last}\n"
    Path(path).write_text(f"shader: {Path(shader).resolve()}\n{more}resources:\n  Values: iota:4\nsteps:\n{steps}")


def test_a_failure_shows_wanted_beside_got(treadle):
    write_job("good.yaml")
    write_job("bad.yaml", "expect: {Values: [0, 2, 5, 6]}")
    assert treadle("test", "good.yaml").stdout.endswith("1 passed, 0 failed\n")
    assert "Values[2]" in treadle("test", "bad.yaml", code=1).stderr
    treadle("run", "bad.yaml", code=1)
    (mismatch,) = treadle.json("test", "bad.yaml", code=1)["jobs"][0]["expectations"][0]["mismatches"]
    assert (mismatch["element"], mismatch["wanted"], mismatch["got"]) == (2, "5", "4")


def test_a_folder_with_every_outcome(treadle):
    Path("jobs/.hidden").mkdir(parents=True)
    Path("jobs/.hidden/workflow.yaml").write_text("on: push\n")
    Path("jobs/a <&> \x01\udcff.yaml").write_text("stpes: []\n")
    Path("jobs/loop").symlink_to(".")
    write_job("jobs/b.yaml", "expect: {Values: [1, 1, 1, 1]}")
    write_job("jobs/c.yaml", "save: {Values: out.csv}")
    write_job("jobs/d.yaml", more="devices: [gles]\n")
    write_job("jobs/deeper/e.yaml")
    result = treadle.json("test", "jobs", "--junit", "out.xml", code=2)
    assert [job["status"] for job in result["jobs"]] == ["error", "failed", "skipped", "skipped", "passed"]

    suite = ElementTree.parse("out.xml").getroot()[0]
    assert [suite.get(name) for name in ("tests", "errors", "failures", "skipped")] == ["5", "1", "1", "2"]
    assert suite[0].get("name") == "jobs/a <&> \ufffd\ufffd.yaml"
    assert "Values[0]" in suite[1].find("failure").text


def test_testing_nothing_is_no_pass(treadle):
    Path("empty").mkdir()
    write_job("job.yaml", "save: {Values: out.csv}")
    assert "nothing was tested" in treadle("test", "empty", code=2).stderr
    assert "0 passed" in treadle("test", "job.yaml", code=2).stdout
    assert "neither a folder nor a job" in treadle("test", "scale.hlsl", code=2).stderr


def test_update_writes_the_expected_file(treadle):
    write_job("job.yaml", "expect: {Values: want.csv}")
    treadle("test", "job.yaml", code=2)
    assert "want.csv" in treadle("test", "job.yaml", "--update").stdout
    assert Path("want.csv").read_text().split()[1:] == ["0", "2", "4", "6"]
    treadle("test", "job.yaml")
    treadle("test", "job.yaml", "-DFACTOR=3", code=1)


def test_check_fails_a_job_whose_values_are_right(treadle):
    write_job("job.yaml", "expect: {Values: {max: 4294967295}}", "race.hlsl", "Rotate")
    treadle("test", "job.yaml")
    assert "[shared-race]" in treadle("test", "job.yaml", "--check", code=1).stderr
