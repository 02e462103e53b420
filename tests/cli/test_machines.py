"""Tandem beside other code and other processes."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import toy
from conftest import PROGRAM, ROOT, SMALL, metrics, wait_for_iteration
from conftest import tandem as run

import tandem


def python(code, **options):
    result = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, timeout=100, **options
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout.splitlines()[-1]


def test_a_slower_engine_is_reported_wherever_it_is_chosen():
    task = toy.write(("implicitfast", "implicit"))
    for _ in range(2):
        for create in (lambda: tandem.make(task), lambda: tandem.Physics("toy.xml")):
            with pytest.warns(tandem.TandemWarning, match="slower engine mujoco.*implicit"):
                create()
    run("train", "--task", task, "--envs", 4, "--iterations", 0, "--out", "run")
    assert "slower engine" in run("eval", "run", "--sim", "auto", "--envs", 1).stderr


@pytest.mark.parametrize(("given", "spins"), [({}, 2000), ({"GOMP_SPINCOUNT": "77"}, 77)])
def test_idle_learner_threads_soon_sleep_unless_the_user_says_otherwise(given, spins):
    flags = ["train", *SMALL, "--iterations", 0, "--device", "cpu"]
    said = run(*flags, env={"OMP_DISPLAY_ENV": "verbose", **given}).stderr
    assert f"GOMP_SPINCOUNT = '{spins}'" in said


def test_training_saves_and_ends_when_python_is_killed():
    code = "import tandem; tandem.train(num_envs=8, iterations=10**6, out='run', quiet=True)"
    process = subprocess.Popen([sys.executable, "-c", code])
    wait_for_iteration(process, "run", 2)
    (child,) = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    process.kill()
    process.wait()
    deadline = time.monotonic() + 30
    while not Path("run/report.html").exists() and time.monotonic() < deadline:
        time.sleep(0.05)
    if not Path("run/report.html").exists():
        os.kill(int(child), signal.SIGKILL)
    assert max(Path("run/checkpoints").iterdir()).stem == f"{len(metrics('run')):09}"


def test_a_cpu_run_through_the_c_api_leaves_cuda_to_its_caller():
    code = """
import ctypes
from tandem import _capi
class Args(_capi.Sized):
    _fields_ = [("options", ctypes.c_void_p), ("run", ctypes.c_char_p)]
texts = (ctypes.c_char_p * 3)(b"accelerator.plugin=cpu", b"envs=8", b"iterations=1")
options = _capi.Options(setting_count=3, settings=texts)
_capi.call("tandem_train", ctypes.byref(Args(options=ctypes.addressof(options), run=b"run")))
import torch
print(torch.accelerator.current_accelerator())
"""
    assert python(code) == python("import torch; print(torch.accelerator.current_accelerator())")


def test_motrix_keeps_its_memory_over_iterations():
    def peak_megabytes(iterations):
        flags = ["--sim=motrix", "--envs=64", "--set=algorithm.steps=1", "--threads=1"]
        flags += ["--set=task.episode_seconds=0.1", f"--iterations={iterations}"]
        process = subprocess.Popen([PROGRAM, "train", *flags], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
        return usage.ru_maxrss / 1024

    # The engine keeps 5 to 11 KB of each environment that it has ever made.
    assert peak_megabytes(105) - peak_megabytes(5) < 15


def test_motrix_refuses_a_forked_process_at_once():
    code = """
import os, numpy, tandem
env = tandem.make("go2_joystick_flat", 8, "motrix")
env.reset()
if os.fork() == 0:
    try:
        env.step(numpy.zeros((8, 12)))
    except tandem.InputError as error:
        print(error, flush=True)
    os._exit(0)
os.wait()
"""
    assert "do not survive a fork" in python(code)


def test_an_unsupported_python_gets_a_plain_message():
    old = Path("python").absolute()
    old.write_text("#!/bin/sh\necho Python 3.9.2\n")
    old.chmod(0o755)
    script = f'root="$PWD"; source "{ROOT}/scripts/setup.sh"; make_environment'
    env = os.environ | {"TANDEM_PYTHON": str(old)}
    result = subprocess.run(["bash", "-c", script], capture_output=True, text=True, env=env)
    assert result.returncode == 2 and "needs Python 3.11 to 3.14" in result.stdout
