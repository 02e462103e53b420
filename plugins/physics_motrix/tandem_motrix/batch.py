"""A batch of environments. Each call into the engine covers many of them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .abi import WRENCH_WIDTH, Arrays, Doubles, Indices, Layout
from .actuators import Forces, make_servo
from .contacts import Contacts
from .engine import is_panic, motrixsim, use_threads
from .frames import Frames
from .model import Model
from .motors import Motors
from .variation import Variation
from .warm_start import WarmStart

# MuJoCo's limit. Beyond it, or not finite, a state has diverged.
LARGEST = 1e10


def are_sound(*tables: Doubles) -> NDArray[np.bool_]:
    # Nearly always all are, and whole tables are much quicker to search than their rows.
    if all(np.abs(table).max(initial=0) <= LARGEST for table in tables):
        return np.ones(len(tables[0]), bool)
    return np.asarray((np.abs(np.concatenate(tables, axis=1)) <= LARGEST).all(axis=1))


class Batch:
    """An environment that has diverged waits at the home state, where it cannot harm a step."""

    def __init__(self, model: Model, layout: Layout, arrays: Arrays) -> None:
        use_threads(layout.threads)
        self.model, self.layout, self.arrays = model, layout, arrays
        world = model.world.deepcopy()
        world.simulate_option.timestep = layout.timestep
        drives = model.built.low.actuators
        for actuator, kp, kd, takes_torque in layout.servos:
            make_servo(world.actuators[actuator], drives[actuator], kp, kd, takes_torque)
        self.contacts = Contacts(model, world, layout)
        self.built = world.build()
        self.forces = Forces(model, self.built, layout)
        self.motors = Motors(model, layout) if layout.motors else None
        self.last_ctrl = arrays.ctrl.copy()
        self.frames = Frames(model, layout)
        self.variation = Variation(model, self.built, layout)
        self.warm_start = WarmStart(model, self.built)
        self.everyone = np.arange(len(arrays.diverged))
        self.data = motrixsim.SceneData(self.built, batch=[len(self.everyone)])

    def reset(self, mask: NDArray[np.uint8]) -> None:
        arrays, rows = self.arrays, np.flatnonzero(mask)
        if len(rows) == 0:
            return
        qpos = arrays.qpos[rows]
        has_turn = np.all(qpos[:, self.model.quaternions].any(axis=2), axis=1)
        arrays.diverged[rows] = ~(
            are_sound(qpos, arrays.qvel[rows], arrays.parameters[rows]) & has_turn
        )
        self._check_inputs(rows)
        if self.layout.contacts:
            # Only a step finds contacts.
            trial = self.data[mask != 0]
            self._place(trial, rows)
            if not self._advance(trial, rows, 1):
                trial = self._advance_copy(rows, 1)
                self.data = self._copy(self.everyone)
            arrays.contacts[rows] = self.contacts(self.built, trial)
        chosen = self.data[mask != 0]
        self._place(chosen, rows)
        self._control(chosen, rows, 0)
        self._read_out(chosen, rows, 0)

    def step(self, substeps: int) -> None:
        arrays, rows = self.arrays, self.everyone
        self._check_inputs(rows)
        if self.layout.step_reads_qvel:
            self.data.set_dof_vel(self._unless_diverged(arrays.qvel, rows, 0).astype(np.float32))
        if not self._advance(self.data, rows, substeps):
            self.data = self._advance_copy(rows, substeps)
        arrays.qpos[:] = self.data.dof_pos.take(self.model.engine_column, 1)
        arrays.qvel[:] = self.data.dof_vel
        if self.layout.contacts:
            arrays.contacts[:] = self.contacts(self.built, self.data)
        if not (sound := are_sound(arrays.qpos, arrays.qvel)).all():
            arrays.diverged[~sound] = 1
            self.data = self._copy(rows)  # The warm start may not be finite.
        self._read_out(self.data, rows, self.layout.timestep)

    def restart(self) -> None:
        """From the arrays alone."""
        self.warm_start.clear(self.data)
        self._place(self.data, self.everyone)

    def _check_inputs(self, rows: Indices) -> None:
        arrays = self.arrays
        arrays.diverged[
            rows[~are_sound(arrays.ctrl.take(rows, 0), arrays.wrenches.take(rows, 0))]
        ] = 1

    def _unless_diverged(self, table: Doubles, rows: Indices, otherwise: Any) -> Doubles:
        values = table.take(rows, 0)
        values[self.arrays.diverged.take(rows) != 0] = otherwise
        return values

    def _place(self, data: Any, rows: Indices) -> None:
        arrays, model = self.arrays, self.model
        qpos = self._unless_diverged(arrays.qpos, rows, model.home_qpos)
        qpos[:, model.quaternions] /= np.linalg.norm(
            qpos[:, model.quaternions], axis=2, keepdims=True
        )
        dof_pos = np.empty(qpos.shape, np.float32)
        dof_pos[:, model.engine_column] = qpos
        dof_vel = self._unless_diverged(arrays.qvel, rows, 0).astype(np.float32)
        data.reset(self.built, dof_pos, dof_vel)
        self.variation.apply(data, arrays.parameters[rows])

    def _copy(self, rows: Indices) -> Any:
        data = motrixsim.SceneData(self.built, batch=[len(rows)])
        self._place(data, rows)
        return data

    def _control(self, data: Any, rows: Indices, substep: int) -> None:
        arrays = self.arrays
        with np.errstate(all="ignore"):
            self.last_ctrl[rows] = (
                self.motors.controls(arrays, rows, data, substep)
                if self.motors
                else arrays.ctrl[rows]
            )
        ctrl = self._unless_diverged(self.last_ctrl, rows, self.model.home_ctrl)
        if ctrl.size:
            data.actuator_ctrls = ctrl.astype(np.float32)

    def _advance(self, data: Any, rows: Indices, substeps: int) -> bool:
        """False if the engine panicked over a number, which leaves all of `data` in doubt."""
        wrenches = self._unless_diverged(self.arrays.wrenches, rows, 0).astype(np.float32)
        try:
            if not wrenches.any() and not self.motors:
                self._control(data, rows, 0)
                self.built.step_n(data, substeps)
                return True
            for substep in range(substeps):
                self._control(data, rows, substep)
                # A push lasts one substep.
                if wrenches.any():
                    self._push(data, wrenches.reshape(len(rows), -1, WRENCH_WIDTH))
                self.built.step(data)
            return True
        except BaseException as error:
            if is_panic(error):
                return False
            raise

    def _push(self, data: Any, wrenches: NDArray[np.float32]) -> None:
        self.built.forward_kinematic(data)
        for slot, body in enumerate(self.layout.pushed_bodies):
            if body != 0:
                link = self.built.get_link(body - 1)
                force, torque = np.split(wrenches[:, slot], 2, axis=1)
                # The engine pushes at the link's origin, though its manual says the centre of mass.
                centre = link.get_center_of_mass_override(data)
                arm = (link.get_rotation_mat(data) @ centre[..., None])[..., 0]
                link.add_external_force(data, force.copy(), local=False)
                link.add_external_torque(data, torque + np.cross(arm, force), local=False)

    def _advance_copy(self, rows: Indices, substeps: int) -> Any:
        """New data, stepped from the arrays. Those that make the engine panic have diverged."""
        if self._advance(data := self._copy(rows), rows, substeps):
            return data
        if len(rows) == 1:
            self.arrays.diverged[rows] = 1
        else:
            for half in np.array_split(rows, 2):
                self._advance_copy(half, substeps)
        if self._advance(data := self._copy(rows), rows, substeps):
            return data
        raise RuntimeError(f"it fails even from the home state of {self.model.path}")

    def _read_out(self, data: Any, rows: Indices, timestep: float) -> None:
        # The rows of diverged environments may hold anything.
        with np.errstate(all="ignore"):
            self.arrays.forces[rows] = self.forces(self.arrays, self.last_ctrl, rows, timestep)
        if self.layout.frames:
            self.arrays.frames[rows] = self.frames(self.built, data)
