"""Scores an exported walking policy on robots that differ from its model in many ways at once."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from walking import HIGHEST_COMMAND, LOWEST_COMMAND, Doubles

import tandem

WALKING_SECONDS, STANDING_SECONDS, SETTLING_SECONDS, WINDOW_SECONDS = 4, 3, 1, 0.5
KICK_SECONDS = 2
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


QUADRUPED, HUMANOID = Score(1 / 48, 0.15, 0.15, 0.06, 0.03), Score(2 / 48, 0.2, 0.25, 0.06, 0.05)


def flawed_task(run: Path, scene: Path | None, kick_speed: float, timestep: float) -> Any:
    task = json.loads((run / "manifest.json").read_text())["task"]
    task["robot"]["motor"] = {"corner_speed": 13.5, "no_load_speed": 30}
    if scene:
        task["robot"]["model"] = str(scene.resolve())
    task.pop("randomisation_ramp", None)
    task["action"] |= {"delay_seconds": [0.004, 0.024], "delay_in_substeps": True}
    shift = [-0.025, 0.025]
    events = {
        "strength": {"scale": [0.85, 1.1]},
        "encoder_bias": {"add": [-0.015, 0.015]},
        "friction": {"value": [0.4, 1.2]},
        "mass": {"add_share": [-0.03, 0.15]},
        "center_of_mass": {"x": shift, "y": shift, "z": shift},
        "kick": {"speed": kick_speed, "pause_seconds": [KICK_SECONDS, 2 * KICK_SECONDS]},
    }
    actor = task["observations"]["actor"]
    for entry in actor.values():
        entry["noise"] = NOISE.get(entry["term"], 0)
    return task | {
        "physics_dt": timestep,
        "episode_seconds": 100,
        "events": events,
        "rewards": {"alive": {"weight": 1}},
        "scores": {},
        "curricula": {},
        "terminations": {"tilt": {"degrees": 60}},
        "observations": {"actor": actor, "critic": {"base_lin_vel": {}, "base_ang_vel": {}}},
    }


def score(
    run: Path,
    scene: Path | None,
    kick_speed: float,
    episodes: int = 96,
    sim: str = "mujoco",
    timestep: float = 0.002,
) -> Score:
    """Each episode follows two commands through kicks, and then stands."""
    env = tandem.make(flawed_task(run, scene, kick_speed, timestep), episodes, sim, threads=1)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    policy = onnxruntime.InferenceSession(run / "export/policy.onnx", options)
    hidden = {
        port.name: np.zeros((episodes, port.shape[1]), np.float32)
        for port in policy.get_inputs()[1:]
    }
    outputs = ["action", *(name.removesuffix("_in") + "_out" for name in hidden)]
    commands = np.random.default_rng(0).uniform(LOWEST_COMMAND, HIGHEST_COMMAND, (3, episodes, 3))
    commands[2] = 0
    env.set_command("velocity", commands[0])
    obs = env.reset(seed=1)[0]
    lowest = env.state().qpos[:, 2] / 2
    is_up, actions = np.ones(episodes, bool), []
    errors: list[Doubles] = []
    for command, seconds in zip(commands, [WALKING_SECONDS] * 2 + [STANDING_SECONDS], strict=True):
        env.set_command("velocity", command)
        speeds = []
        for _ in range(round(seconds / env.control_dt)):
            action, *states = policy.run(outputs, {"obs": obs, **hidden})
            hidden = dict(zip(hidden, states, strict=True))
            obs, _, fell, _, info = env.step(action)
            is_up &= ~fell & (env.state().qpos[:, 2] > lowest)
            speeds.append(info["critic_obs"][:, [0, 1, 5]])
            actions.append(action)
        windows = np.reshape(speeds, (-1, round(WINDOW_SECONDS / env.control_dt), episodes, 3))
        errors.append(windows.mean(1)[round(SETTLING_SECONDS / WINDOW_SECONDS) :] - command)
    if not is_up.any():
        return Score(1, *[np.inf] * 4)
    walking, standing = np.concatenate(errors[:2])[:, is_up], errors[2][:, is_up]
    targets = np.array(actions)[:, is_up] * env.policy_description["action_scale"]
    values = (
        1 - is_up.mean(),
        np.linalg.norm(walking[..., :2], axis=2).mean(),
        np.abs(walking[..., 2]).mean(),
        np.abs(np.diff(targets, 2, axis=0)).mean(),
        np.median(np.linalg.norm(standing[..., :2], axis=2)),
    )
    return Score(*(round(float(value), 3) for value in values))
