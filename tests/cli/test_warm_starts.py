"""`--init-from` takes what fits, and the policy at first acts as it did."""

import json
import shutil
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import toy
from conftest import ALGORITHMS, RELEASES, TASKS, metrics, policy, read_checkpoint, settings, tandem

OLD = {"joint_pos": {}, "projected_gravity": {}}
# New inputs before, between and after the old.
NEW = {
    "base_ang_vel": {},
    "joint_pos": {},
    "joint_vel": {},
    "projected_gravity": {},
    "position": {},
}
OLD_COLUMNS = [*range(3, 11), *range(19, 22)]


def train(actor, out, iterations, *flags, critic="base_lin_vel", **options):
    task = toy.write(observations={"actor": actor, "critic": {critic: {}}})
    flags = ["--task", task, "--envs", 16, "--iterations", iterations, "--out", out, *flags]
    return tandem("train", *flags, **options)


def act(run, obs):
    session = onnxruntime.InferenceSession(policy(run))
    hidden = {
        one.name: np.full((len(obs), one.shape[1]), 0.1, np.float32)
        for one in session.get_inputs()[1:]
    }
    return session.run(["action"], {"obs": obs, **hidden})[0]


def random_rows(width):
    return np.random.default_rng(0).normal(0, 0.1, (16, width)).astype(np.float32)


def critic_of(run):
    state = read_checkpoint(max(Path(run, "checkpoints").iterdir()))
    return [
        value.tolist() for name, value in state.items() if name.startswith("learner/critic/layer")
    ]


@pytest.mark.parametrize(
    "choice", [*(f"--algo={name}" for name in ALGORITHMS), "--set=algorithm.memory=lstm"]
)
def test_new_inputs_change_nothing_at_first_and_are_then_learned(choice):
    train(OLD, "first", 2, choice)
    said = train(NEW, "next", 0, choice, "--init-from", "first").stdout
    assert "start at zero: base_ang_vel, joint_vel, position." in said
    obs = random_rows(25)
    assert act("next", obs) == pytest.approx(act("first", obs[:, OLD_COLUMNS]), abs=1e-5)

    tandem("train", "--resume", "next", "--iterations", 2)
    other = obs.copy()
    other[:, :3] += 1
    assert np.abs(act("next", obs) - act("next", other)).max() > 1e-4


def test_wider_layers_change_nothing_at_first():
    train(OLD, "first", 2, "--set=algorithm.actor_hidden=[16,8]")
    said = train(NEW, "next", 0, "--init-from", "first", "--set=algorithm.actor_hidden=[32,24]")
    assert "new hidden units" in said.stdout
    obs = random_rows(25)
    assert act("next", obs) == pytest.approx(act("first", obs[:, OLD_COLUMNS]), abs=1e-5)


def test_the_critic_is_loaded_only_if_it_fits():
    train(OLD, "first", 2)
    train(OLD, "untrained", 0)
    assert "critic is loaded" in train(OLD, "same", 0, "--init-from", "first").stdout
    assert critic_of("same") == critic_of("first") != critic_of("untrained")
    # These inputs are as many, and mean something else.
    said = train(OLD, "other", 0, "--init-from", "first", critic="position").stdout
    assert "inputs differ" in said and critic_of("other") == critic_of("untrained")
    said = train(OLD, "wide", 0, "--init-from", "first", "--set=algorithm.critic_hidden=[9]").stdout
    assert "no critic of this shape" in said
    assert policy("first") == policy("same") == policy("other") == policy("wide")


@pytest.mark.parametrize(
    ("actor", "flags", "named"),
    [
        ({"joint_pos": {}}, [], "projected_gravity"),
        (dict(reversed(OLD.items())), [], "joint_pos"),
        (NEW | {"joint_pos": {"scale": 2}}, [], "scale"),
        (NEW | {"joint_pos": {"history": 2}}, [], "joint_pos"),
        (OLD, settings(algorithm__actor_hidden=[8, 8]), "actor/"),
        (OLD, settings(algorithm__actor_hidden=[128, 64, 8]), "actor/"),
        (OLD, settings(algorithm__memory="gru"), "actor/"),
    ],
)
def test_an_actor_that_cannot_act_as_it_did_is_refused(actor, flags, named):
    train(OLD, "first", 0)
    said = train(actor, "next", 0, "--init-from", "first", *flags, status=2).stderr
    assert named in said and "first" in said and not Path("next").exists()


@pytest.mark.parametrize("algorithm", ["ppo", "flashsac"])
def test_a_released_run_gains_inputs(algorithm):
    shutil.copytree(RELEASES[0] / "runs" / algorithm, "old")
    tandem("export", "old")
    more = "--set=task.observations.actor.more.term=joint_pos"
    tandem("train", "--init-from", "old", more, "--iterations", 0, "--out", "new")
    *old, added = json.loads(Path("new/export/policy.json").read_text())["observations"]
    width = sum(entry["width"] for entry in old)
    obs = random_rows(width + added["width"])
    assert act("new", obs) == pytest.approx(act("old", obs[:, :width]), abs=1e-5)


def test_a_flat_ground_policy_starts_a_rough_ground_run(finished):
    def start(task, *flags, **options):
        flags = ["--task", task, "--envs", 8, "--iterations", 0, *flags]
        return tandem("train", *flags, "--init-from", finished, **options)

    scan = '--set=task.observations.actor.height_scan={"points": [3, 2]}'
    said = start("go2_joystick_rough", scan, "--out", "rough").stdout
    assert (
        "default to that run's" in said and "zero: height_scan" in said and "inputs differ" in said
    )
    obs = random_rows(55)
    assert act("rough", obs) == pytest.approx(act(finished, obs[:, :49]), abs=1e-5)
    task = json.loads(Path("rough/manifest.json").read_text())["task"]
    assert task["action"]["scale"] == [0.25] * 12
    assert task["observations"]["actor"]["joint_vel"]["noise"] == 0.5
    tandem("train", "--resume", "rough", "--iterations", 1)
    assert metrics("rough")[0]["diverged"] == 0

    # What the user wrote is never replaced.
    assert (
        "action.scale"
        in start("go2_joystick_rough", "--set=task.action.scale=0.3", status=2).stderr
    )
    assert "action.scale" in start(TASKS / "tasks/go2_joystick_rough.json", status=2).stderr
