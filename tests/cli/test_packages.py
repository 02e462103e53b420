"""What leaves the checkout: an installed prefix, CPack's archives and the wheel."""

import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pytest
import torch
from conftest import BUILD, ROOT, SMALL, policy, run_onnx

SITE_PACKAGES = Path(torch.__file__).parents[1]
SHORT = [*SMALL, "--iterations", 6]
CARRIED = ("libtandem", "libtbb", "libfmt", "libhwy", "libmujoco", "libzip")
OTHER_COMPILER = shutil.which("clang-14")

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="they use ldd and readelf"),
    # So that one worker makes the fixtures.
    pytest.mark.xdist_group("packages"),
]


def run(*command, status=0, **variables):
    """With no Python environment active, and none of the checkout's on the path."""
    env = {**os.environ, "PATH": "/usr/bin:/bin", **{k: str(v) for k, v in variables.items()}}
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, env=env)
    assert result.returncode == status, result.stdout + result.stderr
    return result.stdout + result.stderr


def assert_stands_alone(prefix):
    """Every library but the system's and the runtime's comes from the installation."""
    for binary in [prefix / "bin/tandem", *prefix.rglob("lib*.so*")]:
        assert str(ROOT) not in run("readelf", "--dynamic", binary).split("\n", 1)[1], binary
        for line in run("ldd", binary).splitlines():
            if line.split()[0].startswith(CARRIED):
                assert str(prefix) in line, (binary, line)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    run(shutil.which("cmake"), "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved here")


@pytest.fixture(scope="module")
def archives(tmp_path_factory):
    folder = tmp_path_factory.mktemp("archives")
    run(ROOT / "run", "package", folder, PATH=os.environ["PATH"])
    return {path.name.split("-")[1]: path for path in folder.glob("*.tar.gz")}


def unpack(archives, *names):
    for name in names:
        run("tar", "-xf", archives[name], "--one-top-level=unpacked")
    return Path("unpacked/bin/tandem").absolute()


def test_a_moved_prefix_trains(prefix, finished):
    assert_stands_alone(prefix)
    run(prefix / "bin/tandem", "train", *SHORT, "--out", "run", PATH="")
    assert policy("run") == policy(finished)


def test_archives_are_named_by_platform_and_runtime_and_carry_licences(archives):
    assert {"host", "tasks", "physics_mujoco", "physics_simd", "accel_cpu"} <= set(archives)
    for name, archive in archives.items():
        assert f"-linux-{os.uname().machine}" in archive.name
        assert (f"-libtorch-{torch.__version__}" in archive.name) == name.startswith("accel_")
        with tarfile.open(archive) as contents:
            files = [member.name for member in contents if not member.isdir()]
        assert "share/doc/tandem/LICENSE" in files and not any("runtimes" in one for one in files)
        assert any("libalgos" in one for one in files) == name.startswith("accel_")
        assert any("libterms_mujoco" in one for one in files) == (name == "tasks")
        projects = {"tbb": "oneTBB", "mujoco": "MuJoCo", "hwy": "Highway", "zip": "libzip"}
        for library, project in projects.items():
            if any(f"libraries/lib{library}" in one for one in files):
                assert any(f"licences/{project}/" in one for one in files)


def test_unpacking_an_archive_adds_its_plugin(archives, finished):
    program = unpack(archives, "host", "tasks", "physics_simd")
    assert "MISSING a working accelerator" in run(program, "doctor", status=1)
    unpack(archives, "accel_cuda" if "accel_cuda" in archives else "accel_cpu")
    assert_stands_alone(program.parents[1])
    said = run(program, "train", "--device", "cpu", status=2)
    assert f"needs the wheel torch {torch.__version__}" in said and "TANDEM_RUNTIME_PATH" in said

    # An active environment, then the variable, and then the system's loader. No compiler is near.
    run(program, "train", *SHORT, "--out", "run", PATH=Path(sys.executable).parent)
    assert policy("run") == policy(finished)
    run(program, "export", "run", TANDEM_RUNTIME_PATH=SITE_PACKAGES)
    run(program, "export", "run", LD_LIBRARY_PATH=SITE_PACKAGES / "torch/lib")


def test_builds_for_two_runtimes_stand_side_by_side_and_never_mix(archives):
    program = unpack(archives, "host", "tasks", "physics_mujoco", "accel_cpu")
    plugins = program.parents[1] / "lib/tandem/plugins"
    for folder in list(plugins.glob("*libtorch*")):
        # It sorts first.
        other = shutil.copytree(folder, plugins / f"{folder.name.split('-')[0]}-a")
        manifest = other / "plugin.json"
        manifest.write_text(manifest.read_text().replace(torch.__version__, "2.11.0+other"))
    flags = ["train", "--device", "cpu", "--iterations", 0]
    run(program, *flags, "--out", "run", TANDEM_RUNTIME_PATH=SITE_PACKAGES)
    versions = json.loads(Path("run/manifest.json").read_text())["versions"]
    assert versions["runtime"] == f"libtorch-{torch.__version__}"

    shutil.rmtree(next(plugins.glob("accel_cpu-libtorch*")))
    said = run(program, *flags, status=2, TANDEM_RUNTIME_PATH=SITE_PACKAGES)
    assert "2.11.0+other, which was not found" in said and "has another build" in said
    said = run(program, *flags, status=2, LD_LIBRARY_PATH=SITE_PACKAGES / "torch/lib")
    assert "this process has another build" in said


def build_example(prefix, name, *flags):
    cmake = shutil.which("cmake")
    folders = [f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_INSTALL_PREFIX=own"]
    source = prefix / "share/doc/tandem/examples" / name
    run(cmake, "-G", "Ninja", "-S", source, "-B", name, *folders, *flags)
    run(cmake, "--build", name)
    run(cmake, "--install", name)


@pytest.mark.skipif(not OTHER_COMPILER, reason="clang-14 is missing")
def test_the_examples_build_against_the_package_pass_their_checks_and_learn(prefix):
    prefix = shutil.copytree(prefix, Path("own").absolute(), symlinks=True)
    program = prefix / "bin/tandem"
    build_example(prefix, "pendulum_physics", f"-DCMAKE_C_COMPILER={OTHER_COMPILER}")
    build_example(prefix, "joint_target_reward")
    build_example(prefix, "reinforce_algorithm")
    for name in ("pendulum_physics", "joint_target_reward", "reinforce_algorithm"):
        assert ", 0 failed" in run(program, "plugin", "check", Path(name, "plugins", name))
        library = next((prefix / "lib/tandem/plugins" / name).glob("lib*"))
        assert run("nm", "--dynamic", "--defined-only", library).split()[2::3] == ["tandem_plugin"]
        assert "torch" not in run("ldd", library)

    def score(*args):
        return json.loads(run(program, "eval", *args, "--json"))["scores/error"]

    hold = prefix / "share/doc/tandem/examples/hold.json"
    run(program, "train", hold, "--iterations", 0, "--out", "still")
    run(program, "train", hold, "--out", "run")
    assert score("run") < score("still") / 10
    assert score("run", "--sim", "mujoco") == pytest.approx(score("run"), rel=0.05)
    # At the target, the servo must pull against the weight: kp (action - 1) = m g l sin(1).
    action = run_onnx("run", np.float32([[1, 0]]))
    assert action == pytest.approx(1 + 9.81 * 0.3 * np.sin(1) / 10, abs=0.15)


def test_a_c_program_trains_through_the_api(prefix, finished):
    build_example(prefix, "embedding")
    fields = ["envs=24", "iterations=6", *SMALL[3::2]]
    lines = run("embedding/train_from_c", "run", *fields).splitlines()
    assert [json.loads(line)["iteration"] for line in lines] == [1, 2, 3, 4, 5, 6]
    assert policy("run") == policy(finished)
    assert '"envs"' in run("embedding/train_from_c", "other", "env=2", status=1)


@pytest.fixture(scope="module")
def installed_wheel(archives, tmp_path_factory):
    """A new environment, which borrows the large dependencies."""
    folder = tmp_path_factory.mktemp("wheel")
    wheel = next(archives["host"].parent.glob("tandem_rl-*-manylinux*.whl"))
    assert "tandem/py.typed" in zipfile.ZipFile(wheel).namelist()
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    run(
        sys.executable,
        "-m",
        "pip",
        "--python",
        folder / "bin/python",
        "install",
        "--no-deps",
        wheel,
    )
    (next(folder.glob("lib/*/site-packages")) / "borrowed.pth").write_text(str(SITE_PACKAGES))
    return folder


def test_the_wheel_trains(installed_wheel, finished):
    program, packages = (
        installed_wheel / "bin/tandem",
        next(installed_wheel.glob("lib/*/site-packages")),
    )
    assert_stands_alone(packages / "tandem/_native")
    run(program, "train", *SHORT, "--out", "run")
    assert policy("run") == policy(finished)
    assert "BROKEN" not in run(program, "doctor")
    script = "import tandem; tandem.make('go2_joystick_flat').reset(); print(tandem.PREFIX)"
    assert run(installed_wheel / "bin/python", "-c", script).strip() == str(
        packages / "tandem/_native"
    )


def test_the_wheel_names_no_python_and_carries_what_it_links(installed_wheel):
    for binary in installed_wheel.rglob("lib*.so*"):
        assert "libpython" not in run("readelf", "--dynamic", binary)
        assert os.fsencode(sys.prefix + "/bin") not in binary.read_bytes()
    drafting = next(installed_wheel.rglob("libdrafting.so"))
    (assimp,) = [line for line in run("ldd", drafting).splitlines() if "libassimp" in line]
    assert str(installed_wheel) in assimp
    assert list(installed_wheel.rglob("licences/libassimp*/copyright"))


def test_the_tutorial_runs_from_the_wheel(installed_wheel):
    page = (ROOT / "docs/tutorial.md").read_text()
    Path("thrifty.json").write_text(re.search(r"```json\n(.*?)```", page, re.S)[1])
    shutil.copy(next(installed_wheel.rglob("examples/go1.xml")), "robot.xml")
    said = [
        run("sh", "-ec", block, PATH=f"{installed_wheel}/bin:/usr/bin:/bin")
        for block in re.findall(r"```sh\n(.*?)```", page, re.S)
    ]
    for scores in (said[0], said[3]):
        assert float(re.search(r"scores/linear_error +(\S+)", scores)[1]) < 0.25
    light, heavy = (
        float(row.split()[-3]) for row in said[2].splitlines() if re.search(r"weight=\S+ +2 ", row)
    )
    assert heavy < light
    assert "Open http://127.0.0.1:" in said[1] and Path("unitree/params/deploy.yaml").exists()
