"""The guard of the C ABI: scripts/abi.py, and plugins built from other headers than today's."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import BUILD, EXAMPLES, RELEASES, ROOT, copy_of, policy, tandem, tandem_json

BASELINE = ROOT / "tests/releases/9475687/include"

needs_libabigail = pytest.mark.skipif(not shutil.which("abidw"), reason="libabigail is missing")


def guard(*flags, action="check", root=ROOT):
    command = [sys.executable, root / "scripts/abi.py", action, *flags]
    return subprocess.run(command, capture_output=True, text=True)


def changed(*edits):
    shutil.copytree(RELEASES[-1] / "include", "include")
    for header, old, new in edits:
        path = Path("include/tandem", header)
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new, 1))
    return guard("--headers", "include")


@needs_libabigail
def test_the_headers_keep_the_baseline():
    result = guard()
    assert result.returncode == 0, result.stdout + result.stderr


@needs_libabigail
@pytest.mark.parametrize(
    ("header", "old", "new", "named"),
    [
        ("abi/physics.h", "int32_t nq, nv;", "int32_t nv, nq;", "TandemModelInfo"),
        ("abi/physics.h", "int32_t substeps", "int64_t substeps", "TandemPhysicsApi"),
        ("abi/physics.h", "FRAME_WIDTH = 13", "FRAME_WIDTH = 16", "TANDEM_FRAME_WIDTH"),
        ("abi/physics.h", "} TandemRows;", "int32_t stride; } TandemRows;", "TandemRows"),
        ("abi/plugin.h", "message[2048]", "message[1024]", "TandemError"),
        ("abi/terms.h", "  float* state;", "  double* state;", "TandemTermCall"),
        ("abi/algorithm.h", "} TandemPlan;", "void* more; } TandemPlan;", "TANDEM_ABI_MINOR"),
        ("tandem.h", "const char* tandem_version(void);", "", "tandem_version is gone"),
    ],
)
def test_the_guard_catches_a_break(header, old, new, named):
    result = changed((header, old, new))
    assert result.returncode == 1 and named in result.stdout, result.stdout + result.stderr


@needs_libabigail
def test_the_guard_allows_growth_at_the_end():
    result = changed(
        ("abi/algorithm.h", "} TandemPlan;", "void* more; } TandemPlan;"),
        ("abi/plugin.h", "TANDEM_ABI_MINOR 1", "TANDEM_ABI_MINOR 2"),
    )
    assert result.returncode == 0, result.stdout + result.stderr


@needs_libabigail
def test_a_break_cannot_be_recorded_and_an_addition_can():
    copy = Path("checkout").absolute()
    for folder in ("scripts", BASELINE.relative_to(ROOT), "core/include"):
        shutil.copytree(ROOT / folder, copy / folder)
    header = copy / "core/include/tandem/abi/plugin.h"
    text = header.read_text()
    for new, status in [("[1024]", 1), ("[2048]", 0)]:
        header.write_text(text.replace("[2048]", new))
        assert guard("next", action="record", root=copy).returncode == status
        assert (copy / "tests/releases/next/include/tandem/sdk").exists() == (status == 0)
    assert "does not have yet" in guard("9475687", action="record", root=copy).stderr


def later_headers():
    """As a later release might have them: every sized struct is longer."""
    shutil.copytree(ROOT / "core/include", "later")
    sized = re.compile(r"(\{\s*size_t struct_size;.*?)(\n\} Tandem)", re.S)
    for header in Path("later").rglob("*.h"):
        header.write_text(sized.sub(r"\1\n  void* later[3];\2", header.read_text()))
    assert Path("later/tandem/abi/algorithm.h").read_text().count("later[3]") == 14
    return Path("later")


@pytest.mark.parametrize("release", [*(folder.name for folder in RELEASES), "later"])
def test_plugins_from_another_releases_headers_give_the_same_run(release):
    """A release's plugins are its own examples, built against its own headers and SDK."""
    frozen = ROOT / "tests/releases" / release
    include = later_headers() if release == "later" else frozen / "include"
    examples = EXAMPLES if release == "later" else frozen / "examples"
    minor = re.search(r"ABI_MINOR (\d+)", (include / "tandem/abi/plugin.h").read_text())[1]
    for built in (BUILD / "example-plugins").iterdir():
        folder = Path("plugins", built.name)
        copy_of(built, folder, abi=f"1.{minor}")
        source = next((examples / built.name).glob("*.c*"))
        compiler = ["cc"] if source.suffix == ".c" else ["c++", "-std=c++20"]
        flags = ["-shared", "-fPIC", "-I", include, source, "-o", next(folder.glob("lib*")), "-lm"]
        subprocess.run([*compiler, *flags], check=True)
        assert tandem_json("plugin", "check", folder)["passed"]

    for run, folder in [("theirs", "plugins"), ("ours", BUILD / "example-plugins")]:
        path = json.dumps(str(folder))
        flags = ["--iterations", 3, f"--set=plugin_path={path}", "--out", run]
        tandem("train", examples / "hold.json", *flags)
    assert policy("theirs") == policy("ours")
