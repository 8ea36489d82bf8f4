"""pytest's option --shader-coverage. It stands outside the package, so that other test runs do not load NumPy."""

from pathlib import Path

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--shader-coverage", metavar="FILE", help="write the shader lines that ran, in lcov's format")


def pytest_configure(config: pytest.Config) -> None:
    if not (given := config.getoption("shader_coverage")):
        return
    import treadle

    path = Path(given).absolute()
    if worker := getattr(config, "workerinput", {}).get("workerid"):  # under pytest-xdist
        path = path.with_stem(f"{path.stem}-{worker}")
    coverage = treadle.Coverage().__enter__()
    config.add_cleanup(coverage.__exit__)
    config.add_cleanup(lambda: coverage.write(path))
