"""Many environments in a browser, through viser."""

import json
import socket
import time
from dataclasses import dataclass
from typing import Any

import mujoco
import numpy as np
import rich
import viser
from numpy.typing import NDArray

from .errors import BadInputError
from .web_meshes import body_meshes
from .web_panel import Panel

Array = NDArray[Any]
FRAME_SECONDS, PANEL_SECONDS = 1 / 30, 0.25
TERRAIN_METRES = 5  # a world that reaches further is drawn once, and all robots share it


@dataclass
class Scene:
    """One environment. The arrays are valid during `show` alone."""

    qpos: Array
    body_poses: list[
        tuple[int, int, float]
    ]  # body, component of its position and quaternion, value
    arrows: Array  # [arrows, 9]: from, to, colour
    commands: Array
    rewards: Array
    image: Array


class Robots:
    """The environments that have one model, drawn as instances of its meshes."""

    def __init__(self, scene: Any, file: str, envs: list[int]) -> None:
        self.model, self.envs = mujoco.MjModel.from_xml_path(file), envs
        self.data = mujoco.MjData(self.model)
        meshes = body_meshes(self.model)
        reach = [np.abs(mesh.bounds).max() for (body, _), mesh in meshes.items() if body == 0]
        self.has_terrain = max(reach, default=0) > TERRAIN_METRES
        self.instances = []
        for index, ((body, colour), mesh) in enumerate(meshes.items()):
            count = 1 if body == 0 and self.has_terrain else len(envs)
            handle = scene.add_batched_meshes_simple(
                f"/{envs[0]}_{index}",
                mesh.vertices,
                mesh.faces,
                np.tile([1.0, 0, 0, 0], (count, 1)),
                np.zeros((count, 3)),
                batched_colors=(255 * np.power(colour[:3], 2.2)).astype(np.uint8),
                opacity=colour[3] if colour[3] < 1 else None,
                flat_shading=True,
                lod="off",
            )
            self.instances.append((body, count, handle))

    def size(self) -> float:
        """The diameter of what moves, in the first keyframe."""
        model, data = self.model, self.data
        mujoco.mj_resetDataKeyframe(model, data, 0)
        mujoco.mj_kinematics(model, data)
        moves = model.body_weldid[model.geom_bodyid] != 0
        return float(
            np.linalg.norm(np.ptp(data.geom_xpos[moves], axis=0))
            + 2 * model.geom_rbound[moves].max()
        )

    def pose(self, scene: Scene) -> None:
        model, data = self.model, self.data
        for body, component, value in scene.body_poses:
            mocap = model.body_mocapid[body]
            fixed = model.body_pos[body], model.body_quat[body]
            position, quaternion = (
                fixed if mocap < 0 else (data.mocap_pos[mocap], data.mocap_quat[mocap])
            )
            if component < 3:
                position[component] = value
            else:
                quaternion[component - 3] = value
        data.qpos = scene.qpos
        mujoco.mj_kinematics(model, data)
        mujoco.mj_collision(model, data)

    def show(self, scenes: list[Scene], offsets: Array) -> list[Array]:
        """Returns the positions of each environment's contacts."""
        positions = np.empty((len(self.envs), self.model.nbody, 3), np.float32)
        quaternions = np.empty((len(self.envs), self.model.nbody, 4), np.float32)
        contacts = []
        for row, env in enumerate(self.envs):
            self.pose(scenes[env])
            positions[row], quaternions[row] = self.data.xpos + offsets[env], self.data.xquat
            contacts.append(self.data.contact.pos + offsets[env])
        for body, count, handle in self.instances:
            handle.batched_positions = positions[:count, body].copy()
            handle.batched_wxyzs = quaternions[:count, body].copy()
        return contacts


def start_server(host: str, port: int) -> Any:
    """On the first free port from `port` on, or on any for 0."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        with socket.create_server((host or "no address", 0), family=family) as probe:
            port = port or probe.getsockname()[1]
    except OSError as error:
        raise BadInputError(
            f'cannot listen on "{host}": {error}; give --host an address of this machine'
        ) from error
    rich.reconfigure(quiet=True)  # viser prints to standard output
    server = viser.ViserServer(host, port, label="Tandem", verbose=False)
    server.gui.configure_theme(show_logo=False, show_share_button=False)
    return server


class Viewer:
    def __init__(self, layout_json: str, host: str, port: int) -> None:
        layout = json.loads(layout_json)
        self.server, self.root_body = start_server(host, port), layout["root_body"]
        self.address = f"http://{f'[{host}]' if ':' in host else host}:{self.server.get_port()}"
        scene, files = self.server.scene, layout["models"]
        self.groups = [
            Robots(scene, file, [env for env, own in enumerate(files) if own == file])
            for file in dict.fromkeys(files)
        ]
        first = self.groups[0]
        size = first.size()
        side = int(np.ceil(np.sqrt(len(files))))
        cells = np.array([(*divmod(env, side), 0) for env in range(len(files))])
        self.offsets = cells * (0 if first.has_terrain else 1.5 * size)
        self.ground = scene.add_grid(
            "/ground", 400, 400, fade_distance=40, shadow_opacity=0.3, visible=not first.has_terrain
        )
        self.server.initial_camera.position = (-1.2 * size, -1.6 * size, 0.8 * size)
        self.server.initial_camera.look_at = (0, 0, 0)

        self.contacts = scene.add_point_cloud(
            "/contacts",
            np.zeros((0, 3)),
            (255, 60, 25),
            point_size=size / 25,
            point_shape="circle",
            precision="float32",
        )
        self.arrows = scene.add_line_segments(
            "/arrows", np.zeros((1, 2, 3)), np.zeros((1, 2, 3)), thickness=size / 60
        )
        self.panel = Panel(self.server.gui, layout)
        self.next_frame = self.next_panel = 0.0
        self.origin = np.zeros(3)  # the point of the world that the camera looks at
        self.rewards: list[Array] = []

    def follow(self, scenes: list[Scene], env: int) -> None:
        group = next(group for group in self.groups if env in group.envs)
        group.pose(scenes[env])
        # The height is smoothed, so that the ground does not bob with each step.
        self.origin += (group.data.xpos[self.root_body] + self.offsets[env] - self.origin) * [
            1,
            1,
            0.1,
        ]

    def draw(self, scenes: list[Scene]) -> None:
        if self.panel.follows.value:
            self.follow(scenes, int(self.panel.robot.value))
        offsets = self.offsets - self.origin
        self.ground.position = -self.origin
        contacts = [found for group in self.groups for found in group.show(scenes, offsets)]
        self.contacts.points = np.concatenate(contacts, dtype=np.float32)
        self.contacts.visible = self.panel.shows_contacts.value
        arrows = np.concatenate(
            [
                scene.arrows.reshape(-1, 3, 3) + np.outer([1, 1, 0], offset)
                for scene, offset in zip(scenes, offsets, strict=True)
            ]
        )
        self.arrows.visible = len(arrows) > 0
        if len(arrows):
            self.arrows.points = arrows[:, :2].astype(np.float32)
            self.arrows.colors = (255 * arrows[:, [2, 2]]).astype(np.uint8)

    def show(self, scenes: list[Scene], caption: str) -> bool:
        """Returns whether the user asked for a restart."""
        now, followed = time.monotonic(), scenes[int(self.panel.robot.value)]
        self.rewards.append(followed.rewards.copy())
        if now >= self.next_frame:
            self.next_frame = max(self.next_frame + FRAME_SECONDS, now)
            with self.server.atomic():
                self.draw(scenes)
        if now >= self.next_panel:
            self.next_panel = now + PANEL_SECONDS
            self.panel.show(caption, followed.commands, np.mean(self.rewards, 0), followed.image)
            self.rewards = []
        return self.panel.take_click("Restart")
