"""tandem task new on mechanisms as they are built, and the checks that it makes of a draft."""

from pathlib import Path

import maker
import mujoco
import numpy as np
import pytest
from conftest import tandem, tandem_json
from maker import FLOOR, FOOT, KNEE, PAW, Draft, biped, dog, write

TROT = [0, 0.5, 0.5, 0]


def draft_of(text, *flags, out="mine/robot.json"):
    return Draft(write("robot.xml", text), *flags, out=out)


def test_filtered_and_geared_servos_are_driven_and_hold_the_pose():
    draft = draft_of(
        dog((KNEE, '<position joint="LEG_knee" kp="10" kv="0.3" gear="2" timeconst="0.03"/>'))
    )
    assert len(draft.pose) == 12 and "kp" not in draft.task["robot"]
    assert "timeconst" in draft.guesses and "fl_knee, fr_knee, hl_knee, hr_knee" in draft.guesses
    assert draft.task["action"]["delay_seconds"] == [0, 0.03]
    assert draft.task["presets"]["hardware"]["*"]["task"]["action"]["delay_seconds"] == [0, 0.06]
    assert draft.hold(expr="q('fl_knee')") == pytest.approx(draft.pose["fl_knee"], abs=0.12)
    # The scene holds it too, with no task.
    mujoco.mj_step(draft.model, draft.data, 400)
    assert draft.data.joint("fl_knee").qpos[0] == pytest.approx(draft.pose["fl_knee"], abs=0.12)


CRANK = """<body><joint name="LEG_crank" range="-2.2 0.3"/>
    <geom size="0.01" contype="0" mass="0.03"/>
    <body name="LEG_rod" pos="-0.04 0 0.04"><joint name="LEG_rod"/>
    <geom size="0.01" pos="0 0 -0.1" contype="0" mass="0.03"/></body></body>"""
PARALLELOGRAM = dog(
    (PAW + "</body>", PAW + "</body>" + CRANK),
    (KNEE, KNEE.replace("knee", "crank")),
    equality='<connect body1="LEG_rod" body2="LEG_shin" anchor="0 0 -0.2" solref="0.01 1"/>',
)


@pytest.mark.parametrize("crank", [None, -1])
def test_a_linkage_starts_closed_and_stands(crank):
    pose = ",".join(f"{leg}_hip=0.5,{leg}_crank={crank}" for leg in maker.CORNERS)
    draft = draft_of(PARALLELOGRAM, *(["--pose", pose] if crank else []))
    assert "Feet: fl_shin, fr_shin, hl_shin, hr_shin." in draft.guesses
    angle = draft.pose["fl_crank"]
    assert angle == pytest.approx(crank or -1.5, abs=0.1)
    assert draft.data.joint("fl_knee").qpos[0] == pytest.approx(angle, abs=1e-3)
    assert draft.data.joint("fl_rod").qpos[0] == pytest.approx(-angle, abs=1e-3)
    assert np.abs(draft.data.efc_pos[:12]).max() < 1e-4
    draft.hold()


WHEELED = dog(
    (
        PAW,
        '<body pos="0 0 -0.2"><joint name="LEG_wheel"/>'
        '<geom type="cylinder" size="0.05 0.01" zaxis="0 1 0"/></body>',
    ),
    (KNEE, KNEE + '<velocity joint="LEG_wheel" kv="0.5"/>'),
)


def test_wheels_keep_turning_and_the_legs_keep_their_gains():
    draft = draft_of(WHEELED)
    assert "kp" not in draft.task["robot"] and "gait" not in draft.task["commands"]
    action = [0.5] * 4 + [0] * 12
    assert draft.hold(action, expr="qd('fl_wheel')") == pytest.approx(5, rel=0.1)
    assert draft.hold(action, expr="pos('trunk')[0]") == pytest.approx(0.5, rel=0.2)


CART = f"""{maker.START}<worldbody><body name="trunk">
    <geom type="box" size="0.2 0.1 0.03" mass="5"/>
    <geom size="0.02" pos="0.18 0 -0.06"/>
    <body pos="-0.08 0.15 0"><joint name="left"/><geom size="0.08" mass="0.3"/></body>
    <body pos="-0.08 -0.15 0"><joint name="right"/><geom size="0.08" mass="0.3"/></body>
    </body></worldbody></mujoco>"""


BALANCER = f"""{maker.START}<worldbody><body name="trunk">
    <geom type="box" size="0.04 0.1 0.15" pos="0.01 0 0.25" mass="5"/>
    <body pos="0 0.15 0"><joint name="left"/><geom size="0.08" mass="0.3"/></body>
    <body pos="0 -0.15 0"><joint name="right"/><geom size="0.08" mass="0.3"/></body>
    </body></worldbody></mujoco>"""


@pytest.mark.parametrize(("model", "gamma"), [(CART, 0.97), (BALANCER, 0.99)], ids=["cart", "two"])
def test_only_a_robot_that_balances_on_wheels_looks_further_ahead(model, gamma):
    draft = draft_of(model, "--kind", "walking")
    assert draft.task["presets"]["default"]["ppo"]["algorithm"]["gamma"] == gamma


def test_a_cart_learns_to_drive():
    draft = draft_of(CART, "--kind", "walking")
    assert "Casters: 1 of" in draft.guesses
    tandem(
        "train", "--task", draft.file, "--preset", "hardware", "--iterations", 0, "--out", "hard"
    )
    tandem("train", "--task", draft.file, "--iterations", 60, "--out", "run")
    score = tandem_json("eval", "run", "--sim", "mujoco", "--set=task.episode_seconds=4")
    assert score["survived"] > 0.9 and score["scores/linear_error"] < 0.2
    assert score["scores/yaw_error"] < 0.2


def test_a_biped_bends_its_knees_lowers_its_arms_and_stands():
    draft = draft_of(biped())
    bend = np.arccos(1 - 0.05 * 0.54 / 0.5)
    legs = [draft.pose[f"left_{joint}"] for joint in ("hip", "knee", "ankle")]
    assert legs[1] == pytest.approx(2 * bend, abs=0.03) and abs(sum(legs)) < 0.005
    centre_of_mass = np.average(draft.data.xipos[:, 0], weights=draft.model.body_mass)
    assert draft.data.site("left_foot_sole").xpos[0] == pytest.approx(centre_of_mass, abs=0.01)
    assert draft.data.body("left_hand").xpos[2] < draft.data.body("trunk").xpos[2] - 0.1
    assert draft.task["robot"]["mirror"]["negate"] == ["left_roll", "left_tilt", "left_shoulder"]
    assert "it stands" in draft.guesses
    draft.hold(steps=200)


def test_a_mesh_foot_stands_as_its_box_does():
    corners = maker.words(maker.box_corners(0.08, 0.04, 0.01) + np.array([0.02, 0, -0.03]))
    mesh = ("<worldbody>", f'<asset><mesh name="foot" vertex="{corners}"/></asset><worldbody>')
    draft = draft_of(biped(mesh, (FOOT, '<geom type="mesh" mesh="foot"/>')))
    assert draft.pose == pytest.approx(draft_of(biped(), out="box/robot.json").pose, abs=0.005)
    assert draft.model.site("left_foot_sole").pos == pytest.approx([0.02, 0, -0.04], abs=1e-3)
    draft.hold()


@pytest.mark.parametrize(
    "text",
    [
        biped(lift=0.59),
        biped(
            (
                '<body name="trunk"><freejoint/>',
                '<body name="root"><freejoint/><body name="trunk" euler="0 0 3.14159265">',
            ),
            ("</worldbody>", "</body></worldbody>"),
        ),
        biped(
            (
                '<body name="trunk"><freejoint/>',
                '<body name="root"><freejoint/><body name="trunk" euler="-1.57079633 0 0">',
            ),
            ("</worldbody>", "</body></worldbody>"),
        ),
    ],
    ids=["on the ground", "facing back", "y up"],
)
def test_a_base_frame_that_is_not_the_trunks_is_replaced(text):
    draft, plain = draft_of(text), draft_of(biped(), out="plain/robot.json")
    assert "Base frame: " in draft.guesses and "Base frame: " not in plain.guesses
    assert draft.pose == pytest.approx(plain.pose, abs=0.005)
    assert draft.task["rewards"] == plain.task["rewards"]
    assert draft.data.body("left_foot").xpos == pytest.approx(
        plain.data.body("left_foot").xpos, abs=1e-3
    )
    draft.hold()


def test_the_legs_names_tell_front_from_back():
    draft = draft_of(biped((FOOT, FOOT.replace('pos="0.02', 'pos="-0.02'))))
    assert draft.data.site("left_foot_sole").xpos[0] < draft.data.body("left_foot").xpos[0]
    assert draft.data.body("left_foot").xpos[1] > 0 and "Base frame: " not in draft.guesses


def test_a_keyframe_that_is_no_stance_is_left_out():
    begging = "0 0 0.4 1 0 0 0" + " 0 -2 -1" * 2 + " 0 0.7 -1.4" * 2
    text = dog(("</mujoco>", f'<keyframe><key qpos="{begging}"/></keyframe></mujoco>'))
    draft = draft_of(text)
    assert "Keyframes: left out" in draft.guesses
    assert draft.pose == draft_of(dog(), out="plain/robot.json").pose
    kept = draft_of(text, "--feet", "hl_shin,hr_shin", out="kept/robot.json")
    assert kept.pose["fl_hip"] == -2


@pytest.mark.parametrize(
    "edit",
    [
        ('<body name="LEG_thigh">', '<body name="LEG_thigh" euler="0 1.570796 0">'),
        ("<worldbody>", '<size nkey="5"/><worldbody>'),
    ],
    ids=["level legs", "empty keyframes"],
)
def test_the_stance_does_not_depend_on_the_pose_in_the_file(edit):
    wide = ('range="-1 2"', 'range="-3 3"')
    draft, plain = draft_of(dog(edit, wide)), draft_of(dog(wide), out="plain/robot.json")
    assert draft.data.xpos == pytest.approx(plain.data.xpos, abs=1e-3)


def test_a_flat_bodys_inertia_survives_rounding():
    plate = '<inertial pos="0 0 0" mass="5" diaginertia="0.1000004 0.1000004 0.2000007"/>'
    draft_of(dog(("<freejoint/>", "<freejoint/>" + plate))).hold()


def test_an_origin_to_one_side_still_trots():
    aside = (
        ("<freejoint/>", '<freejoint/><body pos="0 0.15 0">'),
        ("</worldbody>", "</body></worldbody>"),
    )
    draft = draft_of(dog(*aside))
    assert (
        draft.task["rewards"]["gait_contact"]["offsets"] == TROT and "mirror" in draft.task["robot"]
    )


def test_a_model_with_one_solver_iteration_gets_enough():
    draft = draft_of(dog(("<worldbody>", '<option iterations="1" ls_iterations="4"/><worldbody>')))
    assert draft.model.opt.iterations == 100 and "Solver: " in draft.guesses
    draft.hold(sim="mujoco")


@pytest.mark.parametrize(
    ("ground", "height"),
    [
        ('<geom type="plane" size="1 1 1" pos="0 0 -0.3" conaffinity="1"/>', -0.3),
        ('<geom type="box" size="9 9 0.1" conaffinity="1"/>', 0.1),
        ('<geom type="hfield" hfield="mound" conaffinity="1"/>', 0.2),
    ],
)
def test_the_feet_start_on_the_models_own_ground(ground, height):
    mound = '<hfield name="mound" nrow="4" ncol="4" size="6 6 0.2 0.1" '
    mound += 'elevation="0 0 0 0 0 1 1 0 0 1 1 0 0 0 0 0"/>'
    draft = draft_of(dog((FLOOR, ground), ("<worldbody>", f"<asset>{mound}</asset><worldbody>")))
    assert "Floor: " not in draft.guesses
    assert draft.data.site("fl_shin_sole").xpos[2] == pytest.approx(height, abs=1e-3)
    draft.hold()


def test_pairs_may_name_the_floor_that_it_lacks():
    pairs = maker.for_legs('<pair geom1="LEG_paw" geom2="ground"/>')
    draft = draft_of(dog((FLOOR, ""), ("<equality>", f"<contact>{pairs}</contact><equality>")))
    assert draft.model.npair == 4 and draft.model.geom_type.tolist().count(0) == 1
    draft.hold()


def test_a_heavy_load_stiffens_the_gains_and_weak_motors_get_a_warning():
    assert (
        "it stands"
        in draft_of(
            biped(('mass="4"/>', 'mass="4"/><geom size="0.05" pos="0 0 0.6" mass="9"/>'))
        ).guesses
    )
    weak = biped(('armature="0.01"', 'armature="0.01" actuatorfrcrange="-0.5 0.5"'))
    assert "with no action it falls" in draft_of(weak, out="weak/robot.json").guesses


def test_a_joint_that_no_action_moves_is_not_driven():
    draft = draft_of(
        biped(
            (
                'name="left_shoulder"',
                'name="left_shoulder" frictionloss="1000" solimpfriction="0.9999 0.9999 0.001"',
            )
        )
    )
    assert "does not move these joints, so they are not driven: left_shoulder" in draft.guesses
    assert "left_shoulder" not in draft.pose and "Mirror: none" in draft.guesses
    draft.hold()


def test_nothing_starts_inside_the_ground_and_other_overlaps_are_named():
    keel = '<body name="keel"><geom size="0.02" pos="0 0 -0.32"/></body>'
    post = '<geom name="post" size="0.05" pos="0.22 0 0.33" conaffinity="1"/>'
    draft = draft_of(dog((FLOOR, FLOOR + post), ("<freejoint/>", "<freejoint/>" + keel)))
    assert "keel reaches" in draft.guesses and "start inside each other: post and" in draft.guesses
    floor = draft.model.geom("floor").id
    assert all(one.dist > -1e-4 for one in draft.data.contact if floor in one.geom)


def test_feet_with_no_shapes_get_some():
    draft = draft_of(
        biped((FOOT, '<inertial pos="0 0 0" mass="0.2" diaginertia="1e-3 1e-3 1e-3"/>'))
    )
    assert "Feet: left_foot, right_foot" in draft.guesses and "had no shapes" in draft.guesses
    draft.hold()
    assert Path("mine/robot.scene.xml").read_text().count('type="box"') == 2
