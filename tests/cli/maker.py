"""Robots' files as makers publish them, which a test changes by substitution."""

import itertools
import json
import re
import struct
from pathlib import Path

import mujoco
import numpy as np
from conftest import tandem_json

import tandem

CORNERS = {"fl": (1, 1), "fr": (1, -1), "hl": (-1, 1), "hr": (-1, -1)}
SIDES = {"left": 1, "right": -1}
TRUNK = '<box size="0.4 0.14 0.1"/>'
TRIANGLES = [(0, 1, 3), (0, 3, 2), (4, 6, 7), (4, 7, 5), (0, 4, 5), (0, 5, 1)]
TRIANGLES += [(2, 3, 7), (2, 7, 6), (0, 2, 6), (0, 6, 4), (1, 5, 7), (1, 7, 3)]


def box_corners(*half_sizes):
    return np.array(list(itertools.product((-1, 1), repeat=3))) * half_sizes


def words(values):
    return " ".join(map(str, np.ravel(values)))


def write_mesh(path, kind=None):
    """The trunk's box. Collada has it in millimetres, and glTF with y up."""
    path, corners = Path(path), box_corners(0.2, 0.07, 0.05)
    path.parent.mkdir(parents=True, exist_ok=True)
    faces = corners[np.array(TRIANGLES)]
    match kind or path.suffix.lower():
        case "ascii":
            loops = ("".join(f"vertex {words(point)}\r\n" for point in face) for face in faces)
            facets = (
                f"facet normal 0 0 0\r\nouter loop\r\n{one}endloop\r\nendfacet\r\n" for one in loops
            )
            path.write_bytes(f"solid trunk\r\n{''.join(facets)}endsolid trunk\r\n".encode())
        case ".stl":
            records = b"".join(struct.pack("<12fH", 0, 0, 0, *face.ravel(), 0) for face in faces)
            path.write_bytes(b"solid".ljust(80) + struct.pack("<I", 12) + records)
        case ".obj":
            lines = [f"v {words(point)}" for point in corners]
            for number, face in enumerate(TRIANGLES):
                lines += [f"o part{number // 2}", f"f {words(np.add(face, 1))}"]
            path.write_text("\n".join(lines))
        case ".dae":
            path.write_text(
                f"""<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
                <asset><unit meter="0.001"/><up_axis>Z_UP</up_axis></asset><library_geometries>
                <geometry id="g"><mesh><source id="s"><float_array id="a" count="24">
                {words(1000 * corners)}</float_array><technique_common>
                <accessor source="#a" count="8" stride="3"><param name="X" type="float"/>
                <param name="Y" type="float"/><param name="Z" type="float"/></accessor>
                </technique_common></source>
                <vertices id="v"><input semantic="POSITION" source="#s"/>
                </vertices><triangles count="12"><input semantic="VERTEX" source="#v" offset="0"/>
                <p>{words(TRIANGLES)}</p></triangles></mesh></geometry></library_geometries>
                <library_visual_scenes><visual_scene id="w">
                <node id="n"><instance_geometry url="#g"/>
                </node></visual_scene></library_visual_scenes>
                <scene><instance_visual_scene url="#w"/></scene></COLLADA>"""
            )
        case ".gltf":
            data = (faces[..., [0, 2, 1]] * [1, 1, -1]).astype("<f4").tobytes()
            path.with_suffix(".bin").write_bytes(data)
            scene = {
                "asset": {"version": "2.0"},
                "scene": 0,
                "scenes": [{"nodes": [0]}],
                "nodes": [{"mesh": 0}],
                "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
                "accessors": [
                    {"bufferView": 0, "componentType": 5126, "count": 36, "type": "VEC3"}
                ],
                "bufferViews": [{"buffer": 0, "byteLength": len(data)}],
                "buffers": [{"uri": path.with_suffix(".bin").name, "byteLength": len(data)}],
            }
            path.write_text(json.dumps(scene))


def link(name, mass, shape):
    inertia = '<inertia ixx="0.005" iyy="0.005" izz="0.005" ixy="0" ixz="0" iyz="0"/>'
    return f"""<link name="{name}"><inertial><mass value="{mass}"/>{inertia}</inertial>
        <collision><geometry>{shape}</geometry></collision></link>"""


def joint(parent, child, place, axis=None, limits=(-1, 2)):
    moves = f'<axis xyz="{axis}"/><limit lower="{limits[0]}" upper="{limits[1]}" effort="30"/>'
    return f"""<joint name="{child}_joint" type="{"revolute" if axis else "fixed"}">
        <parent link="{parent}"/><child link="{child}"/><origin xyz="{place}"/>
        {moves if axis else ""}</joint>"""


def urdf_leg(leg, x, y):
    hip, thigh, calf, toe = (f"{leg}_{part}" for part in ("hip", "thigh", "calf", "toe"))
    parts = [link(name, 0.4, '<sphere radius="0.02"/>') for name in (hip, thigh, calf, toe)]
    parts += [
        joint("trunk", hip, f"{x} {y} 0", "1 0 0"),
        joint(hip, thigh, "0 0 0", "0 1 0"),
        joint(thigh, calf, "0 0 -0.2", "0 1 0", (-2.6, -0.5)),
        joint(calf, toe, "0 0 -0.2"),
    ]
    return "".join(parts)


URDF_LEGS = "".join(urdf_leg(leg, 0.2 * x, 0.1 * y) for leg, (x, y) in CORNERS.items())
URDF = f'<robot name="dog">{link("trunk", 6, TRUNK)}{URDF_LEGS}</robot>'

FLOOR = '<geom name="floor" type="plane" size="0 0 1" conaffinity="1"/>'
PAW = '<geom name="LEG_paw" size="0.02" pos="0 0 -0.2"/>'
KNEE = '<position joint="LEG_knee" kp="40" kv="1"/>'
START = """<mujoco><compiler angle="radian"/><default><joint axis="0 1 0" armature="0.01"/>
    <geom conaffinity="0"/></default>"""


def for_legs(text):
    legs = (
        text.replace("LEG", leg).replace("HIP", f"{0.2 * x} {0.1 * y} 0")
        for leg, (x, y) in CORNERS.items()
    )
    return "".join(legs)


def dog(*edits, equality=""):
    """MJCF with its own servos. An edit's LEG stands for each leg."""
    leg = f"""<body pos="HIP"><joint name="LEG_roll" axis="1 0 0" range="-1 1"/><geom size="0.03"/>
        <body name="LEG_thigh"><joint name="LEG_hip" range="-1 2"/><geom size="0.03"/>
        <body name="LEG_shin" pos="0 0 -0.2"><joint name="LEG_knee" range="-2.5 0.1"/>
        <geom type="capsule" size="0.01" fromto="0 0 0 0 0 -0.15"/>{PAW}</body></body></body>"""
    servos = (
        '<position joint="LEG_roll" kp="40" kv="1"/><position joint="LEG_hip" kp="40" kv="1"/>'
        + KNEE
    )
    text = f"""{START}<worldbody>{FLOOR}<body name="trunk" pos="0 0 0.5"><freejoint/>
        <geom type="box" size="0.2 0.07 0.05" mass="5"/>|{leg}|</body></worldbody>
        <actuator>|{servos}|</actuator><equality>|{equality}|</equality></mujoco>"""
    parts = edited(text, edits).split("|")
    return "".join(for_legs(part) if number % 2 else part for number, part in enumerate(parts))


FOOT = '<geom type="box" size="0.08 0.04 0.01" pos="0.02 0 -0.03"/>'


def biped(*edits, lift=0):
    """MJCF with motors. Its trunk is `lift` above its base's origin."""
    legs = "".join(
        f"""<body pos="0 {0.07 * y} {lift - 0.05}">
        <joint name="{side}_roll" axis="1 0 0" range="-0.5 0.5"/>
        <joint name="{side}_hip" range="-1.5 1.5"/><geom size="0.03"/>
        <body pos="0 0 -0.25"><joint name="{side}_knee" range="-0.2 2"/><geom size="0.03"/>
        <body name="{side}_foot" pos="0 0 -0.25"><joint name="{side}_ankle" range="-1 1"/>
        <joint name="{side}_tilt" axis="1 0 0" range="-0.5 0.5"/>{FOOT}</body></body></body>
        <body pos="0 {0.12 * y} {lift + 0.1}"><joint name="{side}_shoulder" axis="1 0 0"/>
        <geom type="capsule" size="0.02" fromto="0 0 0 0 {0.2 * y} 0"/>
        <body name="{side}_hand" pos="0 {0.25 * y} 0"><geom size="0.02"/></body></body>"""
        for side, y in SIDES.items()
    )
    text = f"""{START}<worldbody><body name="trunk"><freejoint/>
        <geom size="0.07" pos="0 0 {lift}" mass="4"/>{legs}</body></worldbody></mujoco>"""
    return edited(text, edits)


def edited(text, edits):
    for old, new in edits:
        assert old in text, old
        text = text.replace(old, new)
    return text


def write(path, text, *edits):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(edited(text, edits))
    return path


class Draft:
    """What `task new` printed and wrote, with its scene in stock MuJoCo at the standing pose."""

    def __init__(self, model, *flags, out="mine/robot.json", **options):
        said = tandem_json("task", "new", "--model", model, "--out", out, *flags, **options)
        self.file, self.guesses = Path(out), "\n".join(said["guesses"])
        self.task = json.loads(re.sub("^//.*", "", self.file.read_text(), flags=re.M))
        robot = self.task["robot"]
        self.pose = dict(zip(robot["joints"], robot.get("default_pos", []), strict=False))
        self.model = mujoco.MjModel.from_xml_path(str(self.file.with_suffix(".scene.xml")))
        self.data = mujoco.MjData(self.model)
        mujoco.mj_resetDataKeyframe(self.model, self.data, 0)
        mujoco.mj_forward(self.model, self.data)

    def hold(self, action=0.0, steps=100, sim="simd", expr="0"):
        """The formula's last value. The episode must not end."""
        settings = {"task.events": None, "task.observations.critic": None}
        settings["task.observations.actor.probe"] = {"expr": expr}
        env = tandem.make(self.file, 1, sim, settings=settings)
        env.reset(seed=1)
        for _ in range(steps):
            obs, _, has_fallen, *_ = env.step(np.full(env.action_space.shape, action, np.float32))
            assert not has_fallen[0]
        return obs[0, -1]
