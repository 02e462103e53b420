"""Scores an exported walking policy on robots that differ from its model in many ways at once."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from walking import HIGHEST_COMMAND, LOWEST_COMMAND, WINDOW_SECONDS

import tandem

EPISODES = 96
# The robot stands for the first 2 s, follows two commands for 4 s each, and then stands again.
SECONDS = [2, 4, 4, 2]
KICK_SECONDS, SETTLING_SECONDS = 4, 1
NOISE = {"base_ang_vel": 0.2, "projected_gravity": 0.05, "joint_pos": 0.01, "joint_vel": 1.5}


@dataclass
class Score:
    falls: float  # a share of the episodes
    linear_error: float
    yaw_error: float
    chatter: float  # the mean size of the targets' second difference
    creep: float  # the speed at a zero command

    def passes(self, limits: "Score") -> bool:
        return all(value <= getattr(limits, name) for name, value in vars(self).items())


QUADRUPED = Score(0.021, 0.15, 0.15, 0.06, 0.03)
HUMANOID = Score(0.042, 0.2, 0.25, 0.06, 0.05)


def flawed_task(run: Path, kick_speed: float) -> Any:
    task = json.loads((run / "manifest.json").read_text())["task"]
    task["robot"]["motor"] = {"corner_speed": 13.5, "no_load_speed": 30}
    task.pop("randomisation_ramp", None)
    task["action"] |= {"delay_seconds": [0.004, 0.024], "delay_in_substeps": True}
    shift = [-0.025, 0.025]
    events = {
        "strength": {"scale": [0.85, 1.1]},
        "encoder_bias": {"add": [-0.015, 0.015]},
        "friction": {"value": [0.4, 1.2]},
        "mass": {"add_share": [-0.03, 0.15]},
        "center_of_mass": {"x": shift, "y": shift, "z": shift},
        "kick": {"speed": kick_speed, "pause_seconds": KICK_SECONDS},
    }
    actor = task["observations"]["actor"]
    for entry in actor.values():
        entry["noise"] = NOISE.get(entry["term"], 0)
    return task | {
        "physics_dt": 0.002,
        "episode_seconds": 100,
        "events": events,
        "rewards": {"alive": {"weight": 1}},
        "scores": {},
        "curricula": {},
        "terminations": {"tilt": {"degrees": 60}},
        "observations": {"actor": actor, "critic": {"base_lin_vel": {}, "base_ang_vel": {}}},
    }


def score(run: Path, kick_speed: float, scene: Path | None = None) -> Score:
    """On `scene`, or the run's own. The second after a kick or a new command is not scored."""
    task = flawed_task(run, kick_speed)
    if scene:
        task["robot"]["model"] = str(scene)
    env = tandem.make(task, EPISODES, "mujoco")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    policy = onnxruntime.InferenceSession(run / "export/policy.onnx", options)
    hidden = {
        port.name: np.zeros((EPISODES, port.shape[1]), np.float32)
        for port in policy.get_inputs()[1:]
    }
    outputs = ["action", *(name.removesuffix("_in") + "_out" for name in hidden)]
    commands = np.random.default_rng(0).uniform(LOWEST_COMMAND, HIGHEST_COMMAND, (4, EPISODES, 3))
    commands[[0, -1]] = 0
    env.set_command("velocity", commands[0])
    obs = env.reset(seed=1)[0]
    lowest = env.state().qpos[:, 2] / 2
    is_up, actions, misses = np.ones(EPISODES, bool), [], []
    for command, seconds in zip(commands, SECONDS, strict=True):
        env.set_command("velocity", command)
        for _ in range(round(seconds / env.control_dt)):
            action, *states = policy.run(outputs, {"obs": obs, **hidden})
            hidden = dict(zip(hidden, states, strict=True))
            obs, _, fell, _, info = env.step(action)
            is_up &= ~fell & (env.state().qpos[:, 2] > lowest)
            misses.append(info["critic_obs"][:, [0, 1, 5]] - command)
            actions.append(action)
    if not is_up.any():
        return Score(1, np.inf, np.inf, np.inf, np.inf)
    errors = np.reshape(misses, (-1, round(WINDOW_SECONDS / env.control_dt), EPISODES, 3)).mean(1)
    times, starts = WINDOW_SECONDS * np.arange(len(errors)), np.cumsum([0, *SECONDS])
    phase = np.searchsorted(starts, times, "right") - 1
    is_settled = np.minimum(times - starts[phase], times % KICK_SECONDS) >= SETTLING_SECONDS
    walking, standing = (
        errors[is_settled & np.isin(phase, own)][:, is_up] for own in ([1, 2], [3])
    )
    targets = np.array(actions)[:, is_up] * env.policy_description["action_scale"]
    values = (
        1 - is_up.mean(),
        np.linalg.norm(walking[..., :2], axis=2).mean(),
        np.abs(walking[..., 2]).mean(),
        np.abs(np.diff(targets, 2, axis=0)).mean(),
        np.linalg.norm(standing[..., :2], axis=2).mean(),
    )
    return Score(*(round(float(value), 3) for value in values))
