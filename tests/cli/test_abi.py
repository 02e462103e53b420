"""The guard of the C ABI: scripts/abi.py, and plugins built from other headers than today's."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import BUILD, EXAMPLES, HOLD, ROOT, policy, tandem, tandem_json

BASELINE = ROOT / "tests/abi_baseline"

needs_libabigail = pytest.mark.skipif(not shutil.which("abidw"), reason="libabigail is missing")


def guard(*flags, action="check", root=ROOT):
    command = [sys.executable, root / "scripts/abi.py", action, *flags]
    return subprocess.run(command, capture_output=True, text=True)


def changed(*edits):
    shutil.copytree(BASELINE, "include")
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
        ("abi/algorithm.h", "} TandemPlan;", "int32_t more; } TandemPlan;", "TANDEM_ABI_MINOR"),
        ("tandem.h", "const char* tandem_version(void);", "", "tandem_version is gone"),
    ],
)
def test_the_guard_catches_a_break(header, old, new, named):
    result = changed((header, old, new))
    assert result.returncode == 1 and named in result.stdout, result.stdout + result.stderr


@needs_libabigail
def test_the_guard_allows_growth_at_the_end():
    result = changed(
        ("abi/algorithm.h", "} TandemPlan;", "int32_t more; } TandemPlan;"),
        ("abi/plugin.h", "TANDEM_ABI_MINOR 0", "TANDEM_ABI_MINOR 1"),
    )
    assert result.returncode == 0, result.stdout + result.stderr


@needs_libabigail
def test_a_break_cannot_be_recorded_and_an_addition_can():
    copy = Path("checkout").absolute()
    for folder in ("scripts", "tests/abi_baseline", "core/include"):
        shutil.copytree(ROOT / folder, copy / folder)
    header, recorded = (
        copy / top / "tandem/abi/plugin.h" for top in ("core/include", "tests/abi_baseline")
    )
    text = header.read_text()
    for old, new, status in [("[2048]", "[1024]", 1), ("ABI_MINOR 0", "ABI_MINOR 1", 0)]:
        header.write_text(text.replace(old, new))
        assert guard(action="record", root=copy).returncode == status
        assert (new in recorded.read_text()) == (status == 0)


def later_headers():
    """As a later release might have them: every sized struct is longer."""
    shutil.copytree(ROOT / "core/include", "later")
    sized = re.compile(r"(\{\s*size_t struct_size;.*?)(\n\} Tandem)", re.S)
    for header in Path("later").rglob("*.h"):
        header.write_text(sized.sub(r"\1\n  void* later[3];\2", header.read_text()))
    assert Path("later/tandem/abi/algorithm.h").read_text().count("later[3]") == 11
    return Path("later")


@pytest.mark.parametrize("release", ["recorded", "later"])
def test_plugins_from_another_releases_headers_give_the_same_run(release):
    include = BASELINE if release == "recorded" else later_headers()
    shutil.copytree(BUILD / "example-plugins", "plugins")
    for library in Path("plugins").glob("*/lib*"):
        source = next((EXAMPLES / library.parent.name).glob("*.c*"))
        compiler = ["cc"] if source.suffix == ".c" else ["c++", "-std=c++20"]
        # The recorded headers come first, and today's C++ helpers after them.
        includes = ["-I", include, "-I", ROOT / "core/include"]
        flags = ["-shared", "-fPIC", *includes, source, "-o", library, "-lm"]
        subprocess.run([*compiler, *flags], check=True)
        assert tandem_json("plugin", "check", library.parent)["passed"]

    for run, folder in [("theirs", "plugins"), ("ours", BUILD / "example-plugins")]:
        path = json.dumps(str(folder))
        tandem("train", HOLD, "--iterations", 3, f"--set=plugin_path={path}", "--out", run)
    assert policy("theirs") == policy("ours")
