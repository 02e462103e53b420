"""A task as a Gymnasium vector environment."""

import ctypes
import json
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from types import ModuleType
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from tandem import _arguments, _capi
from tandem._arguments import PathLike, Settings
from tandem.errors import InputError
from tandem.state import State, read_state

Floats = NDArray[np.float32]
Flags = NDArray[np.bool_]
Info = dict[str, Any]
Terms = PathLike | Mapping[str, Callable[..., ArrayLike]]


def _box(width: int) -> gymnasium.spaces.Box:
    return gymnasium.spaces.Box(-np.inf, np.inf, (width,), np.float32)


def _pointers(groups: dict[str, Floats]) -> Any:
    return (ctypes.c_void_p * len(groups))(*(array.ctypes.data for array in groups.values()))


def _info(critic_obs: Floats, groups: dict[str, Floats], mask: Flags) -> Info:
    """As in Gymnasium, a key with a leading underscore says which rows are valid."""
    info: Info = {"critic_obs": critic_obs, "_critic_obs": mask}
    if groups:
        info |= {"groups": groups | {f"_{name}": mask for name in groups}, "_groups": mask}
    return info


class VectorEnv(gymnasium.vector.VectorEnv[Floats, ArrayLike, NDArray[Any]]):
    """Made by `tandem.make`. An environment resets in the step that ends its episode.

    The engine writes each result straight into a new array, which later steps leave alone.
    """

    def __init__(self, settings: list[str], stagger: bool, render_mode: str | None = None) -> None:
        self._handle: _capi.Handle | None = _capi.Handle("env", settings)
        self._stagger = stagger
        info = self._handle.info
        self.metadata = {
            "autoreset_mode": gymnasium.vector.AutoresetMode.SAME_STEP,
            "render_modes": ["rgb_array"],
            "render_fps": 1 / info.control_dt,
        }
        self.render_mode = render_mode
        self.num_envs = info.envs
        self.task: str = info.task.decode(errors="replace")
        self.sim: str = info.sim.decode()
        self.control_dt: float = info.control_dt
        self.max_episode_steps: int = info.episode_steps
        self.policy_description: dict[str, Any] = json.loads(info.policy)
        self._layout: dict[str, Any] = json.loads(info.layout)
        # Each joint's first column in qpos, and in qvel.
        self.joint_columns = {name: tuple(at) for name, at in self._layout["joints"].items()}

        self.single_observation_space = _box(info.observation_width)
        self.single_critic_observation_space = _box(info.critic_observation_width)
        self.single_action_space = _box(info.action_width)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.single_group_spaces = {
            info.group_names[i].decode(errors="replace"): _box(info.group_widths[i])
            for i in range(info.group_count)
        }
        self._widths = (info.observation_width, info.critic_observation_width)
        self._action_shape = (info.envs, info.action_width)
        self._envs: int = info.envs

    def _open(self) -> _capi.Handle:
        if self._handle is None:
            raise InputError("the environment is closed; make another")
        return self._handle

    def _mask(self, name: str, mask: ArrayLike) -> Flags:
        return np.ascontiguousarray(_arguments.rows(name, mask, (self._envs,), "b"))

    def _new_observations(self) -> list[Floats]:
        return [np.empty((self._envs, width), np.float32) for width in self._widths]

    def _new_groups(self) -> dict[str, Floats]:
        return {
            name: np.empty((self._envs, *space.shape), np.float32)
            for name, space in self.single_group_spaces.items()
        }

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, Info]:
        """Begins new episodes, everywhere or where options["reset_mask"] is true.

        A seed also restarts the random numbers and curricula.
        """
        if options and set(options) != {"reset_mask"}:
            raise InputError(f'reset takes no options but "reset_mask", and got {options!r:.80}')
        obs, critic_obs = self._new_observations()
        groups = self._new_groups()
        outputs = _capi.EnvOutputs(
            observation=obs.ctypes.data,
            critic_observation=critic_obs.ctypes.data,
            groups=_pointers(groups),
        )
        args = _capi.EnvResetArgs(stagger=self._stagger, outputs=ctypes.pointer(outputs))
        if options:
            mask = self._mask("reset_mask", options["reset_mask"])
            args.mask = mask.ctypes.data
        if seed is not None:
            seed = _arguments.integer("seed", seed, 0, 2**64 - 1)
            args.seed = ctypes.pointer(ctypes.c_uint64(seed))
        super().reset(seed=seed)
        self._open().call("reset", ctypes.byref(args))
        return obs, _info(critic_obs, groups, np.ones(self._envs, bool))

    def step(self, actions: ArrayLike) -> tuple[Floats, Floats, Flags, Flags, Info]:
        """Compact float32 actions are read in place. docs/python.md lists the info's keys."""
        actions = _arguments.rows("actions", actions, self._action_shape)
        actions = np.require(actions, np.float32, ["C", "A"])
        obs, critic_obs = self._new_observations()
        final_obs, final_critic_obs = self._new_observations()
        groups, final_groups = self._new_groups(), self._new_groups()
        reward, end = np.empty(self._envs, np.float32), np.empty(self._envs, np.uint8)
        outputs = _capi.EnvOutputs(
            observation=obs.ctypes.data,
            critic_observation=critic_obs.ctypes.data,
            reward=reward.ctypes.data,
            end=end.ctypes.data,
            final_observation=final_obs.ctypes.data,
            final_critic_observation=final_critic_obs.ctypes.data,
            groups=_pointers(groups),
            final_groups=_pointers(final_groups),
        )
        self._open().call("step", actions.ctypes, ctypes.byref(outputs))

        info = _info(critic_obs, groups, np.ones(self._envs, bool))
        ended, diverged = end != 0, end == _capi.END_DIVERGED
        if ended.any():
            final_info = _info(final_critic_obs, final_groups, ended)
            final_info |= {"diverged": diverged, "_diverged": ended}
            info |= {"final_obs": final_obs, "_final_obs": ended}
            info |= {"final_info": final_info, "_final_info": ended}
        terminated = (end == _capi.END_TERMINATED) | diverged
        return obs, reward, terminated, end == _capi.END_TRUNCATED, info

    def metrics(self) -> dict[str, float]:
        """The mean rewards, scores and episodes since the last call, named as in metrics.jsonl."""
        text, handle = ctypes.c_char_p(), self._open()
        with handle.lock:
            handle.call("metrics", ctypes.byref(text))
            return dict(json.loads(text.value or b""))

    def state(self) -> State:
        """The physics and commands after any reset, and the terms of the last step's reward."""
        handle = self._open()
        with handle.lock:
            return read_state(handle, self._layout)

    def set_command(
        self, label: str, values: ArrayLike | None, mask: ArrayLike | None = None
    ) -> None:
        """Holds a command at one row, or one for each environment, from the next step or reset on.

        None releases it, at the task's next draw.
        """
        rows = None
        if values is not None and label in self._layout["commands"]:
            shape = (self._envs, self._layout["commands"][label][1])
            given = _arguments.rows("values", values, shape[-max(np.ndim(values), 1) :])
            rows = np.ascontiguousarray(np.broadcast_to(given, shape), np.float32).ctypes
        flags = None if mask is None else self._mask("mask", mask).ctypes
        self._open().call("hold_command", _arguments.path_bytes("label", label), rows, flags)

    def render(self, indices: Iterable[int] | None = None) -> tuple[Any, ...]:
        """An RGB image of [height, width, 3] for each of these environments, or for all."""
        handle, images = self._open(), []
        pixels = ctypes.POINTER(ctypes.c_uint8)()
        width, height = ctypes.c_int32(), ctypes.c_int32()
        for index in range(self._envs) if indices is None else indices:
            with handle.lock:
                index = _arguments.integer("an index", index, 0, self._envs - 1)
                handle.call("render", index, *map(ctypes.byref, (pixels, width, height)))
                image = np.ctypeslib.as_array(pixels, (height.value, width.value, 3))
                images.append(image[::-1].copy())
        return tuple(images)

    def close_extras(self, **kwargs: Any) -> None:
        self._handle = None


@contextmanager
def _user_code(terms: Terms | None) -> Iterator[PathLike | None]:
    """Functions reach the plugin as a module, which exists while the task is made."""
    if not isinstance(terms, Mapping):
        yield terms
        return
    module = ModuleType("terms")
    vars(module).update(terms)
    name = f"<terms {id(module)}>"
    sys.modules[name] = module
    try:
        yield name
    finally:
        del sys.modules[name]


def make(
    task: PathLike | Mapping[str, Any],
    num_envs: int = 1,
    sim: str | None = None,
    *,
    seed: int | None = None,
    threads: int | None = None,
    preset: str | None = None,
    stagger: bool = False,
    settings: Settings | None = None,
    terms: Terms | None = None,
    frames: Sequence[str] | None = None,
    contacts: Sequence[str] | None = None,
    render_mode: str | None = None,
) -> VectorEnv:
    """`task` is a name, a file or a task's JSON, and `settings` are fields of a run manifest.

    With `stagger`, first episodes are cut short at random, as in `tandem train`, so that time
    limits do not all fall in one step. `terms` is a file or a dict of the task's Python functions.
    `frames` and `contacts` list the names or patterns that `state()` reports.
    """
    if render_mode not in (None, "rgb_array"):
        raise InputError(f'render_mode is {render_mode!r:.80}; give "rgb_array" or None')
    chosen: dict[str, Any] = {"task": task, "envs": num_envs, "physics.plugin": sim}
    chosen |= {"seed": seed, "threads": threads, "preset": preset}
    chosen |= {"watch.frames": frames, "watch.contacts": contacts}
    with _user_code(terms) as code:
        fields = _arguments.assignments(settings, chosen | {"terms": code})
        return VectorEnv(fields, bool(stagger), render_mode)
