"""Recorded motions, as users have them."""

import json
import struct
import zipfile
from pathlib import Path

import mujoco
import numpy as np
import pytest
from conftest import TASKS, tandem_json
from conftest import tandem as run

import tandem

TASK = "g1_motion_tracking"
JOINTS = json.loads((TASKS / f"tasks/{TASK}.json").read_text())["robot"]["joints"]
HEADER = ["x", "y", "z", "qx", "qy", "qz", "qw", *JOINTS]
SLOPES = np.linspace(-0.3, 0.3, 29)


def motion(rate):
    """One second, in which the base walks and turns and each joint moves at its own speed."""
    time = np.arange(rate + 1)[:, None] / rate
    angles = np.hstack([0 * time + 0.1, 0 * time - 0.2, 2.5 + time])  # about x, y and z
    quaternions = np.zeros((len(time), 4))
    for quaternion, euler in zip(quaternions, angles, strict=True):
        mujoco.mju_euler2Quat(quaternion, euler, "XYZ")
    return time * [0.5, 0.2, 0] + [0.1, 0, 0.8], angles, quaternions, time * SLOPES


def unitree(rate=30):
    position, _, quaternion, joints = motion(rate)
    return np.hstack([position, np.roll(quaternion, -1, axis=1), joints])


def bones():
    position, angles, _, joints = motion(120)
    return np.hstack(
        [np.arange(5, 126)[:, None], 100 * position, np.degrees(np.hstack([angles, joints]))]
    )


def npz(rate=50):
    position, _, quaternion, joints = motion(rate)
    bodies = {"body_pos_w": position, "body_quat_w": quaternion}
    stacked = {key: np.stack([0 * value, value], 1) for key, value in bodies.items()}
    return {"fps": np.int32([rate]), "joint_pos": np.float32(joints), **stacked}


def as_text(rows, header=None, separator=","):
    lines = [header] if header else []
    return "".join(separator.join(map(str, line)) + "\n" for line in [*lines, *rows.tolist()])


def load(name, content=None, **fields):
    """Each control step's joint positions and velocities, and the anchor's pose."""
    if content is not None:
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    command = {"files": [name], "anchor": "pelvis", **fields}
    env = tandem.make(TASK, settings={"task.commands.motion": command})
    frames = np.reshape(env.policy_description["frames"], (-1, 65))
    frames[:, -4:] *= np.sign(frames[:, -1:])
    return frames


def assert_is_the_motion(frames):
    position, _, quaternion, joints = motion(50)
    expected = np.hstack([joints, 0 * joints + SLOPES, position, quaternion])
    assert frames == pytest.approx(expected, abs=1e-4)


def flipping():
    rows = unitree()
    rows[::2, 3:7] *= -1
    return rows


BONES_HEADER = [
    "Frame",
    *(f"root_{kind}{axis}" for kind in ("translate", "rotate") for axis in "XYZ"),
]
BACKWARDS = [*range(7), *range(35, 6, -1)]
CSV = {
    "unitree": as_text(unitree()),
    "a header": as_text(unitree(), HEADER),
    "another header": as_text(unitree(), [f"c{i}" for i in range(36)]),
    "joints by name": as_text(unitree()[:, BACKWARDS], [HEADER[i].upper() for i in BACKWARDS]),
    "quaternions of either sign": as_text(flipping()),
    "bones": as_text(bones(), BONES_HEADER + [f"{joint}_dof" for joint in JOINTS]),
    "bones with no header": as_text(bones()),
    "from a spreadsheet": "\ufeffTake 3;;\r\n\r\n"
    + as_text(unitree(), HEADER, ";").replace(".", ",").replace("\n", ";\r\n;;\r\n"),
    "tabs": as_text(unitree(), HEADER, "\t"),
    "spaces": "# " + as_text(unitree(), HEADER, "  "),
}


@pytest.mark.parametrize("form", CSV)
def test_every_form_of_csv_gives_the_same_motion(form):
    assert_is_the_motion(load("clip.csv", CSV[form]))


def test_the_frame_rate_can_be_given():
    assert_is_the_motion(load("clip.csv", as_text(unitree(7)), frames_per_second=7))


def test_every_form_of_npz_gives_the_same_motion():
    plain = npz(60)
    worldless = plain | {key: plain[key][:, ::-1] for key in ("body_pos_w", "body_quat_w")}
    named = plain | {
        "body_names": np.array(["wörld", "pelvis"]),
        "joint_names": np.array(JOINTS[::-1]),
        "joint_pos": np.asfortranarray(np.hstack([np.ones((61, 7)), plain["joint_pos"][:, ::-1]])),
        "notes": np.array([{}], object),
    }
    for arrays in (npz(), worldless, named):
        for save in (np.savez, np.savez_compressed):
            save("clip.npz", **arrays)
            assert_is_the_motion(load("clip.npz"))


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ("", "no rows of numbers"),
        (as_text(unitree()[:, 1:]), "has 35 columns; the task's 29 joints need 36"),
        (as_text(unitree()[:1]), "less than two control steps"),
        (as_text(unitree()) + "1,2\n", "line 32: has 2 columns"),
        (as_text(unitree()).replace("0.8", "high", 1), "line 1: column 3 is no number"),
        (as_text(unitree()).replace("0.8", "nan", 1), "frame 1: has a number that is not finite"),
        (as_text(unitree()[:, ::-1]), "check the order of the columns"),
        (as_text(unitree(), [*HEADER[:-1], "other"]), f'names no joint "{JOINTS[-1]}"'),
        (as_text(np.delete(bones(), 9, 0)), "jumps to 15"),
        (as_text(unitree()).encode("utf-16"), "save it as CSV in UTF-8"),
    ],
    ids=range(10),
)
def test_a_wrong_csv_is_refused_with_its_cause(content, named):
    with pytest.raises(tandem.InputError, match=f"clip.csv: .*{named}"):
        load("clip.csv", content)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"fps": np.array(0)}, "fps: give one number"),
        ({"joint_pos": np.zeros(5)}, "joint_pos: give numbers of the shape"),
        ({"joint_pos": np.array([[None]])}, "joint_pos: .* not as objects"),
        ({"body_quat_w": np.zeros((3, 2, 4))}, "body_quat_w: give numbers of the shape"),
        ({"body_names": np.array(["a", "b"])}, 'has no "pelvis"'),
    ],
)
def test_a_wrong_npz_is_refused_with_its_cause(change, named):
    np.savez("clip.npz", **npz() | change)
    with pytest.raises(tandem.InputError, match=f"clip.npz: .*{named}"):
        load("clip.npz")


def test_a_damaged_npz_is_refused_or_read_right():
    np.savez_compressed("clip.npz", **npz())
    whole, random, refused = Path("clip.npz").read_bytes(), np.random.default_rng(1), 0
    for trial in range(60):
        data = bytearray(whole[: random.integers(len(whole))] if trial % 3 == 0 else whole)
        data[-random.integers(1, min(len(data), 600))] ^= 0xFF
        try:
            assert_is_the_motion(load("clip.npz", bytes(data)))
        except tandem.InputError:
            refused += 1
    assert refused > 30


def test_an_npz_with_a_zip64_directory_is_read(monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 0)
    for save in (np.savez, np.savez_compressed):
        save("clip.npz", **npz())
        assert b"PK\6\6" in Path("clip.npz").read_bytes()
        assert_is_the_motion(load("clip.npz"))


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
@pytest.mark.parametrize(
    ("offset", "value", "named"),
    [
        (8, struct.pack("<H", 1), "fps.npy is encrypted"),
        (10, struct.pack("<H", 9), "fps.npy has the unsupported ZIP compression method 9"),
        (16, struct.pack("<I", 1), "is cut short or damaged"),
        (24, struct.pack("<I", 100), "is cut short or damaged"),
        (24, struct.pack("<I", 200), "is cut short or damaged"),
        (24, struct.pack("<I", 2**30 - 200), "unpacks to over the limit of 1 GiB"),
    ],
    ids=["encrypted", "deflate64", "checksum", "too short", "too long", "too large in sum"],
)
def test_an_npz_that_cannot_be_unpacked_is_refused_with_its_cause(save, offset, value, named):
    """Changes one field of the first entry in the ZIP directory."""
    save("clip.npz", **npz())
    data = bytearray(Path("clip.npz").read_bytes())
    first = int.from_bytes(data[-6:-2], "little") + offset
    data[first : first + len(value)] = value
    with pytest.raises(tandem.InputError, match=f"clip.npz: {named}"):
        load("clip.npz", bytes(data))


def test_a_robot_placed_on_the_clip_has_no_error_and_the_clips_end_is_no_failure():
    Path("clip.csv").write_text(as_text(unitree() + 5 * np.eye(36)[2]))
    fields = {"task.commands.motion": {"files": ["clip.csv"], "sampling": "start"}}
    fields |= {"task.events": {"reset_base": None, "reset_joints": None, "gravity": {"z": 9.81}}}
    env = tandem.make(TASK, settings=fields | {"task.terminations.motion_lost": None})
    assert env.reset(seed=1)[0][0, :9] == pytest.approx([0, 0, 0, 1, 0, 0, 1, 0, 0], abs=1e-5)
    env.step(np.zeros((1, 29)))
    scores = env.metrics()
    assert scores["scores/body_error"] < 1e-3 and scores["rewards/body_linear_velocity"] > 0.99
    ends = [tuple(map(bool, env.step(np.zeros((1, 29)))[2:4])) for _ in range(49)]
    assert ends == [(False, False)] * 48 + [(False, True)]


def test_standing_still_loses_the_shipped_clip():
    clip = np.loadtxt(TASKS / "motions/g1_step_and_reach.csv", delimiter=",", skiprows=1)
    assert np.ptp(clip[:, 1]) > 0.2
    # With no gravity it cannot fall, and the feet alone tell that it did not follow.
    flags = ["--set=task.action.term=joint_position", "--set=task.events.gravity.z=9.81"]
    flags += ["--set=task.events.reset_base=null", "--set=task.action.scale=0"]
    flags += ['--set=task.commands.motion.end_effectors=["left_ankle_roll_link"]']
    run("train", "--task", TASK, *flags, "--iterations", 0, "--out", "run")
    assert tandem_json("eval", "run", "--envs", 4)["survived"] == 0
