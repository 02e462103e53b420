"""Formulas: their values beside NumPy's and MuJoCo's, their errors, and their mirror images."""

import json
import random
import re
import time
import warnings
from pathlib import Path

import mujoco
import numpy as np
import pytest
import toy
from conftest import ROOT, metrics, tandem_json
from conftest import tandem as run

import tandem

SIMS = ["simd", "mujoco", "motrix"]
ENVS = 27  # blocks of 16, 8 and 1
GOAL = {"goal": {"term": "uniform", "low": [-1, 0, 1], "high": [1, 1, 2]}}


def observing(*formulas, **entry):
    return {"actor": {f"f{i}": {"expr": text, **entry} for i, text in enumerate(formulas)}}


def walk(env, steps, seed=0):
    """Yields each step's actions and observations."""
    rng = np.random.default_rng(seed)
    for _ in range(steps):
        actions = rng.uniform(-1, 1, env.action_space.shape).astype(np.float32)
        yield actions, env.step(actions)[0]


def random_formula(rng, length, depth):
    """Its text, and the same as NumPy code over arrays of [envs, length]."""
    if depth == 0:
        number = str(round(rng.uniform(0.1, 3), 2))
        leaves = {
            1: [(number, f"(zero + {number})"), ("time", "time"), ("q[-2]", "q[:, -2:-1]")],
            3: [("command('goal')", "goal"), ("qd[1:4]", "qd[:, 1:4]"), ("q[::3]", "q[:, ::3]")],
            8: [("q", "q"), ("qd", "qd"), ("action", "action")],
        }
        return rng.choice(leaves[length])

    def part(size=length):
        return random_formula(rng, size, rng.randrange(depth))

    (a, x), (b, y), (c, z) = part(), part(rng.choice([1, length])), part(rng.choice([1, length]))
    name = rng.choice(["abs", "sin", "cos", "tanh"])
    sign = rng.choice("+-*")
    test = rng.choice(["<", "<=", ">", ">=", "==", "!="])
    both = rng.choice(["and", "or"])
    choices = [
        (f"({a} {sign} {b})", f"({x} {sign} {y})"),
        (f"({b} - {a} * {c} - -{a}**2)", f"({y} - {x} * {z} - -{x}**2)"),
        (f"({a} / (1 + abs({b})))", f"({x} / (1 + abs({y})))"),
        (f"{name}({a})", f"np.{name}({x})"),
        (f"(sqrt(abs({a})) ** 1.5)", f"(np.sqrt(abs({x})) ** 1.5)"),
        (f"log(1 + exp(-abs({a})))", f"np.log(1 + np.exp(-abs({x})))"),
        (f"atan2({a}, 1 + abs({b}))", f"np.arctan2({x}, 1 + abs({y}))"),
        (f"({a} {test} 0.123)", f"(1.0 * ({x} {test} 0.123))"),
        (f"(-0.31 < {a} <= 0.77)", f"(1.0 * ((-0.31 < {x}) & ({x} <= 0.77)))"),
        (
            f"({a} > 0.21 {both} not {b} > 0.43)",
            f"(1.0 * np.logical_{both}({x} > 0.21, ~({y} > 0.43)))",
        ),
        (f"where({b} > 0.37, {a}, {c})", f"np.where({y} > 0.37, {x}, {z})"),
        (f"clip({a}, -0.5, {b})", f"np.clip({x}, -0.5, {y})"),
        (f"min({b}, {a})", f"np.minimum({y}, {x})"),
        (f"max({a}, {b})", f"np.maximum({x}, {y})"),
    ]
    if length == 1:
        size, name = rng.choice([3, 8]), rng.choice(["sum", "mean", "min", "max"])
        (a, x), (b, y) = part(size), part(size)
        choices += [
            (f"{name}({a})", f"np.{name}({x}, 1, keepdims=True)"),
            (f"norm({a})", f"np.linalg.norm({x}, axis=1, keepdims=True)"),
            (f"dot({a}, {b})", f"np.sum({x} * {y}, 1, keepdims=True)"),
        ] * 2
    if length == 3:
        (b, y), (c, z), (d, w) = part(), part(1), part(1)
        choices += [
            (f"cross({a}, {b})", f"np.cross({x}, {y})"),
            (f"[{c}, {d}, ({a})[2]]", f"np.hstack([{z}, {w}, {x}[:, 2:]])"),
        ] * 2
    return rng.choice(choices)


@pytest.mark.parametrize("seed", range(3))
def test_random_formulas_agree_with_numpy(seed):
    rng = random.Random(seed)
    pairs = [random_formula(rng, rng.choice([1, 3, 8]), 4) for _ in range(100)]
    sections = {"commands": GOAL, "observations": observing(*(text for text, _ in pairs))}
    task = toy.write(**sections, divergence_limit=1e15)
    env = tandem.make(task, ENVS, threads=1, settings={"physics.plugin": "simd"})
    env.reset(seed=seed)
    for action, obs in walk(env, 3, seed):
        state = env.state()
        names = {"np": np, "q": state.qpos[:, 7:], "qd": state.qvel[:, 6:]}
        names |= {"action": np.float64(action), "goal": np.float64(state.commands["goal"])}
        names |= {"time": 0.02 * state.episode_step[:, None], "zero": np.zeros((ENVS, 1))}
        column = 0
        for text, code in pairs:
            expected = eval(code, names)
            found = obs[:, column : column + expected.shape[1]]
            assert found == pytest.approx(expected, rel=1e-5, abs=1e-6), text
            column += expected.shape[1]
        assert column == obs.shape[1]


@pytest.mark.parametrize(
    "text",
    [
        *("-2**2", "2**-1", "2**3**2", "1 - 2 - 3", "8 / 4 / 2", "2 + 3 * 4", "- - + 3"),
        *("not 1 == 2", "2 or 0 and 0", "2 and 3", "3 > 2 > 1", "(3 > 2) > 1", ".5e1 + 5. + 1E-1"),
        *("[1, 2, 3,][-1]", "max([1, 5, 3][:2])", " abs (\r\n-1\t)", "[1, 2, 3][3 - 2]"),
    ],
)
def test_operators_bind_as_in_python(text):
    env, _ = toy.make(observations=observing(text))
    assert env.reset()[0][0, 0] == pytest.approx(float(eval(text)))


@pytest.mark.parametrize("sim", SIMS)
@pytest.mark.parametrize("frame", ["base", "imu", "fl_shin", "geom:hr_foot"])
def test_frames_agree_with_mujoco(sim, frame):
    formulas = [f"{name}('{frame}')" for name in ("pos", "vel", "angvel", "quat")]
    formulas.append(f"local('{frame}', [1, 2, 3])")
    start = {"reset_base": {"z": 1, "any_orientation": True, "angular_velocity": [-2, 2]}}
    env, _ = toy.make(sim=sim, envs=3, observations=observing(*formulas), events=start)
    *_, (_, obs) = walk(env, 3)
    model = mujoco.MjModel.from_xml_path("toy.xml")
    data, twist = mujoco.MjData(model), np.zeros(6)
    kind = {"imu": "site", "geom:hr_foot": "geom"}.get(frame, "body")
    for index, row in enumerate(obs):
        data.qpos, data.qvel = env.state().qpos[index], env.state().qvel[index]
        mujoco.mj_forward(model, data)
        view = getattr(data, kind)(frame.removeprefix("geom:"))
        of_type = mujoco.mju_str2Type(kind.replace("body", "xbody"))
        mujoco.mj_objectVelocity(model, data, of_type, view.id, twist, 0)
        assert row[:9] == pytest.approx([*view.xpos, *twist[3:], *twist[:3]], abs=2e-4)
        rotation = np.zeros(9)
        mujoco.mju_quat2Mat(rotation, np.float64(row[9:13]))
        assert rotation == pytest.approx(view.xmat, abs=1e-4)
        assert row[13:] == pytest.approx(view.xmat.reshape(3, 3).T @ [1, 2, 3], abs=2e-4)


@pytest.mark.parametrize("sim", SIMS)
def test_a_dropped_robot_flies_and_then_bears_its_weight(sim):
    formulas = ["air_time('fl_foot')", "sum(force('*_foot'))", "force('body:base')", "qdd", "qd"]
    formulas += ["torque", "previous_action", "default_pos + dt"]
    drop = {"reset_base": {"z": 0.1}}
    env, _ = toy.make(sim=sim, observations=observing(*formulas), events=drop)
    rows = np.array([env.step(np.full((1, 8), 0.001 * i))[0][0] for i in range(60)])
    assert rows[:6, 0] == pytest.approx(0.02 * np.arange(1, 7)) and not rows[:6, 1].any()
    assert rows[-1, :3] == pytest.approx([0, 5.2 * 9.81, 0], rel=0.03)
    assert rows[1:, 3:11] == pytest.approx(np.diff(rows[:, 11:19], axis=0) / 0.02, abs=1e-3)
    assert rows[-1, 19:27] == pytest.approx(env.state().actuator_force[0], abs=1e-5)
    assert rows[-1, 27:] == pytest.approx([0.058] * 8 + [0.02] * 8)
    assert env.reset()[0][0, [0, *range(3, 11)]] == pytest.approx(0, abs=1e-4)


SENSORS = {
    "jointpos": 'joint="fl_knee"',
    "jointvel": 'joint="fl_knee"',
    "gyro": 'site="imu"',
    "velocimeter": 'site="imu"',
    "framepos": 'objtype="geom" objname="fl_foot" reftype="site" refname="imu"',
    "framezaxis": 'objtype="xbody" objname="fl_shin"',
    "frameangvel": 'objtype="site" objname="imu"',
    "framelinvel": 'objtype="body" objname="fl_shin"',
    "accelerometer": 'site="imu"',
    "clock": "",
    "subtreecom": 'body="base"',
    "actuatorpos": 'actuator="first" cutoff="0.01"',
}


@pytest.mark.parametrize("sim", SIMS)
def test_sensors_agree_with_mujoco_on_every_engine(sim):
    elements = "".join(f'<{kind} name="{kind}" {what}/>' for kind, what in SENSORS.items())
    edits = [
        toy.top(f"<sensor>{elements}</sensor>"),
        ('joint="fl_hip"', 'name="first" joint="fl_hip"'),
    ]
    start = {"reset_base": {"z": 1, "any_orientation": True, "angular_velocity": [-2, 2]}}
    formulas = observing(*(f"sensor('{name}')" for name in SENSORS))
    env, said = toy.make(*edits, sim=sim, envs=2, observations=formulas, events=start)
    assert ('sensor "accelerometer"' in said) == (sim != "mujoco") and "gyro" not in said
    *_, (_, obs) = walk(env, 3)
    model, state = mujoco.MjModel.from_xml_path("toy.xml"), env.state()
    data = mujoco.MjData(model)
    data.qpos, data.qvel, data.ctrl = state.qpos[1], state.qvel[1], state.ctrl[1]
    data.time = 0.06
    mujoco.mj_forward(model, data)
    assert obs[1] == pytest.approx(data.sensordata, abs=1e-3)


def test_a_sensor_that_depends_on_activations_needs_the_engine_that_has_them():
    model = toy.top(
        '<sensor><accelerometer name="a" site="imu"/><subtreecom name="c" body="base"/></sensor>'
        '<actuator><general joint="fl_hip" dyntype="filter"/></actuator>'
    )
    toy.make(model, sim="simd", observations=observing("sensor('c')"))
    toy.make(model, sim="mujoco", observations=observing("sensor('a')"))
    with pytest.raises(tandem.InputError, match=r'"a" depends on the activations.*--sim mujoco'):
        toy.make(model, sim="simd", observations=observing("sensor('a')"))


def test_an_actuators_sensors_are_in_the_models_units():
    geared = (
        '<position joint="fl_hip" kp="30" kv="0.5"/>',
        '<motor name="m" joint="fl_hip" gear="-3"/>',
    )
    sensors = toy.top(
        '<sensor><actuatorfrc name="f" actuator="m"/><actuatorpos name="p" actuator="m"/></sensor>'
    )
    formulas = observing("sensor('f')", "sensor('p') / (q[0] + 1e-12)")
    env, _ = toy.make(geared, sensors, action={"term": "joint_torque"}, observations=formulas)
    assert env.step(np.full((1, 8), 0.6))[0][0] == pytest.approx([-0.2, -3])


def test_a_star_takes_unnamed_geoms_and_one_that_never_collides_is_warned_of():
    ghost = ('name="trunk"', 'name="trunk" contype="0" conaffinity="0"')
    env, said = toy.make(ghost, observations=observing("force('*')", "force('trunk')"))
    assert env.observation_space.shape == (1, 11) and '"trunk" never touches' in said


@pytest.mark.parametrize(
    ("text", "place", "words"),
    [
        ("sum(torqe)", 5, 'did you mean "torque"'),
        ("1 + sqr(2)", 5, 'did you mean "sqrt"'),
        ("2 * pos('immu')[0]", 5, 'did you mean "imu"'),
        ("q('fl_nee')", 1, 'did you mean "fl_knee"'),
        ("force('base')", 1, '"body:base"'),
        ("command('gaol')[0]", 1, 'did you mean "goal"'),
        ("sensor('none')", 1, "unknown sensor"),
        ("pos('*_thigh')[0]", 1, "matches 4 objects"),
        ("sum(q + pos('imu'))", 7, "vectors of 8 and 3"),
        ("q[8]", 2, "the length is 8"),
        ("sum(q[2:20])", 6, "the length is 8"),
        ("q[time]", 2, "constant whole number"),
        ("clip(1, 2)", 1, "takes 3 arguments"),
        ("sum(cross(q, q))", 5, "vectors of 3"),
        ("pos(imu)", 5, "in quotes"),
        ("1 + 'imu'", 3, "needs numbers"),
        ("sum", 1, "is a function"),
        ("(1 + 2", 7, "expected ')'"),
        ("1 +", 4, "expected a value"),
        ("", 1, "expected a value"),
        ("q('a)", 6, "closing quote"),
        ("time ^ 2", 6, "**"),
        ("1 2", 3, "expected an operator"),
        ("1e999", 1, "too large"),
        ("__import__('os')", 1, "unknown function"),
        ("(" * 40 + "1" + ")" * 40, 34, "limit of 32"),
        ("-" * 4000 + "1", 34, "limit of 32"),
        ("1+" * 400_000 + "1", 4097, "limit of 4096"),
        ("q", None, "gives 8 values"),
        (
            "+".join(f"sum(sin(sin(sin([q,qd,qdd,action]*{i})))**3)" for i in range(93)),
            None,
            "20000",
        ),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_error_names_the_file_the_term_and_the_place(text, place, words):
    task = toy.write(commands=GOAL, rewards={"mine": {"expr": text, "weight": 1}})
    with pytest.raises(tandem.InputError) as caught:
        tandem.make(task)
    message = str(caught.value)
    assert "toy.json: rewards.mine.expr: " in message and words in message
    assert place is None or f"at character {place}:" in message


def test_damaged_formulas_are_refused_or_run():
    rng = random.Random(1)
    pieces = [*"()[],:'\"+-*/<>=!.e01 \\\n\u2212\0", "**", "q", "not ", " or ", "pos(", "'imu'"]
    accepted, start = 0, time.monotonic()
    task = toy.write(commands=GOAL)
    for _ in range(300):
        text = list(random_formula(rng, 3, 3)[0])
        for _ in range(rng.randrange(1, 4)):
            at = rng.randrange(len(text))
            text[at : at + rng.randrange(2)] = [rng.choice(pieces)]
        try:
            env = tandem.make(task, settings={"task.observations": observing("".join(text))})
            env.reset()
            accepted += 1
        except tandem.InputError as error:
            assert "observations.actor.f0.expr" in str(error)
    assert 0 < accepted < 200 and time.monotonic() - start < 60


SOMETIMES_NAN = "sqrt(where(time > 0.1 and q[0] > 0.02, -1, 0))"


@pytest.mark.parametrize("place", ["rewards", "terminations", "scores", "observations.actor"])
def test_a_formula_that_gives_nan_is_named_and_training_goes_on(place):
    entry = {"expr": SOMETIMES_NAN} | ({"weight": 1} if place == "rewards" else {})
    flags = ["--task", toy.write(), f"--set=task.{place}.bad={json.dumps(entry)}", "--envs", 16]
    said = run("train", *flags, "--iterations", 4, "--out", "run").stderr
    assert f"{place.removeprefix('observations.')}/bad gave NaN" in said
    rows = metrics("run")
    assert all(np.isfinite(list(row.values())).all() for row in rows) and len(rows) == 4
    assert (rows[-1]["diverged"] > 0) == (place != "scores")


def test_an_environment_in_python_names_it_too():
    env, _ = toy.make(rewards={"bad": {"expr": "1 / (time - 0.04)", "weight": 1}})
    assert np.isfinite(env.step(np.zeros((1, 8)))[1])
    with pytest.warns(tandem.TandemWarning, match="rewards/bad gave NaN"):
        _, reward, terminated, *_ = env.step(np.zeros((1, 8)))
    assert reward == 0 and terminated


def test_a_formula_that_is_always_nan_ends_the_run_with_its_name():
    task = toy.write(observations=observing("q", "log(-1 - time)"))
    assert "actor/f1 gave NaN" in run("train", "--task", task, "--out", "run", status=1).stderr


@pytest.mark.parametrize(
    ("entry", "has_image"),
    [
        ({"expr": "[tanh(qd / 10), clip(q - default_pos, -1, 1), action, time]"}, True),
        ({"expr": "[local('base', vel('base')), pos('imu')[2], sum(q**2)]"}, True),
        ({"expr": "[force('*_foot') > 1, air_time('body:*_shin'), qdd]"}, True),
        ({"expr": "local('base', pos('fl_foot') + pos('fr_foot'))"}, True),
        ({"expr": "q[0]"}, False),
        ({"expr": "q > 100"}, False),
        ({"expr": "clip(q, -50, 60)"}, False),
        ({"expr": "force('fl_foot') > 1e9"}, False),
        ({"expr": "command('goal')"}, False),
        ({"expr": "q", "scale": [1, 1, 2, 1, 1, 1, 1, 1]}, False),
        ({"expr": "command('goal')", "mirror": [1, -1, 1]}, True),
        ({"expr": "q[0:2]", "mirror": {"source": [1, 0]}}, True),
    ],
)
def test_symmetry_takes_a_formula_with_a_mirror_image(entry, has_image):
    observations = {"actor": {"mine": entry}}
    task = toy.write(robot={"mirror": toy.MIRROR}, commands=GOAL, observations=observations)
    flags = ["--task", task, "--set=algorithm.symmetry=true", "--iterations", 0, "--out", "run"]
    said = run("train", *flags, status=0 if has_image else 2).stderr
    if has_image:
        described = json.loads(Path("run/export/policy.json").read_text())
        assert described["observations"][0]["expr"] == entry["expr"]
    else:
        assert "actor/mine" in said and '"mirror"' in said and "turn this setting off" in said


def test_a_formula_replaces_a_stock_term_and_the_other_way_round():
    formula = {"task.rewards.base_height.expr": "pos('base')[2]"}
    env = tandem.make("go2_joystick_flat", settings=formula)
    env.reset()
    env.step(np.zeros((1, 12)))
    state = env.state()
    assert state.rewards["base_height"] == pytest.approx(-100 * 0.02 * state.qpos[:, 2])
    tandem.make("cartpole_swingup", settings={"task.rewards.effort.term": "torque"})


def test_a_policy_refuses_another_formula_and_a_run_with_formulas_resumes_exactly():
    formulas = observing("qdd / 100", "air_time('*_foot')", delay_seconds=[0, 0.05])
    flags = ["--task", toy.write(observations=formulas, episode_seconds=0.3), "--envs", 16]
    run("train", *flags, "--iterations", 4, "--out", "whole")
    run("train", *flags, "--iterations", 2, "--out", "parts")
    run("train", "--resume", "parts", "--iterations", 4)
    assert len({Path(one, "export/policy.onnx").read_bytes() for one in ("whole", "parts")}) == 1
    changed = "--set=task.observations.actor.f0.expr=qd"
    assert "qdd/100" in run("eval", "whole", changed, status=2).stderr
    run("eval", "whole", "--set=task.observations.actor.f0.expr=qdd/100", "--envs", 1)
    run("eval", "whole", "--set=task.scores.a.expr=[q, 1][0]", "--envs", 1)


def test_the_manuals_formulas_load():
    lines = re.findall(
        r"^\| [^|]+ \| `([^`]+)` \|",
        (ROOT / "docs/formulas.md").read_text().split("## Recipes")[1].split("\n## ")[0],
        re.M,
    )
    assert len(lines) >= 10
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        tandem.make("go2_joystick_flat", settings={"task.observations": observing(*lines)})


def test_the_cartpole_swings_up():
    run("train", "--task", "cartpole_swingup", "--iterations", 0, "--out", "new")
    said = run("train", "--task", "cartpole_swingup", "--out", "run").stdout
    assert "The actor observes 5 values: cart 0:2, pole 2:5" in said and "episode 8.0 s" in said
    assert tandem_json("eval", "new")["scores/success"] == 0
    assert tandem_json("eval", "run", "--envs", 256)["scores/success"] >= 0.95


def test_functions_of_the_episode_follow_it_and_restart_with_it():
    texts = ["q[0]", "initial(q[0])", "previous(q[0])", "peak(q[0])", "integral(q[0])"]
    texts += ["previous(integral(q[0]))", "peak(previous(q)[0])"]
    # A command runs twice in a step, and must agree with an observation.
    commands = {"all": {"expr": f"[{', '.join(texts)}, qdd[0]]"}}
    observations = observing(*texts, "qdd[0]", "command('all')")
    events = {"reset_joints": {"position": [-0.3, 0.3]}}
    env, _ = toy.make(
        envs=3, commands=commands, observations=observations, events=events, episode_seconds=0.12
    )
    rows = np.array([env.reset(seed=2)[0], *(obs for _, obs in walk(env, 11))])
    assert rows[..., :8] == pytest.approx(rows[..., 8:], abs=1e-4)
    for episode in (rows[:6], rows[6:]):
        q = episode[..., 0]
        before, total = np.r_[q[:1], q[:-1]], 0.02 * (q.cumsum(0) - q[0])
        expected = [q, 0 * q + q[0], before, np.maximum.accumulate(q), total]
        expected += [np.r_[total[:1], total[:-1]], np.maximum.accumulate(before)]
        assert episode[..., :7] == pytest.approx(np.stack(expected, -1), abs=1e-6)


def test_rotations_agree_with_mujoco():
    texts = ["quat('base')", "quat('fl_shin')", "rotation_error(quat('base'), -quat('fl_shin'))"]
    texts += ["rotate(quat('base'), [1, 2, 3])", "rotation_error(quat('base'), quat('base'))"]
    events = {
        "reset_base": {"z": 1, "any_orientation": True},
        "reset_joints": {"position": [-1, 1]},
    }
    env, _ = toy.make(envs=ENVS, observations=observing(*texts), events=events)
    for row in env.reset(seed=1)[0].astype(float):
        local, turn, turned = np.zeros((3, 3))
        mujoco.mju_subQuat(local, row[4:8], row[:4])
        mujoco.mju_rotVecQuat(turn, local, row[:4])
        mujoco.mju_rotVecQuat(turned, np.array([1.0, 2, 3]), row[:4])
        assert row[8:] == pytest.approx([*turn, *turned, 0, 0, 0], abs=1e-5)


@pytest.mark.parametrize(
    ("sections", "problem"),
    [
        ({"observations": observing("failed")}, "known only to rewards and scores"),
        ({"commands": {"c": {"expr": "action"}}}, "a command cannot read actions"),
        ({"observations": observing("rotate([1, 0, 0], [1, 0, 0])")}, "quaternions of 4 values"),
    ],
)
def test_a_name_is_refused_where_it_has_no_value(sections, problem):
    with pytest.raises(tandem.InputError, match=problem):
        toy.make(**sections)
