"""Clips are read as their headers say, and are checked against the model."""

import pickle
from pathlib import Path

import mujoco
import numpy as np
import pytest
import toy
from toy import HEIGHT, JOINTS

import tandem

BASE = ["x", "y", "z", "qx", "qy", "qz", "qw"]
TIME = np.arange(31)[:, None] / 30
ROWS = np.hstack(
    [
        TIME * [0.4, 0.1, 0] + [0, 0, HEIGHT],
        np.hstack([0 * TIME, 0 * TIME, np.sin(TIME / 4), np.cos(TIME / 4)]),
        TIME * [0.1, -0.2, -0.3, -0.4, 0.25, -0.1, -0.15, -0.5],
    ]
)
SWAPPED = [*range(7), 9, 10, 7, 8, 13, 14, 11, 12]
WXYZ = [0, 1, 2, 6, 3, 4, 5, *range(7, 15)]
DEGREES = np.hstack([ROWS[:, :7], np.degrees(ROWS[:, 7:])])
NAMES = np.array(BASE + JOINTS)


def csv(rows, *headers):
    return "".join(",".join(map(str, line)) + "\n" for line in [*headers, *rows.tolist()])


def load(content, name="clip.csv", **fields):
    """The frames, and the warnings."""
    if content is not None:
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    command = {"files": [name], "bodies": ["base"], **fields}
    env, said = toy.make(commands={"motion": command}, action={"term": "joint_residual"})
    return np.array(env.policy_description["frames"]), said


def with_first(column, rows=ROWS):
    return np.hstack([column, rows])


FORMS = {
    "wxyz": csv(ROWS[:, WXYZ], NAMES[WXYZ]),
    "long base names": csv(
        ROWS[:, WXYZ],
        [
            *(f"root_pos_{axis}" for axis in "xyz"),
            *(f"root_rot_{axis}" for axis in "wxyz"),
            *JOINTS,
        ],
    ),
    "the quaternion first": csv(
        np.hstack([ROWS[:, 3:7], ROWS[:, :3], ROWS[:, 7:]]), [*BASE[3:], *BASE[:3], *JOINTS]
    ),
    "suffixes": csv(ROWS[:, SWAPPED], [*BASE, *(f"{n.upper()}_joint" for n in NAMES[SWAPPED][7:])]),
    "a row of units": csv(ROWS[:, SWAPPED], NAMES[SWAPPED], [*"mmm", *"----", *["rad"] * 8]),
    "other units": csv(
        DEGREES * [*[100] * 3, *[1] * 12], NAMES, [*["cm"] * 3, *[""] * 4, *["deg"] * 8]
    ),
    "units in the names": csv(DEGREES, [*BASE, *(f"{joint} [deg]" for joint in JOINTS)]),
    "frames": csv(with_first(np.arange(31)[:, None]), ["Frame", *NAMES]),
    "frames with no header": csv(with_first(np.arange(31)[:, None])),
    "pandas": csv(with_first(np.arange(31)[:, None]), ["", *NAMES]),
    "rounded times": csv(with_first(TIME.round(3)), ["time", *NAMES]),
    "milliseconds": csv(with_first(1000 * TIME), ["t (ms)", *NAMES]),
    "times with no header": csv(with_first(TIME)),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_header_decides_how_columns_are_read(form):
    frames, said = load(FORMS[form])
    assert frames == pytest.approx(load(csv(ROWS))[0], abs=1e-6) and said == ""


def test_a_time_column_gives_the_rate():
    slow = load(csv(with_first(2 * TIME), ["time", *NAMES]))[0]
    assert slow == pytest.approx(load(csv(ROWS), frames_per_second=15)[0])


def test_degrees_are_recognised_by_the_limits():
    frames, said = load(csv(DEGREES))
    assert frames == pytest.approx(load(csv(ROWS))[0]) and "read as degrees" in said


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({2: 0.1}, "stays 0.10 m above the floor"),
        ({2: -0.08}, "m below the floor"),
        ({8: 0.5}, 'frame 1 has "fl_knee" 0.20 beyond its limits'),
    ],
)
def test_a_clip_that_the_robot_cannot_follow_is_named(change, named):
    rows = ROWS + [change.get(column, 0) for column in range(15)]
    said = load(csv(rows))[1]
    assert "clip.csv" in said and named in said


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (csv(ROWS, [*BASE, *"abcdefgh"]), 'such as "a", match no joint'),
        (csv(ROWS[:, WXYZ]), "look like wxyz"),
        (csv(ROWS * [*[100] * 3, *[1] * 12]), "give positions in metres"),
        (csv(ROWS * [*[1] * 7, *[-4] * 8]), "check the joint order"),
        (csv(np.hstack([ROWS, ROWS[:, -1:]]), [*NAMES, JOINTS[0]]), "several columns"),
    ],
    ids=range(5),
)
def test_a_doubtful_clip_is_refused_unless_the_task_insists(content, named):
    with pytest.raises(tandem.InputError, match=f"clip.csv: .*{named}"):
        load(content)
    assert named in load(content, strict=False)[1]


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (csv(with_first(TIME**2), ["time", *NAMES]), "time column is uneven"),
        (csv(ROWS, NAMES[1:]), "the header has 14 names"),
        (pickle.dumps({"fps": 30}), "Python pickle.*root_pos"),
    ],
    ids=range(3),
)
def test_an_unreadable_clip_is_refused_with_its_cause(content, named):
    with pytest.raises(tandem.InputError, match=named):
        load(content)


def save_npz(order, **more):
    model = mujoco.MjModel.from_xml_string(toy.MODEL)
    data, positions, quaternions = mujoco.MjData(model), [], []
    bodies = [1, 2, 4, 6, 8, 3, 5, 7, 9]
    for data.qpos in ROWS[:, WXYZ]:
        mujoco.mj_kinematics(model, data)
        positions.append(data.xpos[bodies])
        quaternions.append(data.xquat[bodies])
    joints = ROWS[:, 7:][:, order]
    np.savez(
        "clip.npz", fps=30, joint_pos=joints, body_pos_w=positions, body_quat_w=quaternions, **more
    )


def test_an_npzs_body_poses_tell_its_joint_order():
    expected = load(csv(ROWS))[0]
    for order in (range(8), [0, 2, 4, 6, 1, 3, 5, 7]):
        save_npz(order)
        assert load(None, "clip.npz")[0] == pytest.approx(expected)
    shuffled = [2, 3, 0, 1, 4, 7, 6, 5]
    save_npz(shuffled)
    with pytest.raises(tandem.InputError, match=r"joint order .* add joint_names"):
        load(None, "clip.npz")
    save_npz(shuffled, joint_names=np.array(JOINTS, "S")[shuffled])
    assert load(None, "clip.npz") == (pytest.approx(expected), "")
