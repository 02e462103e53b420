"""Writes the clip of g1_motion_tracking: the G1 stands on each foot in turn, and reaches out."""

from pathlib import Path

import mujoco
import numpy as np
from numpy.typing import NDArray

TASKS = Path(__file__).resolve().parents[1] / "plugins/tasks"
FRAMES_PER_SECOND = 30
SIDE_SECONDS = 4.0
FOOT_LIFT = 0.2
LEG_DOFS = 18  # the base's and both legs'

Vector = NDArray[np.float64]


def rise(time: float, start: float, end: float) -> float:
    """From 0 to 1, with no jump in velocity."""
    share = min(max((time - start) / (end - start), 0), 1)
    return share * share * (3 - 2 * share)


def solve_legs(model: mujoco.MjModel, data: mujoco.MjData, goals: Vector, roll: float) -> None:
    """Brings the soles, the centre of mass's x and y, and the pelvis's height to `goals`, with the
    feet level and the pelvis rolled."""
    for _ in range(30):
        mujoco.mj_kinematics(model, data)
        mujoco.mj_comPos(model, data)
        rows = np.zeros((6, 3, model.nv))
        turns = np.zeros((3, 3))
        for i, side in enumerate(("left", "right")):
            mujoco.mj_jacSite(model, data, rows[i], rows[3 + i], model.site(f"{side}_sole").id)
            mujoco.mju_quat2Vel(turns[i], data.body(f"{side}_ankle_roll_link").xquat, 1)
        mujoco.mj_jacSubtreeCom(model, data, rows[2], 1)
        rows[2, 2] = np.eye(model.nv)[2]
        mujoco.mj_jacBody(model, data, None, rows[5], 1)
        mujoco.mju_quat2Vel(turns[2], data.qpos[3:7], 1)
        turns[2, 0] -= roll
        errors = np.concatenate([goals - places(data), -turns]).ravel()
        change = np.zeros(model.nv)
        change[:LEG_DOFS] = np.linalg.solve(rows.reshape(-1, model.nv)[:, :LEG_DOFS], errors)
        mujoco.mj_integratePos(model, data.qpos, change, 0.5)


def places(data: mujoco.MjData) -> Vector:
    soles = [data.site(f"{side}_sole").xpos for side in ("left", "right")]
    return np.array([*soles, [*data.subtree_com[1, :2], data.qpos[2]]])


def main() -> None:
    model = mujoco.MjModel.from_xml_path(str(TASKS / "robots/g1.xml"))
    data = mujoco.MjData(model)
    mujoco.mj_resetDataKeyframe(model, data, 0)
    mujoco.mj_forward(model, data)
    standing = places(data)
    standing[:2, 2] = 0
    standing[2, 0] = standing[0, 0]

    frames = []
    for frame in range(round(2 * SIDE_SECONDS * FRAMES_PER_SECOND) + 1):
        turn, time = divmod(frame / FRAMES_PER_SECOND, SIDE_SECONDS)
        lifted = int(turn) % 2
        shift = rise(time, 0.1, 1.1) - rise(time, 3.0, 4.0)
        lift = rise(time, 1.0, 1.8) - rise(time, 2.3, 3.1)
        data.qpos[19:] = model.key_qpos[0, 19:]
        for i, side in enumerate(("left", "right")):
            if i == lifted:
                data.joint(f"{side}_shoulder_roll_joint").qpos += (0.9, -0.9)[i] * shift
            else:
                data.joint(f"{side}_shoulder_pitch_joint").qpos -= 1.3 * shift
        goals = standing.copy()
        goals[lifted] += lift * np.array([0.08, 0.7 * standing[1 - lifted, 1], FOOT_LIFT])
        goals[2, 1] = 0.9 * shift * standing[1 - lifted, 1]
        goals[2, 2] -= 0.02 * shift
        solve_legs(model, data, goals, (0.12, -0.12)[lifted] * shift)
        data.qpos[7:] = data.qpos[7:].clip(*model.jnt_range[1:].T)
        frames.append([*data.qpos[[0, 1, 2, 4, 5, 6, 3]], *data.qpos[7:]])

    joints = [model.joint(joint).name for joint in range(1, model.njnt)]
    header = ",".join(["x", "y", "z", "qx", "qy", "qz", "qw", *joints])
    path = TASKS / "motions/g1_step_and_reach.csv"
    np.savetxt(path, np.round(frames, 4) + 0.0, "%g", ",", header=header, comments="")


if __name__ == "__main__":
    main()
