"""tandem task new reads files as their makers publish them."""

import shutil
from pathlib import Path

import maker
import mujoco
import numpy as np
import pytest
from conftest import tandem
from maker import TRUNK, URDF, Draft, write

import tandem as package


def with_mesh(address):
    return TRUNK, f'<mesh filename="{address}"/>'


def with_visual(address):
    visual = f'<visual><geometry><mesh filename="{address}"/></geometry></visual>'
    return '<link name="trunk">', '<link name="trunk">' + visual


def trunk_size(draft):
    """Along the world's axes."""
    geom = draft.model.body("trunk").geomadr[0]
    mesh = draft.model.mesh(draft.model.geom_dataid[geom])
    vertices = draft.model.mesh_vert[mesh.vertadr[0] :][: mesh.vertnum[0]]
    return np.ptp(vertices @ draft.data.geom_xmat[geom].reshape(3, 3).T, axis=0)


def refusal(model, *flags, **options):
    said = tandem(
        "task", "new", "--model", model, "--out", "no/task.json", *flags, status=2, **options
    )
    assert not Path("no").exists()
    return said.stderr


@pytest.mark.parametrize(
    ("name", "kind"),
    [("a.stl", None), ("a.STL", "ascii"), ("a b.obj", None), ("a.DAE", None), ("a.gltf", None)],
)
def test_each_format_of_mesh_gives_the_same_shape_and_moves_with_the_task(name, kind):
    maker.write_mesh(f"robot/{name}", kind)
    model = write("robot/dog.urdf", URDF, with_mesh(name))
    before = {file: file.read_bytes() for file in Path("robot").iterdir()}
    draft = Draft(model)
    assert trunk_size(draft) == pytest.approx([0.4, 0.14, 0.1], abs=1e-5)
    assert draft.model.body_mass.sum() == pytest.approx(12.4)
    assert {file: file.read_bytes() for file in Path("robot").iterdir()} == before
    Path("mine").rename("moved")
    tandem("train", "--task", "moved/robot.json", "--iterations", 0)


def test_an_mjcf_may_have_such_meshes_too():
    maker.write_mesh("robot/parts/a.stl", "ascii")
    maker.write_mesh("robot/parts/b.stl")
    assets = '<asset><mesh file="a.stl"/><mesh file="b.stl"/><mesh file="lost.stl"/></asset>'
    drawn = '<geom type="mesh" mesh="b" contype="0" mass="0"/>'
    drawn += '<geom type="mesh" mesh="lost" contype="0" mass="0"/>'
    text = maker.dog(
        ('angle="radian"/>', 'angle="radian" meshdir="parts"/>' + assets),
        ('type="box" size="0.2 0.07 0.05" mass="5"/>', 'type="mesh" mesh="a" mass="5"/>' + drawn),
    )
    draft = Draft(write("robot/dog.xml", text))
    assert trunk_size(draft) == pytest.approx([0.4, 0.14, 0.1], abs=1e-5)
    assert draft.model.nmesh == 2 and "left out: lost.stl" in draft.guesses


@pytest.mark.parametrize(
    ("mesh", "flags", "variables"),
    [
        ("ws/src/dog_description/meshes/a.stl", [], {}),
        ("ws/src/shapes/meshes/a.stl", [], {}),
        ("far/src/any/shapes/meshes/a.stl", ["--package-path", "far"], {}),
        ("far/any/shapes/meshes/a.stl", ["--package-path", "far/any/shapes/"], {}),
        ("far/any/shapes/meshes/a.stl", [], {"ROS_PACKAGE_PATH": "none:far"}),
        ("far/share/shapes/meshes/a.stl", [], {"AMENT_PREFIX_PATH": "far"}),
    ],
)
def test_a_package_is_found_nearby_by_a_flag_or_by_a_variable(mesh, flags, variables):
    maker.write_mesh(mesh)
    model = write(
        "ws/src/dog_description/urdf/dog.urdf", URDF, with_mesh("package://shapes/meshes/a.stl")
    )
    if flags or variables:
        assert "package://shapes/meshes/a.stl of the link trunk" in (said := refusal(model))
        assert "--package-path" in said
    assert Draft(model, *flags, env=variables).model.nmesh == 1


def test_meshes_of_one_name_in_two_folders_stay_apart():
    maker.write_mesh("robot/collision/a.stl")
    write(
        "robot/visual/a.obj",
        "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4",
    )
    draft = Draft(
        write("robot/dog.urdf", URDF, with_mesh("collision/a.stl"), with_visual("visual/a.obj"))
    )
    assert sorted(draft.model.mesh_vertnum) == [4, 8]


def test_a_visual_mesh_is_kept_for_the_viewer_and_no_engine_loads_it():
    maker.write_mesh("robot/a.dae")
    draft = Draft(write("robot/dog.urdf", URDF, with_visual("a.dae")))
    assert draft.model.nmesh == 1 and draft.model.geom_group.tolist().count(1) == 1
    shutil.rmtree("mine/robot.meshes")
    for sim in ("simd", "mujoco"):
        package.Physics("mine/robot.scene.xml", sim, 1)


def test_a_missing_or_broken_visual_mesh_is_a_warning():
    write("robot/broken.dae", "<COLLADA>")
    draft = Draft(
        write(
            "robot/dog.urdf", URDF, with_visual("package://x/lost.dae"), with_visual("broken.dae")
        )
    )
    assert "Warning: visual meshes" in draft.guesses
    assert "broken.dae, package://x/lost.dae" in draft.guesses
    assert "broken.dae" in refusal(write("robot/dog.urdf", URDF, with_mesh("broken.dae")))


XACRO = f"""<robot name="dog" xmlns:xacro="http://www.ros.org/wiki/xacro">
    <xacro:include filename="$(find legs)/leg.xacro"/>{maker.link("trunk", "$(arg mass)", TRUNK)}
    {maker.for_legs('<xacro:leg name="LEG" at="HIP"/>')}</robot>"""
LEG_MACRO = f"""<robot xmlns:xacro="http://www.ros.org/wiki/xacro">
    <xacro:macro name="leg" params="name at">
    {maker.urdf_leg("${name}", "X", "Y").replace("X Y 0", "${at}")}</xacro:macro></robot>"""


def test_xacro_is_expanded_with_its_packages_and_arguments():
    model = write("ws/dog/dog.urdf.xacro", XACRO)
    assert 'no package "legs"; give its folder with --package-path' in refusal(model)
    write("ws/legs-main/leg.xacro", LEG_MACRO)
    write("ws/legs-main/package.xml", "<package><name>legs</name></package>")
    assert "--xacro-args NAME:=VALUE" in refusal(model)
    draft = Draft(model, "--xacro-args", "mass:=7")
    assert len(draft.pose) == 12 and draft.model.body_mass.sum() == pytest.approx(13.4)


def test_a_robot_of_menagerie_is_taken_by_name():
    write("stand_in/unitree_go2/scene.xml", maker.dog())
    local = {"MENAGERIE_ROOT": "stand_in"}
    draft = Draft("unitree_go2", env=local)
    assert len(draft.pose) == 12 and "from MuJoCo Menagerie" in draft.guesses
    assert "no such file" in (said := refusal("go2", env=local)) and "unitree_go2" in said


def test_a_byte_order_mark_and_crlf_change_nothing():
    Path("marked.urdf").write_bytes(b"\xef\xbb\xbf" + URDF.replace("\n", "\r\n").encode())
    marked = Draft("marked.urdf", out="other/robot.json")
    assert marked.task == Draft(write("dog.urdf", URDF)).task


def test_a_shape_of_no_size_is_left_out():
    marker = '<visual><geometry><box size="0 0 0"/></geometry></visual>'
    marker += '<collision><geometry><sphere radius="0.0"/></geometry></collision>'
    marked = write("marked.urdf", URDF, ('<link name="trunk">', '<link name="trunk">' + marker))
    assert Draft(marked, out="other/robot.json").task == Draft(write("dog.urdf", URDF)).task


def test_a_link_with_no_inertial_has_no_mass_even_at_the_root_or_between_joints():
    camera = f'<link name="camera"><collision><geometry>{TRUNK}</geometry></collision></link>'
    root = '<link name="root"/>' + maker.joint("root", "trunk", "0 0 0")
    more = camera + maker.joint("trunk", "camera", "0 0 0.1") + root
    edits = [
        (maker.link(f"{leg}_hip", 0.4, '<sphere radius="0.02"/>'), f'<link name="{leg}_hip"/>')
        for leg in maker.CORNERS
    ]
    draft = Draft(write("dog.urdf", URDF, ("</robot>", more + "</robot>"), *edits))
    assert draft.model.body_mass.sum() == pytest.approx(10.8, abs=1e-3)
    draft.hold()


def test_a_mimic_joint_follows_its_leader():
    mimics = [
        (
            f'<child link="{leg}_calf"/>',
            f'<child link="{leg}_calf"/><mimic joint="{leg}_thigh_joint" multiplier="-2"/>',
        )
        for leg in maker.CORNERS
    ]
    draft = Draft(write("dog.urdf", URDF, *mimics))
    assert len(draft.pose) == 8 and draft.model.neq == 4 and "Mimic: " in draft.guesses
    error = draft.hold(0.5, 15, expr="q('hl_calf_joint') + 2 * q('hl_thigh_joint')")
    assert abs(error) < 0.01


def test_limits_of_zero_are_named_and_not_claimed():
    zeros = [('lower="-1" upper="2"', 'lower="0" upper="0"'), ('effort="30"', 'effort="0"')]
    draft = Draft(write("dog.urdf", URDF, *zeros))
    assert (
        "8 joints have no range" in draft.guesses
        and "12 joints have no effort limit" in draft.guesses
    )
    assert draft.model.jnt_limited.sum() == 4 and not draft.model.jnt_actfrclimited.any()
    assert "swap them" in refusal(write("dog.urdf", URDF, ('lower="-1"', 'lower="3"')))


def test_a_joint_with_no_effort_among_real_ones_is_passive():
    tail = maker.link("tail", 0.1, '<sphere radius="0.01"/>')
    tail += maker.joint("trunk", "tail", "-0.25 0 0", "0 0 1").replace('effort="30"', 'effort="0"')
    draft = Draft(write("dog.urdf", URDF, ("</robot>", tail + "</robot>")))
    assert len(draft.pose) == 12 and "no motor: tail_joint" in draft.guesses


@pytest.mark.parametrize("feet", [["body:*_toe"], ["*_toe_geom1"]])
def test_the_feet_can_be_named_and_made_slippery(feet):
    draft = Draft(write("dog.urdf", URDF))
    slippery = {"task.events": None, "task.events.friction": {"geoms": feet, "scale": 0.5}}
    package.make(draft.file, 1, settings=slippery)
    draft.model.geom_friction[draft.model.geom("fl_toe_geom1").id, 0] = 0.5
    draft.data.qpos[2] -= 1e-3
    mujoco.mj_forward(draft.model, draft.data)
    assert sorted(draft.data.contact.friction[:, 0]) == [0.5, 1, 1, 1]
