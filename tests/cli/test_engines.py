"""The physics plugins' checks, and MotrixSim's real wheel through the program."""

import json
import re
import resource
import shutil
import subprocess
import sys
import time
import venv
from pathlib import Path

import pytest
from conftest import (
    ARM,
    BUILD,
    GO2,
    PROGRAM,
    metrics,
    policy,
    settings,
    small,
    start,
    tandem,
    tandem_json,
    wait_for_iteration,
)

PLUGINS = BUILD / "lib/tandem/plugins"
MOTRIX = ["--sim", "motrix"]
EVENTS = {
    "mass": {"add": [-1, 2]},
    "center_of_mass": {"x": [-0.05, 0.05]},
    "friction": {"geoms": ["FL", "RR"], "scale": [0.5, 2]},
    "armature": {"scale": [0.5, 2]},
    "gravity": {"x": [-1, 1]},
    "push": {"force": 50, "pause_seconds": [0.02, 0.06], "seconds": 0.04},
}


def arm_with(old, new):
    model = ARM.with_suffix(".xml").read_text()
    assert old in model
    Path("changed.xml").write_text(model.replace(old, new))
    return ["--task", ARM, "--set=task.robot.model=changed.xml", "--iterations", 0]


@pytest.mark.parametrize(
    "flags",
    [
        ["simd"],
        ["simd", "--set=physics.most_lanes=8"],
        ["mujoco"],
        ["motrix"],
        ["motrix", "--set=physics.solver=newton"],
    ],
    ids=" ".join,
)
def test_the_engine_conforms_in_full(flags):
    checks = tandem_json("plugin", "check", *flags)["checks"]
    assert len(checks) == 22 and [check for check in checks if check["remark"]] == []


def test_a_run_says_which_engine_it_chose_and_why():
    assert "environments in simd" in tandem("train", "--iterations", 0).stdout
    flags = arm_with("<worldbody>", '<option integrator="implicit"/><worldbody>')
    said = tandem("train", *flags, "--out", "run").stdout
    assert re.search("Passed over simd: .*implicit.*\n.* environments in mujoco", said)
    assert json.loads(Path("run/manifest.json").read_text())["physics"] == {"plugin": "mujoco"}
    assert "use --sim mujoco" in tandem("train", *flags, "--sim", "simd", status=2).stderr


def test_a_wrong_setting_ends_the_check_at_once():
    said = tandem("plugin", "check", "motrix", "--set=physics.solvr=pgs", status=2)
    assert 'did you mean "solver"' in said.stderr and "FAILED" not in said.stdout


def test_a_policy_learned_in_motrix_works_in_both_engines():
    tandem("train", "--task", ARM, *MOTRIX, "--envs", 64, "--iterations", 30, "--out", "run")
    tandem("train", "--task", ARM, "--iterations", 0, "--out", "still")
    for sim in ("motrix", "mujoco"):
        before, after = (tandem_json("eval", run, "--sim", sim) for run in ("still", "run"))
        assert before["sim"] == after["sim"] == sim
        assert after["scores/height_error"] < before["scores/height_error"] / 5


def test_both_engines_give_a_standing_go2_the_same_rewards():
    flags = ["--iterations", 0, "--set=task.episode_seconds=1", "--out", "run"]
    tandem("train", *flags, '--set=task.rewards.torque={"weight": -0.001}')
    mujoco, motrix = (tandem_json("eval", "run", "--sim", sim) for sim in ("mujoco", "motrix"))
    rewards = [name for name in mujoco if name.startswith("rewards/")]
    assert len(rewards) == 13
    for name in rewards:
        assert motrix[name] == pytest.approx(mujoco[name], rel=0.15, abs=0.02), name


def test_a_signalled_overlapped_run_with_every_event_resumes_to_the_same_bytes():
    flags = [*small("fastsac"), *MOTRIX, f"--set=task.events={json.dumps(EVENTS)}"]
    process = start("train", *flags, "--iterations", 10000, "--out", "run")
    wait_for_iteration(process, "run", 4)
    process.terminate()
    assert process.wait(timeout=10) == 143
    total = len(metrics("run")) + 3
    assert "overlapped" in tandem("train", "--resume", "run", "--iterations", total).stdout
    tandem("train", *flags, "--set=pipeline.overlap=false", "--iterations", total, "--out", "whole")
    assert policy("run") == policy("whole")


def test_one_thread_means_one_core():
    def cpu_seconds():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    cpu, wall = cpu_seconds(), time.monotonic()
    tandem("bench", "physics", "--model", GO2, *MOTRIX, "--threads", 1, "--envs", 256)
    assert cpu_seconds() - cpu < 1.15 * (time.monotonic() - wall)


def test_environments_that_blow_up_do_not_end_the_run():
    push = {"force": 5e9, "pause_seconds": [0.1, 0.6], "seconds": 0.02}
    flags = ["--envs", 16, "--iterations", 2, f"--set=task.events.push={json.dumps(push)}"]
    assert tandem_json("train", *MOTRIX, *flags)["diverged"] > 4


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("<option ", '<option viscosity="1" ', "cannot simulate option@viscosity (line 3)"),
        (
            "<actuator>",
            '<tendon><spatial><site site="tip"/><site site="tip"/></spatial></tendon><actuator>',
            "cannot simulate spatial",
        ),
        ("<actuator>", '<actuator><muscle joint="elbow"/>', "unknown variant `muscle`"),
        ("</worldbody>", "", "MotrixSim cannot load it"),
    ],
)
def test_what_motrix_lacks_is_refused_by_name(old, new, named):
    said = tandem("train", *arm_with(old, new), *MOTRIX, status=2, env={"RUST_LOG": "off"}).stderr
    assert "changed.xml" in said and named in said and not Path("runs").exists()


def test_options_of_mujocos_solver_give_a_warning():
    result = tandem("train", *arm_with("<option ", '<option cone="elliptic" '), *MOTRIX, "--json")
    assert "changed.xml: MotrixSim ignores option@cone" in result.stderr
    assert json.loads(result.stdout)["finished"] and "profiler" not in result.stderr


def test_a_model_loads_as_editors_and_mujoco_save_it():
    folder = Path("modèle 1")
    folder.mkdir()
    texture = '<texture type="2d" name="t" builtin="flat" width="1" height="1" colorspace="auto"/>'
    (folder / "arm.xml").write_text(ARM.with_suffix(".xml").read_text())
    scene = f'<mujoco>\r\n<asset>{texture}</asset>\r\n<include file="arm.xml"/></mujoco>'
    (folder / "SCENE.MJCF").write_text(scene, "utf-8-sig")
    flags = ["train", "--task", ARM, *MOTRIX, "--envs", 4, "--iterations", 1]
    tandem(*flags, f"--set=task.robot.model={folder}/SCENE.MJCF", "--out", "saved")
    tandem(*flags, "--out", "clean")
    assert policy("saved") == policy("clean")


def test_a_mass_that_the_engine_would_ignore_is_refused():
    flags = settings(task__events__mass__add=-100)
    assert '"base" a mass' in tandem("train", *MOTRIX, *flags, status=2).stderr


def test_a_python_exception_is_an_ordinary_error_that_keeps_the_checkpoint():
    shutil.copytree(PLUGINS / "physics_motrix", "plugin")
    with Path("plugin/tandem_motrix/__init__.py").open("a") as adapter:
        adapter.write("Batch.step = lambda self, substeps: 1 / 0\n")
    flags = [*small("appo"), *MOTRIX, "--set=plugin_path=plugin", "--out", "run"]
    said = tandem("train", *flags, status=1).stderr
    assert "MotrixSim: ZeroDivisionError" in said and "Iteration 0 is saved" in said


def test_without_the_wheel_doctor_says_what_to_install():
    venv.create("bare", symlinks=True)
    env = {"TANDEM_PYTHON": str(Path("bare/bin/python").absolute())}
    plugins = {one["name"]: one for one in tandem_json("doctor", env=env)["plugins"]}
    assert plugins["physics_motrix"]["state"] == "absent"
    assert "bare/bin/python -m pip install motrixsim-core==" in plugins["physics_motrix"]["problem"]
    assert "pip install" in tandem("train", *MOTRIX, status=2, env=env).stderr
    assert "TANDEM_PYTHON" in tandem("train", *MOTRIX, status=2, env={"TANDEM_PYTHON": "no"}).stderr
    Path("other").write_text("#!/bin/sh\necho 3.9\n")
    Path("other").chmod(0o755)
    said = tandem("train", *MOTRIX, status=2, env={"TANDEM_PYTHON": "./other"}).stderr
    assert "is Python 3.9; set TANDEM_PYTHON" in said


def test_in_a_python_host_it_uses_the_running_interpreter():
    host = """import ctypes, sys
entry = ctypes.CDLL(sys.argv[1]).tandem_plugin
entry.restype = ctypes.c_void_p
error = ctypes.create_string_buffer(2048)
empty_host = (ctypes.c_size_t * 1)(ctypes.sizeof(ctypes.c_size_t))
assert entry(empty_host, error), error.value
assert "motrixsim" in sys.modules"""
    library = PLUGINS / "physics_motrix/libphysics_motrix.so"
    subprocess.run([sys.executable, "-c", host, library], check=True)


@pytest.mark.skipif(sys.platform != "linux", reason="it uses ldd")
def test_nothing_links_a_python():
    for binary in [PROGRAM, *PLUGINS.glob("*/lib*.so")]:
        assert "libpython" not in subprocess.check_output(["ldd", binary], text=True)


def test_auto_says_that_it_passed_over_a_broken_engine():
    shutil.copytree(BUILD / "lib/tandem/plugins/physics_simd", "broken")
    next(Path("broken").glob("lib*")).unlink()
    said = tandem("train", "--iterations", 0, env={"TANDEM_PLUGIN_PATH": "broken"}).stdout
    assert re.search("Passed over simd: .*broken/plugin.json", said)
