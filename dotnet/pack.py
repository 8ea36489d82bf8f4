"""pack.py OUTPUT RUNTIME=LIBRARY ...: writes the NuGet package and the Unity package into the folder OUTPUT.

RUNTIME is a .NET runtime identifier, such as linux-x64. An installed library brings its licences along.
"""

import hashlib
import json
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
VERSION = re.findall(r'define TREADLE_VERSION "(.*)"', (HERE.parent / "include/treadle.h").read_text())[0]
UNITY_NAME = "dev.treadle.compute"

# For each system: the library's name, and Unity's names for its editor and its player.
SYSTEMS = {
    "linux": ("libtreadle.so", "Linux", "Linux64"),
    "win": ("treadle.dll", "Windows", "Win64"),
}

PLUGIN = """PluginImporter:
  serializedVersion: 2
  platformData:
  - first:
      Any:
    second:
      enabled: 0
  - first:
      Editor: Editor
    second:
      enabled: 1
      settings:
        CPU: x86_64
        DefaultValueInitialized: true
        OS: {editor}
  - first:
      Standalone: {player}
    second:
      enabled: 1
      settings:
        CPU: x86_64
"""


def place(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)


def add_documents(folder: Path, libraries: dict[str, Path]) -> None:
    place(HERE.parent / "docs/csharp.md", folder / "csharp.md")
    place(HERE.parent / "LICENSE", folder / "LICENSE.md")
    for library in libraries.values():
        for licences in library.parent.parent.glob("share/doc/*/licences"):
            shutil.copytree(licences, folder / "licences", dirs_exist_ok=True)


def pack_nuget(work: Path, libraries: dict[str, Path], output: Path) -> None:
    shutil.copytree(HERE, work, ignore=shutil.ignore_patterns("bin", "obj"))
    content = work / "Treadle/content"
    add_documents(content, libraries)
    for runtime, library in libraries.items():
        place(library, content / "runtimes" / runtime / "native" / SYSTEMS[runtime.split("-")[0]][0])
    # The SDK holds all that this needs, so its one source of packages has none.
    options = ["--source", str(content), "--output", str(output), f"-p:Version={VERSION}", "--disable-build-servers"]
    subprocess.run(["dotnet", "pack", str(work / "Treadle"), "--nologo", "--verbosity", "quiet", *options], check=True)


def pack_unity(work: Path, libraries: dict[str, Path], output: Path) -> None:
    add_documents(work, libraries)
    for source in (HERE / "Treadle").glob("*.cs"):
        place(source, work / "Runtime" / source.name)
    (work / "Runtime/Treadle.asmdef").write_text(json.dumps({"name": "Treadle", "allowUnsafeCode": True}))
    manifest = {"name": UNITY_NAME, "version": VERSION, "displayName": "treadle", "unity": "2021.3", "license": "MIT"}
    manifest["description"] = "Runs and checks compute shaders on the CPU, in batch mode too."
    (work / "package.json").write_text(json.dumps(manifest, indent=2))
    importers = {}
    for runtime, library in libraries.items():
        name, editor, player = SYSTEMS[runtime.split("-")[0]]
        place(library, work / "Plugins" / runtime / name)
        importers[name] = PLUGIN.format(editor=editor, player=player)
    # Unity ignores an asset of a packed package that has no .meta file.
    for asset in sorted(work.rglob("*")):
        guid = hashlib.sha256(f"{UNITY_NAME}/{asset.relative_to(work).as_posix()}".encode()).hexdigest()[:32]
        importer = "folderAsset: yes\n" if asset.is_dir() else importers.get(asset.name, "")
        Path(f"{asset}.meta").write_text(f"fileFormatVersion: 2\nguid: {guid}\n{importer}")
    with tarfile.open(output / f"{UNITY_NAME}-{VERSION}.tgz", "w:gz", compresslevel=6) as archive:
        archive.add(work, "package")


def main() -> None:
    folder, *pairs = sys.argv[1:]
    libraries = {runtime: Path(path) for runtime, _, path in (pair.partition("=") for pair in pairs)}
    output = Path(folder).resolve()
    output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as work:
        pack_nuget(Path(work, "nuget"), libraries, output)
        pack_unity(Path(work, "unity"), libraries, output)


if __name__ == "__main__":
    main()
