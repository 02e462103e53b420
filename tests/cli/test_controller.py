"""The controller of deploy/ drives its stand-in, over DDS on loopback and in real time."""

import fcntl
import json
import re
import signal
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from conftest import BUILD, GO2, TASKS, tandem, wait_until

CONTROLLER = BUILD / "bin/tandem-controller"
STAND_IN = BUILD / "bin/tandem-stand-in"
pytestmark = pytest.mark.skipif(
    not CONTROLLER.exists(), reason="Cyclone DDS or ONNX Runtime's headers are missing"
)

G1 = TASKS / "robots/g1.xml"
# The tasks list the Go2's left legs first, and Unitree its right legs. The G1's orders agree.
GO2_JOINTS, G1_JOINTS = (
    json.loads((TASKS / f"tasks/{task}.json").read_text())["robot"]["joints"]
    for task in ("go2_joystick_flat", "g1_walk_flat")
)
GO2_MOTORS = [3, 4, 5, 0, 1, 2, 9, 10, 11, 6, 7, 8]
GO2_POSE = [0.1, 0.8, -1.5, -0.1, 0.8, -1.5, 0.1, 1, -1.5, -0.1, 1, -1.5]
G1_STAND_KP = [100, 100, 100, 150, 40, 40] * 2 + [200] * 3 + [40] * 14
COMMAND = {"term": "command", "width": 3, "scale": 1, "low": [-0.5, -0.4, -2], "high": [2, 0.8, 1]}
# A loaded machine may pause either program. The tests of the timeouts give their own.
FLAGS = {
    "state_timeout": 60,
    "inference_timeout": 60,
    "connect_timeout": 60,
    "listen_seconds": 0.1,
    "stand_seconds": 0.1,
    "exit_seconds": 0.2,
}


def write_export(body="action = Mul(wide, zero)", **changes):
    """A network in ONNX's text format. In `body`, `wide` is the forward command for each action."""
    policy = {"joints": GO2_JOINTS, "default_pos": GO2_POSE, "observations": [COMMAND]} | changes
    count = len(policy["joints"])
    policy = {
        **{"format": 3, "control_dt": 0.02, "action": "joint_position"},
        **{"action_scale": [0.1] * count, "kp": [35] * count, "kd": [0.5] * count},
        **policy,
    }
    inputs = {"obs": sum(entry["width"] for entry in policy["observations"])}
    outputs = {"action": count}
    for state in policy.get("memory", []):
        inputs[state["input"]] = outputs[state["output"]] = state["width"]

    def ports(widths):
        return ", ".join(f"float[1, {width}] {name}" for name, width in widths.items())

    zeros = ",".join("0" * count)
    model = onnx.parser.parse_model(f"""
        <ir_version: 8, opset_import: ["" : 17]>
        policy ({ports(inputs)}) => ({ports(outputs)})
        <float zero = {{0}}, float huge = {{1e15}}, int64[{count}] first = {{{zeros}}}>
        {{ wide = Gather <axis = 1> (obs, first) {body} }}""").SerializeToString()
    vectors = {name: np.zeros((1, width), np.float32) for name, width in inputs.items()}
    vectors |= zip(outputs, onnxruntime.InferenceSession(model).run(None, vectors), strict=True)
    Path("export").mkdir(exist_ok=True)
    Path("export/policy.onnx").write_bytes(model)
    Path("export/policy.json").write_text(json.dumps(policy))
    Path("export/test_vectors.json").write_text(json.dumps(vectors, default=np.ndarray.tolist))


def is_damping(state):
    return not any(state["kp"]) and state["kd"].count(3) in (12, 23, 29)


class Rig:
    """A stand-in and its controllers, in one DDS domain."""

    def __init__(self, domain):
        self.endpoint = ["--network", "lo", "--domain", str(domain)]
        self.processes = []

    def spawn(self, log, *words):
        with Path(log).open("w") as output:
            pipes = {"stdin": subprocess.PIPE, "stdout": output, "stderr": subprocess.STDOUT}
            self.processes.append(subprocess.Popen(list(map(str, words)), text=True, **pipes))
        return self.processes[-1]

    def start_robot(self, scene=GO2, flag="--lying"):
        flags = [flag, "--print-seconds", 0.02, *self.endpoint]
        self.robot = self.spawn("robot.log", STAND_IN, scene, *flags)
        self.states, self.offset = [], 0
        self.until(lambda state: True)

    def controller_words(self, export="export", **flags):
        flags = [f"--{name.replace('_', '-')}={value}" for name, value in (FLAGS | flags).items()]
        return [CONTROLLER, export, *self.endpoint, *flags]

    def start_controller(self, export="export", **flags):
        self.controller = self.spawn("controller.log", *self.controller_words(export, **flags))
        self.printed = 0
        self.expect("passive: connected")
        self.until(is_damping)

    def run_controller(self, **flags):
        words = self.controller_words(**flags)
        return subprocess.run(words, capture_output=True, text=True, timeout=100)

    def type(self, line):
        print(line, file=self.robot.stdin, flush=True)

    def read_states(self):
        with Path("robot.log").open() as log:
            log.seek(self.offset)
            text = log.read()
        text = text[: text.rfind("\n") + 1]
        self.offset += len(text)
        new = [json.loads(line) for line in text.splitlines() if line.startswith("{")]
        self.states += new
        return new

    def until(self, condition):
        """The first state from now on that meets the condition."""
        self.read_states()
        found = []
        wait_until(self.robot, lambda: found.extend(filter(condition, self.read_states())) or found)
        return found[0]

    def during(self, seconds):
        """The states of the next seconds, by the stand-in's clock."""
        start = self.until(lambda state: True)["time"]
        self.until(lambda state: state["time"] >= start + seconds)
        return [state for state in self.states if start <= state["time"] <= start + seconds]

    def expect(self, text):
        """Waits for the controller to print the text, after what was last expected."""
        log = Path("controller.log")
        wait_until(self.controller, lambda: text in log.read_text()[self.printed :])
        self.printed = log.read_text().index(text, self.printed) + len(text)

    def press(self, buttons, answer):
        self.type(f"hold {buttons}")
        self.expect(answer)
        self.type("hold")

    def stand(self, buttons="L2+A"):
        self.press(buttons, f"passive -> stand: {buttons}")
        self.expect("stand: ready")
        return self.until(lambda state: any(state["kp"]))

    def run_policy(self, buttons="Start"):
        stand_kp = self.until(lambda state: True)["kp"]
        self.press(buttons, f"stand -> policy: {buttons}")
        return self.until(lambda state: state["kp"] != stand_kp and any(state["kp"]))

    def start_go2_policy(self, **flags):
        self.start_robot()
        self.start_controller(**flags)
        self.stand()
        return self.run_policy()

    def assert_damped_by(self, cause):
        self.expect(f"policy -> passive: {cause}")
        self.until(is_damping)
        assert all(is_damping(state) and state["rejected"] == 0 for state in self.during(0.1))


@pytest.fixture
def rig():
    """Its domain is locked against other tests, and is neither the robots' 0 nor the default 1."""
    for domain in range(40, 100):
        with Path(tempfile.gettempdir(), f"tandem-dds-domain-{domain}").open("a") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                continue
            rig = Rig(domain)
            yield rig
            for process in rig.processes:
                process.kill()
                process.communicate()
            print(*(log.read_text()[-2000:] for log in Path().glob("*.log")), sep="\n")
            return
    pytest.fail("no DDS domain is free")


def test_it_stands_the_go2_up_walks_it_and_stops_it(rig):
    tandem("train", "--out", "run")
    rig.start_robot()
    rig.start_controller("run/export", stand_seconds=1)
    assert rig.during(0.3)[-1]["position"][2] < 0.15
    assert rig.stand()["kp"] == [60, 80, 80] * 4
    rig.until(lambda state: state["position"][2] > 0.27)
    assert rig.run_policy()["kp"] == [35] * 12

    def settled_velocity(sticks):
        rig.type(f"sticks {sticks}")
        rig.during(1)
        return np.mean([state["velocity"] for state in rig.during(1.5)], axis=0)

    # Past the dead band of 0.1, these are half of the trained 1.15 m/s, and all of -0.8 rad/s.
    assert settled_velocity("0.55 0 0") == pytest.approx([0.575, 0, 0], abs=0.25)
    assert settled_velocity("0 0 1") == pytest.approx([0, 0, -0.8], abs=0.3)
    assert settled_velocity("0.05 -0.05 0.05") == pytest.approx([0, 0, 0], abs=0.1)
    assert rig.states[-1]["position"][2] > 0.25
    rig.press("L2+B", "policy -> passive: L2+B")
    assert rig.until(lambda state: state["position"][2] < 0.2)["rejected"] == 0


def test_sticks_and_sensors_reach_the_network_and_its_actions_the_motors(rig):
    """The network returns its input, so the targets show the observations."""
    observations = [
        COMMAND,
        {"term": "gait_phase", "width": 4, "scale": 1, "frequency": 2, "offsets": [0, 0.5]}
        | {"at_zero_command": "zero"},
        {"term": "projected_gravity", "width": 3, "scale": [1, 1, 0.5], "frame": "imu"},
        {"term": "joint_pos", "width": 2, "scale": 1, "joints": ["FL_calf_joint", "RR_hip_joint"]},
    ]
    write_export("action = Identity(obs)", observations=observations)
    rig.start_go2_policy()

    def seen(state):
        return (np.array(state["target"])[GO2_MOTORS] - GO2_POSE) / 0.1

    def matches_sensors(state):
        offsets = np.array(state["q"])[GO2_MOTORS] - GO2_POSE
        expected = [-np.cos(state["tilt"]) / 2, offsets[2], offsets[9]]
        return seen(state)[9:] == pytest.approx(expected, abs=0.02) and abs(offsets[2]) > 0.05

    rig.until(matches_sensors)
    rig.type("sticks 0.55 1 -1")
    rig.until(lambda state: seen(state)[:3] == pytest.approx([1, -0.4, 1], abs=0.02))
    sines, cosines = np.split(np.array([seen(state)[3:7] for state in rig.during(0.5)]), 2, axis=1)
    assert np.hypot(sines, cosines) == pytest.approx(1, abs=0.02)
    assert sines[:, 0] == pytest.approx(-sines[:, 1], abs=0.02) and np.ptp(sines[:, 0]) > 0.2
    rig.type("sticks -1 -0.55 0.55")
    rig.until(lambda state: seen(state)[:3] == pytest.approx([-0.5, 0.4, -1], abs=0.02))
    rig.type("sticks 0.09 -0.09 0.09")
    rig.until(lambda state: seen(state)[:7] == pytest.approx(0, abs=0.001))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("tilt 1.6", "tilt of"),
        ("fault nan", "NaN or infinity in the state of FR_hip_joint"),
        ("fault silence", "stale state"),
        ("fault crc", "stale state"),
        ("fault frozen", "stale state"),
    ],
)
def test_a_fault_of_the_robot_ends_in_damping(rig, line, cause):
    write_export()
    rig.start_go2_policy(state_timeout=1.5 if cause == "stale state" else 60)
    rig.type(line)
    rig.assert_damped_by(cause)
    assert ("wrong CRC" in Path("controller.log").read_text()) == (line == "fault crc")


def test_after_a_fault_it_stands_only_at_a_new_press_with_the_fault_gone(rig):
    write_export()
    rig.start_go2_policy()
    rig.type("fault nan")
    rig.assert_damped_by("NaN")
    rig.type("hold L2+A")
    rig.expect("stays in passive: NaN")
    rig.type("fault none")
    assert all(map(is_damping, rig.during(0.3)))
    rig.type("hold Start")
    assert all(map(is_damping, rig.during(0.3)))
    rig.stand()


def test_a_press_during_an_outage_does_not_stand_it_up(rig):
    write_export()
    rig.start_go2_policy(state_timeout=1.5)
    rig.type("fault silence")
    rig.assert_damped_by("stale state")
    rig.type("hold L2+A")
    rig.type("fault none")
    assert all(map(is_damping, rig.during(0.5)))


@pytest.mark.parametrize(
    "body", ["low = Neg(wide) action = Sqrt(low)", "big = Mul(wide, huge) action = Sinh(big)"]
)
def test_an_action_that_is_not_finite_ends_in_damping(rig, body):
    write_export(body, target_low=[-3] * 12, target_high=[3] * 12)
    rig.start_go2_policy()
    rig.type("sticks 1 0 0")
    rig.assert_damped_by("NaN or infinity in the action")


ENDLESS_WITH_A_COMMAND = """
    most = ReduceMax <keepdims = 0> (wide)
    many = Mul(most, huge)
    turns = Cast <to = 7> (many)
    action = Loop(turns, "", wide) <body = turn (int64 i, bool go, float[1, 12] before)
        => (bool again, float[1, 12] after) { again = Identity(go) after = Neg(before) }>"""


def test_an_inference_that_never_ends_ends_in_damping(rig):
    write_export(ENDLESS_WITH_A_COMMAND)
    rig.start_go2_policy(inference_timeout=1.5)
    rig.type("sticks 1 0 0")
    rig.assert_damped_by("late inference")
    rig.stand()
    rig.press("Start", "stays in stand: an earlier inference is still running")
    rig.controller.terminate()
    assert rig.controller.wait(100) == 0


def test_inference_that_keeps_missing_its_period_ends_in_damping(rig):
    slow = "turn_count = Constant <value_float = 2e4> () many = Mul(most, turn_count)"
    write_export(ENDLESS_WITH_A_COMMAND.replace("many = Mul(most, huge)", slow), control_dt=0.004)
    rig.start_go2_policy(inference_timeout=1.5)
    rig.type("sticks 1 0 0")
    rig.assert_damped_by("late inference")


def test_it_keeps_the_stand_command_until_the_first_inference_ends(rig):
    write_export(ENDLESS_WITH_A_COMMAND)
    rig.start_robot()
    rig.start_controller()
    rig.stand()
    standing = rig.until(lambda state: [state["target"][i] for i in GO2_MOTORS] == GO2_POSE)
    rig.type("sticks 1 0 0")
    rig.press("Start", "stand -> policy")
    for state in rig.during(0.3):
        assert (state["target"], state["kp"]) == (standing["target"], standing["kp"])


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP", "SIGTSTP"])
def test_a_signal_ends_in_damping(rig, name):
    write_export()
    rig.start_go2_policy()
    rig.controller.send_signal(signal.Signals[name])
    assert rig.controller.wait(100) == 0
    assert f"policy -> passive: {name}" in Path("controller.log").read_text()
    rig.until(is_damping)


def test_the_stand_in_keeps_to_the_torque_limits(rig):
    write_export("action = Identity(wide)", action_scale=[0, 0, 10] * 4)
    rig.start_go2_policy(max_tilt=3)
    rig.type("band 0.3")
    rig.type("sticks 1 0 0")
    rig.until(lambda state: state["tau"][2::3] == [45.43] * 4)


def test_memory_is_fed_back_and_zeroed_on_entering_the_policy_state(rig):
    """The network remembers the highest forward command."""
    memory = [{"input": "h_in", "output": "h_out", "width": 12}]
    write_export("h_out = Max(h_in, wide) action = Identity(h_out)", memory=memory)
    fresh = rig.start_go2_policy()["target"]
    rig.type("sticks 1 0 0")
    raised = rig.until(lambda state: state["target"] != fresh)["target"]
    rig.type("sticks 0 0 0")
    assert rig.during(0.3)[-1]["target"] == raised
    rig.press("L2+B", "policy -> passive")
    rig.until(is_damping)
    rig.stand()
    assert rig.run_policy()["target"] == fresh


def test_the_g1_stands_in_its_band_and_runs_a_recurrent_policy(rig):
    flags = ["--set=algorithm.memory=lstm", "--set=task.observations.actor.joint_pos.history=3"]
    tandem("train", "--task", "g1_walk_flat", *flags, "--iterations", 0, "--out", "run")
    policy = json.loads(Path("run/export/policy.json").read_text())
    rig.start_robot(G1, "--band")
    rig.start_controller("run/export")
    rig.type("band 0.15")
    assert rig.stand("L2+up")["kp"] == G1_STAND_KP
    rig.until(lambda state: state["q"] == pytest.approx(policy["default_pos"], abs=0.1))
    assert rig.run_policy("R1+X")["kp"] == pytest.approx(policy["kp"], abs=1e-3)
    rig.type("sticks 1 0 0")
    assert len({tuple(state["target"]) for state in rig.during(0.5)}) > 1
    rig.press("L2+B", "policy -> passive")
    rig.type("band off")
    assert rig.until(lambda state: state["position"][2] < 0.5)["rejected"] == 0


def test_the_g1_with_23_joints_keeps_its_motor_indices_and_has_its_own_mode_machine(rig):
    absent = [13, 14, 20, 21, 27, 28]
    names = "|".join(G1_JOINTS[i] for i in absent)
    scene = re.sub(
        f'<[^<]*"({names})"[^>]*>|<keyframe>.*</keyframe>', "", G1.read_text(), flags=re.S
    )
    Path("g1.xml").write_text(scene)
    rig.start_robot("g1.xml", "--band")

    write_export(joints=G1_JOINTS, default_pos=[0] * 29)
    result = rig.run_controller()
    assert result.returncode == 1 and "mode_machine is 4, not the 5" in result.stderr
    assert rig.during(0.1)[-1]["accepted"] == rig.states[-1]["rejected"] == 0

    present = [i for i in range(29) if i not in absent][::-1]
    write_export(joints=[G1_JOINTS[i] for i in present], default_pos=[i / 200 for i in present])
    rig.start_controller()
    rig.stand("L2+up")
    state = rig.run_policy("R1+X")
    assert state["target"] == [0 if i in absent else i / 200 for i in range(27)]
    assert state["kp"] == [0 if i in absent else 35 for i in range(27)]


def test_it_does_not_start_beside_another_sender(rig):
    write_export()
    rig.start_go2_policy()
    result = rig.run_controller(listen_seconds=60)
    assert result.returncode == 1 and "another program is sending on rt/lowcmd" in result.stderr
    # The first would have gone passive on hearing a single command.
    assert rig.during(0.1)[-1]["kp"] == [35] * 12


def test_another_sender_that_starts_later_ends_in_damping(rig):
    write_export()
    rig.start_robot()
    paused = rig.spawn("paused.log", *rig.controller_words())
    rig.until(is_damping)
    paused.send_signal(signal.SIGSTOP)
    rig.start_controller()
    rig.stand()
    rig.run_policy()
    paused.send_signal(signal.SIGCONT)
    rig.assert_damped_by("another program is sending")


def test_it_does_not_start_without_a_valid_crc_unless_told_to(rig):
    write_export()
    rig.start_robot()
    rig.type("fault crc")
    rig.during(0.1)
    result = rig.run_controller(connect_timeout=0.5)
    assert result.returncode == 1 and "no state from a Go2 on rt/lowstate" in result.stderr
    assert rig.during(0.1)[-1]["accepted"] == 0
    rig.start_controller(ignore_crc="true")


def test_wrong_test_vectors_and_no_interface_send_nothing(rig):
    write_export()
    rig.start_robot()
    words = [CONTROLLER, "export", *rig.endpoint[2:]]
    assert "nothing was sent" in subprocess.check_output(words, text=True, timeout=100)

    vectors = json.loads(Path("export/test_vectors.json").read_text())
    vectors["action"][0][7] += 0.01
    Path("export/test_vectors.json").write_text(json.dumps(vectors))
    result = rig.run_controller()
    assert result.returncode == 2 and "test_vectors.json: action[0][7] disagrees" in result.stderr
    assert rig.during(0.1)[-1]["accepted"] == rig.states[-1]["rejected"] == 0


def observing(term, **fields):
    return {"observations": [{"term": term, "width": 3, "scale": 1, **fields}]}


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"joints": ["tail", *GO2_JOINTS[1:]]}, 'joints has "tail", which is no joint of the Go2'),
        ({"joints": G1_JOINTS[:12]}, "joints lacks waist_yaw_joint"),
        (observing("base_lin_vel"), "observations[0].term is base_lin_vel"),
        (observing("base_ang_vel", frame="FL_calf"), "observations[0].frame is FL_calf"),
        (observing("joint_pos"), "observations[0].width must be 12"),
        ({"observations": [COMMAND | {"command": "goal"}]}, "observations[0] is a command that"),
        ({"action": "joint_torque"}, "action is joint_torque"),
        ({"kp": [35] * 11}, "kp must be a list of 12"),
        ({"kp": [0] * 12}, "kp[0] would not hold the joint"),
        ({"format": 4}, "format is newer"),
    ],
)
def test_it_refuses_an_export_that_it_cannot_run(changes, reason):
    write_export(**changes)
    result = subprocess.run([CONTROLLER, "export"], capture_output=True, text=True)
    assert result.returncode == 2 and f"export/policy.json: {reason}" in result.stderr


def test_it_links_neither_the_trainer_nor_a_simulator():
    libraries = subprocess.check_output(["ldd", CONTROLLER], text=True)
    assert "libddsc" in libraries and not re.search("lib(tandem|torch|mujoco)", libraries)
