"""Packs the C# binding, and uses the packages from outside the checkout. Run it under dotnet/tool.

The compiler's warnings, its nullable checks, the SDK's analysers and its formatter all fail these builds.
"""

import json
import os
import shutil
import subprocess
import sys
import tarfile

import pytest


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def packages(root, build, tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    run(sys.executable, root / "dotnet/pack.py", folder, f"linux-x64={build / 'libtreadle.so'}")
    return folder


def compile_project(project, packages, *options):
    environment = os.environ | {"NUGET_PACKAGES": str(packages / "restored")}
    command = ["dotnet", "build", "-c", "Release", "--source", packages, "--disable-build-servers", "-o", "out"]
    run(*command, *options, cwd=project, env=environment)


def test_the_nuget_package_passes_the_tests(root, packages, tmp_path):
    shutil.copytree(root / "dotnet", tmp_path / "copy", ignore=shutil.ignore_patterns("Treadle", "bin", "obj"))
    compile_project(tmp_path / "copy/Tests", packages)
    assert run("dotnet", tmp_path / "copy/Tests/out/Tests.dll").endswith(" passed\n")


def test_the_unity_package_compiles_against_types_in_unitys_namespaces(root, packages, tmp_path):
    with tarfile.open(next(packages.glob("*.tgz"))) as archive:
        files = {each.name: archive.extractfile(each).read() for each in archive if each.isfile()}
        assets = {name for name in archive.getnames() if not name.endswith(".meta")} - {"package"}
    assert all(f"{asset}.meta" in files for asset in assets) and "package/Plugins/linux-x64/libtreadle.so" in files
    assert json.loads(files["package/Runtime/Treadle.asmdef"])["allowUnsafeCode"]
    for name, data in files.items():
        if name.endswith(".cs"):
            (tmp_path / os.path.basename(name)).write_bytes(data)
    stand_ins = files["package/Runtime/UnityTypes.cs"].decode().replace("#if !", "#if ")
    (tmp_path / "Engine.cs").write_text(
        stand_ins.replace("namespace Treadle", "namespace UnityEngine")
        + "namespace UnityEngine.Rendering {} namespace UnityEngine {"
        "public class Texture {} public class ComputeBuffer {}"
        "public class Debug { public static void Log(object text) {} }"
        "public class Shader { public static int PropertyToID(string name) => 0; } }"
    )
    shutil.copy(root / "dotnet/Treadle/Treadle.csproj", tmp_path)
    compile_project(tmp_path, packages, "-p:DefineConstants=UNITY_5_3_OR_NEWER", "-p:AllowUnsafeBlocks=true")
