"""An event changes the physics as it says, or is warned about or refused by name."""

import numpy as np
import pytest
import toy
from toy import FEET, FLOOR, TRUNK

import tandem

SLOPE = {"gravity": {"x": 2}}
PAIRS = toy.top(
    "<contact>"
    + "".join(f'<pair geom1="{foot}" geom2="floor" friction="0.8 0.8"/>' for foot in FEET)
    + "</contact>"
)
MASSLESS_BASE = (
    TRUNK,
    f'<body name="shell" euler="0 0 1.5707963">{TRUNK}</body><inertial pos="0 0 0" mass="1e-6"'
    ' diaginertia="1e-9 1e-9 1e-9"/>',
)


@pytest.mark.parametrize("sim", ["simd", "mujoco"])
@pytest.mark.parametrize("geoms", [FEET, ["floor"], ["floor", *FEET, *FEET]])
def test_friction_scales_each_pair_once(sim, geoms):
    events = SLOPE | {"friction": {"geoms": geoms, "scale": 0.1}}
    env, _ = toy.make(PAIRS, sim=sim, events=events)
    assert toy.run(env, 50)[-3] == pytest.approx((2 - 0.08 * 9.81) / 2, abs=0.03)
    assert toy.run(toy.make(PAIRS, sim=sim, events=SLOPE)[0], 50)[-3] < 0.05


def test_an_engine_that_cannot_vary_a_pair_refuses():
    with pytest.raises(tandem.InputError, match="cannot randomise the friction of a <pair>"):
        toy.make(PAIRS, sim="motrix", events={"friction": {"geoms": FEET, "scale": 0.1}})


def floor_with(attributes):
    return FLOOR, FLOOR.replace("/>", f" {attributes}/>")


@pytest.mark.parametrize(
    ("edits", "sections", "named"),
    [
        ([floor_with('priority="1"')], {"friction": {"geoms": FEET, "scale": 2}}, "priority"),
        ([], {"friction": {"geoms": FEET, "scale": [0.2, 2]}}, "never below that geom's, 1"),
        (
            [("<option", '<option fricmix="min"')],
            {"friction": {"geoms": FEET, "scale": 2}},
            "never above",
        ),
        (
            [("<default>", '<default><geom condim="1"/>')],
            {"friction": {"geoms": FEET, "scale": 2}},
            "condim 1",
        ),
        (
            [('name="trunk"', 'name="trunk" contype="0" conaffinity="0"')],
            {"friction": {"geoms": ["trunk"], "scale": 2}},
            '"trunk" collides with nothing',
        ),
        ([(' kv="0.5"', "")], {"gains": {"kd": [0.5, 2]}}, "gains.kd: has no effect on fl_hip"),
        ([('armature="0.01"', "")], {"armature": {"scale": 2}}, "armature.scale: has no effect"),
        ([], {"mass": {"body": "world", "add": 1}}, "fixed to the world"),
        ([], {"push": {"body": "world", "force": 1, "pause_seconds": 1}}, "fixed to the world"),
        ([toy.top('<option><flag gravity="disable"/></option>')], SLOPE, "gravity: has no effect"),
    ],
)
def test_an_event_with_no_effect_is_named(edits, sections, named):
    assert named in toy.make(*edits, events=sections)[1]


@pytest.mark.parametrize(
    ("sections", "named"),
    [
        ({"robot": {"kp": [0, *[30] * 7]}}, "robot.kp: is 0 for fl_hip,"),
        ({"robot": {"default_pos": 0.5}}, '0.5 for "fl_knee" is outside its limits'),
        ({"action": {"scale": 0}}, "action.scale: is 0"),
    ],
)
def test_another_setting_with_no_effect_is_named(sections, named):
    assert named in toy.make(**sections)[1]


def test_events_that_work_and_the_shipped_tasks_give_no_warning(recwarn):
    friction = {"geoms": ["floor", *FEET], "scale": [0.2, 2]}
    events = {"friction": friction, "gains": {"kd": 2}, "armature": {"scale": 2}}
    assert toy.make(events=events)[1] == ""
    for task in ("go2_joystick_flat", "go2_joystick_rough", "g1_walk_flat", "g1_motion_tracking"):
        tandem.make(task)
    assert [str(one.message) for one in recwarn] == []


@pytest.mark.parametrize(
    ("on_base", "on_shell"),
    [
        ({"mass": {"scale": 3}}, {"mass": {"scale": 3}}),
        ({"mass": {"add": -2}}, {"mass": {"add": -2}}),
        ({"center_of_mass": {"x": 0.1}}, {"center_of_mass": {"y": -0.1}}),
    ],
)
def test_a_massless_link_stands_for_what_is_fixed_to_it(on_base, on_shell):
    def outcome(events):
        return toy.run(toy.make(MASSLESS_BASE, events=SLOPE | events)[0], 10)

    named = {term: settings | {"body": "shell"} for term, settings in on_shell.items()}
    assert outcome(on_base) == pytest.approx(outcome(named), abs=1e-5)
    assert np.abs(outcome(on_base) - outcome({})).max() > 1e-3


@pytest.mark.parametrize(
    "events",
    [
        {"mass": {"add": [-4.001, 100]}},
        {"mass": {"scale": [0.5, 2], "add": [-2.5, 0]}},
        {"mass": {"add": [-3, 0]}, "more": {"term": "mass", "add": [-3, 0]}},
    ],
)
def test_a_mass_that_can_go_negative_is_refused_at_set_up(events):
    with pytest.raises(tandem.InputError, match=r'add: can give the body "base" a mass of -'):
        tandem.make(toy.write(events=events))


def test_pushes_on_one_body_add_up():
    def moved(**pushes):
        events = {"gravity": {"z": 9.81}, "reset_base": {"z": 1}, **pushes}
        return toy.run(toy.make(events=events)[0], 40)[-3]

    slow = {"term": "push", "force": [5, 0, 0], "pause_seconds": 0.1, "seconds": 0.6}
    quick = {"term": "push", "force": [5, 0, 0], "pause_seconds": 0.04}
    apart = moved(slow=slow), moved(quick=quick)
    assert min(map(abs, apart)) > 1e-3
    assert moved(slow=slow, quick=quick) == pytest.approx(sum(apart), rel=0.02)
