"""Training on several ranks, with Open MPI over the loopback interface."""

import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from conftest import (
    ALGORITHMS,
    BUILD,
    HOLD,
    ON_PPO,
    PROGRAM,
    copy_of,
    metrics,
    policy,
    read_checkpoint,
    settings,
    small,
    tandem,
    wait_for_iteration,
)

PLUGINS = BUILD / "lib/tandem/plugins"
TEST_PLUGINS = BUILD / "test-plugins"
CPU = ["--device", "cpu"]
CURRICULUM = ['--set=task.curricula.penalty_by_survival={"seconds": [0, 0.1], "rate": 0.01}']
EVERY_ITERATION = settings(checkpoint__every_seconds=0)
# It loads no LibTorch, and its one weight depends on every value of every rollout.
LINEAR = ["--algo", "linear", "--device", "staged", *settings(plugin_path=TEST_PLUGINS)]

pytestmark = pytest.mark.skipif(not (PLUGINS / "comm_mpi").exists(), reason="MPI is missing")


@pytest.fixture(autouse=True)
def loopback(monkeypatch):
    chosen = {"btl": "tcp,self", "btl_tcp_if_include": "lo", "oob_tcp_if_include": "lo"}
    for name, value in (chosen | {"pml": "ob1", "odls_base_sigkill_timeout": "0"}).items():
        monkeypatch.setenv(f"OMPI_MCA_{name}", value)
    monkeypatch.setenv("OMPI_ALLOW_RUN_AS_ROOT", "1")
    monkeypatch.setenv("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1")


def mpirun(*words):
    return ["mpirun", "--oversubscribe", "--bind-to", "none", *map(str, words)]


def ranks(count, *flags):
    return ["-n", count, PROGRAM, "train", *flags]


def finish(*words, status=0):
    result = subprocess.run(mpirun(*words), capture_output=True, text=True, timeout=200)
    assert result.returncode == status, result.stdout + result.stderr
    return result


def train(count, *flags, status=0):
    return finish(*ranks(count, *flags), status=status)


def newest(run):
    return read_checkpoint(max(Path(run, "checkpoints").glob("*.ckpt")))


def assert_same_state(one, other):
    assert policy(one) == policy(other)
    ours, theirs = newest(one), newest(other)
    assert ours.keys() == theirs.keys()
    assert [name for name in ours if not np.array_equal(ours[name], theirs[name])] == []


@pytest.fixture
def running():
    """Starts a long run, and gives mpirun and each rank's process id once it has checkpoints."""
    jobs = []

    def start(count, *flags):
        words = ranks(count, *flags, *EVERY_ITERATION, "--iterations", 10**6, "--out", "run")
        words[2:2] = ["sh", "-c", 'echo $$ > pid$OMPI_COMM_WORLD_RANK; exec "$@"', "sh"]
        job = subprocess.Popen(
            mpirun(*words), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
        )
        jobs.append(job)
        wait_for_iteration(job, "run", 3)
        return job, [int(Path(f"pid{rank}").read_text()) for rank in range(count)]

    yield start
    for job in jobs:
        job.terminate()
        job.communicate()


def test_the_averaged_gradient_is_that_of_the_joined_batch():
    result = finish("-n", 2, BUILD / "bin/algos_tests", "--gtest_filter=Ranks.*")
    assert result.stdout.count("1 test from Ranks (") == 2


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_two_learners_keep_the_same_bits_from_different_experience(algorithm):
    flags = [*small(algorithm), *CPU, *CURRICULUM]
    if algorithm.endswith("ppo"):
        flags += settings(algorithm__kl_target=0.01)
    result = train(2, *flags, "--iterations", 8, "--out", "run")
    assert "warning" not in result.stderr

    # A checkpoint holds those of rank 1's tensors that differ from rank 0's.
    state = newest("run")
    own = {name for name in state if name.startswith(("rank_1/learner/", "rank_1/policy_"))}
    assert own <= {"rank_1/learner/return/running"}
    assert not np.array_equal(state["physics/qpos"], state["rank_1/physics/qpos"])
    curriculum = "shared/curricula/penalty_by_survival"
    assert state[curriculum].all()
    assert np.array_equal(state[curriculum], state[f"rank_1/{curriculum}"])

    last = metrics("run")[-1]
    assert last["env_steps"] == 2 * 8 * state["env/step"]
    assert last["network/sum_bytes"] > 0 and last["updates"] > 0


def test_learners_whose_weights_part_are_reported():
    flags = [*LINEAR, *settings(algorithm__claims_peers=1)]
    result = train(2, *flags, "--out", "run")
    assert "rank 1: learner/weight differs from rank 0's" in result.stderr
    assert "rank_1/learner/weight" in newest("run")


@pytest.mark.parametrize("algorithm", ["ppo", "appo", "fastsac"])
def test_one_collector_gives_the_bits_of_a_lone_process(algorithm):
    flags = [*small(algorithm), *CPU, *CURRICULUM, "--iterations", 6]
    tandem("train", *flags, "--out", "alone")
    train(2, *flags, "--learners", 1, "--out", "run")
    assert policy("run") == policy("alone")
    scores = [[line["reward"] for line in metrics(run)] for run in ("run", "alone")]
    assert scores[0] == scores[1]


@pytest.mark.parametrize(("count", "learners"), [(2, 0), (5, 2)])
def test_a_resumed_run_has_the_bits_of_an_unbroken_one(count, learners):
    flags = [*small("flashsac"), *CPU, *CURRICULUM, "--learners", learners]
    flags += settings(pipeline__lag=2)
    train(count, *flags, "--iterations", 6, "--out", "whole")
    train(count, *flags, "--iterations", 3, "--out", "run")
    assert "warning" not in train(count, "--resume", "run", "--iterations", 6).stderr
    assert_same_state("run", "whole")
    assert {line["policy_lag"] for line in metrics("run")} == {2}


@pytest.mark.parametrize("algorithm", ["ppo", "distill"])
def test_memory_and_a_teacher_work_with_collectors_and_several_learners(algorithm):
    flags = [*CPU, "--envs", 8, "--threads", 1, *settings(task__episode_seconds=0.2)]
    tandem("train", *flags, "--set=algorithm.memory=gru", "--iterations", 1, "--out", "teacher")
    flags += ["--algo", algorithm, *settings(algorithm__memory="lstm", algorithm__steps=8)]
    flags += ["--teacher", "teacher"] if algorithm == "distill" else []
    tandem("train", *flags, "--iterations", 4, "--out", "alone")
    train(2, *flags, "--learners", 1, "--iterations", 4, "--out", "collected")
    assert policy("collected") == policy("alone")

    train(4, *flags, "--learners", 2, "--iterations", 4, "--out", "whole")
    train(4, *flags, "--learners", 2, "--iterations", 2, "--out", "run")
    shutil.rmtree("teacher")
    assert "warning" not in train(4, "--resume", "run", "--iterations", 4).stderr
    assert_same_state("run", "whole")
    train(3, "--resume", "run", "--learners", 1, "--iterations", 5)


def test_a_run_resumes_on_other_ranks_and_says_what_is_lost():
    train(2, *small("fastsac"), *CPU, "--iterations", 3, "--out", "run")

    said = train(3, "--resume", "run", "--iterations", 5).stderr
    assert "learners go from 2 to 3" in said and "from rank 2 on start from copies" in said
    assert "replay/rank_2 lacks 120 rows" in said and "rank_1" not in said
    assert 0 < metrics("run")[3]["updates"] < metrics("run")[4]["updates"]

    said = tandem("train", "--resume", "run", "--iterations", 6).stderr
    assert "replay of the learners from rank 1 on do not" in said and "lacks" not in said

    before = newest("run")
    said = train(3, "--resume", "run", "--learners", 1, "--iterations", 7).stderr
    assert "collectors from 0 to 2" in said and "warm starts" in said and "lacks" not in said
    after = newest("run")
    assert after["env/step"] == before["env/step"] + 6
    going_on = after["env/episode_step"] >= 6
    assert going_on.any()
    assert (after["env/episode_step"] == before["env/episode_step"] + 6)[going_on].all()
    steps = [line["env_steps"] // 48 for line in metrics("run")]
    assert steps == [2, 4, 6, 9, 12, 13, 14]


@pytest.mark.parametrize(("victim", "learners"), [(0, 0), (1, 0), (1, 1)])
def test_a_killed_rank_ends_the_job_and_the_run_resumes(running, victim, learners):
    flags = [*small("fasttd3"), *CPU, "--learners", learners]
    job, processes = running(2, *flags)
    os.kill(processes[victim], signal.SIGKILL)
    assert job.wait(timeout=30) != 0

    end = len(metrics("run")) + 2
    lost_replay = "lacks" in train(2, "--resume", "run", "--iterations", end).stderr
    assert [line["iteration"] for line in metrics("run")] == list(range(1, end + 1))
    if not lost_replay:
        train(2, *flags, "--iterations", end, "--out", "whole")
        assert_same_state("run", "whole")


@pytest.mark.parametrize("victim", [0, 2])
def test_a_silent_rank_ends_the_job_though_the_launcher_sees_nothing(running, victim):
    flags = [*LINEAR, "--learners", 1, *settings(cluster__silence_seconds=4)]
    job, processes = running(3, *flags)
    os.kill(processes[victim], signal.SIGSTOP)
    said = job.communicate(timeout=30)[1]
    assert job.returncode == 1 and f"rank {victim} on " in said and "not answered for 4 s" in said
    train(3, "--resume", "run", "--iterations", len(metrics("run")) + 1)


def test_a_collector_waits_for_its_learner(running):
    """One that went on would queue 2 MB a rollout."""
    flags = ["--algo", "appo", *CPU, "--learners", 1, *settings(algorithm__epochs=1)]
    _, processes = running(2, *flags)
    os.kill(processes[0], signal.SIGSTOP)
    time.sleep(1)
    memory = Path(f"/proc/{processes[1]}/statm")
    before = int(memory.read_text().split()[1])
    time.sleep(1)
    after = int(memory.read_text().split()[1])
    os.kill(processes[0], signal.SIGCONT)
    assert (after - before) * os.sysconf("SC_PAGESIZE") < 1 << 20


def test_a_failure_on_one_rank_is_reported_once_with_the_way_forward():
    flags = [*LINEAR, "--learners", 1, *EVERY_ITERATION, *settings(algorithm__failing_update=3)]
    said = train(3, *flags, "--out", "run", status=1).stderr
    assert said.count("error: the learner gave up\nIteration 2 is saved") == 1


@pytest.mark.parametrize("target", ["mpirun", "a collector"])
def test_a_signal_to_any_rank_stops_all_with_a_save(running, target):
    job, processes = running(3, *LINEAR, "--learners", 1)
    os.kill(job.pid if target == "mpirun" else processes[2], signal.SIGUSR1)
    job.communicate(timeout=30)
    assert job.returncode == 128 + signal.SIGUSR1
    assert max(Path("run/checkpoints").iterdir()).stem == f"{len(metrics('run')):09}"
    assert policy("run")


def test_the_time_limit_stops_all_ranks_at_one_iteration():
    flags = [*small("ppo"), *CPU, "--iterations", 10**6, "--max-seconds", 0.3]
    result = json.loads(train(2, *flags, "--out", "run", "--json").stdout)
    assert result["ranks"] == 2 and not result["finished"]
    assert newest("run")["env/step"] == newest("run")["rank_1/env/step"] == 2 * result["iteration"]


def test_sums_through_the_devices_equal_sums_through_the_hosts(monkeypatch):
    monkeypatch.setenv("TANDEM_PLUGIN_PATH", str(TEST_PLUGINS / "simulated_gpu"))
    flags = [*small("ppo"), "--device", "simulated", "--iterations", 2]
    flags += settings(algorithm__actor_hidden=[16], algorithm__critic_hidden=[16])
    assert "through the devices" in train(2, *flags, "--out", "devices").stdout
    unasked = [*flags, "--iterations", 0, *settings(cluster__device_sums="false")]
    assert "through the hosts" in train(2, *unasked).stdout
    monkeypatch.setenv("SIMULATED_FAULT", "no_team")
    result = train(2, *flags, "--out", "hosts")
    assert "through the hosts" in result.stdout and "the link is down" in result.stderr
    assert_same_state("devices", "hosts")
    assert not any(name.startswith("rank_1/learner") for name in newest("devices"))


def test_a_collector_needs_no_gpu_and_takes_its_learners_sizes():
    flags = ["--device", "simulated", "--algo", "appo", "--envs", 8, "--learners", 1]
    flags += ["--iterations", 2, "--out", "run"]
    with_gpu = ["-x", f"TANDEM_PLUGIN_PATH={TEST_PLUGINS / 'simulated_gpu'}"]
    finish(*with_gpu, *ranks(1, *flags), ":", *ranks(1, *flags, "--threads", 1))
    manifest = json.loads(Path("run/manifest.json").read_text())
    assert manifest["algorithm"]["actor_hidden"] == [256, 128] and len(metrics("run")) == 2


def with_changed(plugin, **fields):
    """mpirun's flags that put a changed copy of a plugin before the installed one."""
    ((name, value),) = copy_of(PLUGINS / plugin, "changed", **fields).items()
    return ["-x", f"{name}={value}"]


def newer_tasks():
    return with_changed("tasks", version="9.0")


def test_a_warning_is_printed_once_whichever_ranks_have_it():
    Path("old.json").write_text('{"versions": {"tandem": "0.0.1"}}')
    flags = ["old.json", *LINEAR, "--learners", 1, "--iterations", 1]
    broken = with_changed("tasks", abi="2.0")
    said = finish(*ranks(1, *flags), ":", *broken, *ranks(2, *flags)).stderr
    assert said.count('tandem was "0.0.1"') == 1
    assert said.count("passed over a broken plugin") == 1


def test_a_broken_comm_plugin_is_named():
    broken = with_changed("comm_mpi", abi="2.0")
    said = finish(*broken, *ranks(2, *LINEAR, "--learners", 1, "--iterations", 1)).stderr
    assert "passed over mpi: " in said and "changed/plugin.json" in said


@pytest.mark.parametrize(
    ("launch", "flags", "words"),
    [
        (list, ["--seed", 2], "seed is 2 here and not set on rank 0"),
        (list, settings(task__rewards__pose__weight=-9), "task.rewards.pose.weight is -9 here"),
        (list, ["--learners", 2], "cluster.learners is 2 here and 1 on rank 0"),
        (newer_tasks, [], 'versions.tasks is "9.0" here and "0.1.0" on rank 0'),
    ],
)
def test_ranks_that_differ_are_refused_before_anything_is_written(launch, flags, words):
    common = [*small("appo"), *CPU, "--learners", 1, "--out", "run"]
    result = finish(*ranks(1, *common), ":", *launch(), *ranks(1, *common, *flags), status=2)
    assert "error: rank 1 on " in result.stderr and words in result.stderr
    assert not Path("run").exists()


@pytest.mark.parametrize(
    ("count", "flags", "words"),
    [
        (2, [], '"linear" cannot share its learning between ranks; use --learners 1'),
        (3, ["--learners", 2], "start 2 ranks, or at least 4"),
        (3, ["--learners", 1, "--envs", 1], "too few for a learner's 2 collectors"),
        (2, ["--set=cluster.learner=1"], '"learners"'),
    ],
)
def test_roles_that_cannot_work_are_refused_once(count, flags, words):
    said = train(count, *LINEAR, *flags, "--out", "run", status=2).stderr
    assert said.count("error: ") == 1 and words in said
    assert not Path("run").exists()


def test_learners_on_the_cpu_need_equal_threads():
    common = [*small("ppo"), *CPU]
    words = [*ranks(1, *common), ":", *ranks(1, *common, *settings(learner__threads=2))]
    assert "learner.threads is 2 here and 1 on rank 0" in finish(*words, status=2).stderr


def test_an_algorithm_that_knows_nothing_of_ranks_has_collectors():
    path = settings(plugin_path=BUILD / "example-plugins")
    train(3, HOLD, *path, "--learners", 1, "--iterations", 2, "--out", "run")
    assert metrics("run")[-1]["network/rollout_bytes"] > 0


def test_init_from_reaches_every_learner():
    flags = [*small("ppo"), *CPU]
    tandem("train", *flags, "--iterations", 2, "--out", "first")
    train(2, *flags, "--init-from", "first", "--iterations", 0, "--out", "run")
    assert policy("run") == policy("first")
    assert not any(name.startswith("rank_1/learner") for name in newest("run"))


def test_a_lone_process_loads_no_mpi():
    flags = ["train", *LINEAR, "--iterations", 1]
    loaded = tandem(*flags, env={"LD_DEBUG": "files"}).stderr
    assert "liblinear_learner" in loaded and "libmpi" not in loaded


FORK_LOGGER = r"""
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
static void log_fork(void) {
  void* mpi = dlopen("libmpi.so.40", RTLD_LAZY | RTLD_NOLOAD);
  int initialized = 0;
  if (mpi) ((int (*)(int*))dlsym(mpi, "MPI_Initialized"))(&initialized);
  fprintf(stderr, "fork %s MPI_Init\n", initialized ? "after" : "before");
}
__attribute__((constructor)) static void start(void) { pthread_atfork(log_fork, NULL, NULL); }
"""


@pytest.mark.skipif(not (PLUGINS / "accel_cuda").exists(), reason="there is no GPU to probe for")
def test_devices_are_probed_before_mpi_starts():
    Path("logger.c").write_text(FORK_LOGGER)
    subprocess.run(["cc", "-shared", "-fPIC", "logger.c", "-o", "logger.so"], check=True)
    preload = f"LD_PRELOAD={Path('logger.so').absolute()}"
    said = finish("-x", preload, *ranks(2, *small("ppo"), "--iterations", 1)).stderr
    assert "fork before MPI_Init" in said and "fork after MPI_Init" not in said


def test_ranks_that_mpi_cannot_join_are_refused_or_train_apart():
    flags = ["train", *LINEAR, "--iterations", 1]
    launched = {"SLURM_STEP_NUM_TASKS": "2", "OMPI_MCA_ess_singleton_isolated": "1"}
    assert "srun --mpi=pmix" in tandem(*flags, env=launched, status=2).stderr
    tandem(*flags, env=launched | {"TANDEM_COMM": "none"})


@pytest.mark.parametrize(
    ("method", "learners"), [("amp", 2), ("him", 2), ("hora", 2), ("hora", 1), ("rnd", 2)]
)
def test_what_adds_to_ppo_trains_on_two_ranks(method, learners):
    # A resume loads rank 0's state into both, so it agrees only if they had stayed equal.
    flags = [*ON_PPO[method], *CPU, "--learners", learners]
    train(2, *flags, "--iterations", 4, "--out", "whole")
    train(2, *flags, "--iterations", 3, "--out", "parts")
    train(2, "--resume", "parts", "--iterations", 4)
    assert_same_state("whole", "parts")
