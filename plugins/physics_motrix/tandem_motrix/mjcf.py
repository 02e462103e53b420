"""Reading an MJCF file into MotrixSim's editable form."""

import itertools
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from .abi import BadInputError, UnsupportedError
from .engine import captured_log, is_panic, motrixsim

# The engine finds everything by name, so what has none gets one that starts with this.
MADE_UP = "tandem:"
# What the engine may ignore only by simulating another system. The rest gives a warning.
PHYSICAL = re.compile(
    r"spatial|tendon|flex|flexcomp|composite|deformable|plugin|extension"
    r"|option@(density|viscosity|wind)|compiler@settotalmass|flag@(clampctrl|filterparent|spring)"
    r"|\w+@(armature|fluidshape|site|cranksite|jointinparent)"
)


def links_of(world: Any) -> Iterator[Any]:
    waiting = [body.link for body in world.hierarchy.bodies]
    while waiting:
        link = waiting.pop()
        waiting += link.children
        yield link


def joints_of(world: Any) -> Iterator[Any]:
    return (joint for link in links_of(world) for joint in link.joints)


def geoms_of(world: Any) -> list[Any]:
    return [*world.hierarchy.geoms, *(geom for link in links_of(world) for geom in link.geoms)]


def public_name(name: str | None) -> str:
    return "" if name is None or name.startswith(MADE_UP) else name


def name_everything(world: Any) -> None:
    parts = [*world.hierarchy.geoms, *world.hierarchy.sites, *world.actuators]
    for link in links_of(world):
        parts += [link, *link.joints, *link.geoms, *link.sites]
    numbers = itertools.count()
    for part in parts:
        part.name = part.name or f"{MADE_UP}{next(numbers)}"


def ends_of(limits: Any) -> list[float]:
    """A Range shows its ends only as text."""
    found = re.findall(r"(?:lower|upper): ([^,\s]+)", repr(limits))
    return [*map(float, found)] or [-math.inf, math.inf]


def move_joint_limits_to_actuators(world: Any, path: str) -> None:
    """The engine reads a joint's actuatorfrcrange, and then does not apply it."""
    for joint in joints_of(world):
        if joint.actuator_force_limit is None:
            continue
        target = motrixsim.msd.ActuatorTarget.joint(joint.name)
        drivers = [actuator for actuator in world.actuators if actuator.target == target]
        if not drivers:
            continue
        if len(drivers) > 1:
            raise UnsupportedError(
                f'{path}: MotrixSim cannot limit the sum of the actuators of "{joint.name}";'
                " give each a forcerange in place of the joint's actuatorfrcrange"
            )
        (driver,) = drivers
        low, high = sorted(end / driver.gear[0] for end in ends_of(joint.actuator_force_limit))
        own_low, own_high = ends_of(driver.forcerange)
        driver.forcerange = motrixsim.msd.Range(max(low, own_low), min(high, own_high))


def parse(path: str) -> Any:
    # MuJoCo writes this default into the files that it saves, and the engine refuses it.
    text = Path(path).read_text("utf-8-sig", "replace").replace(' colorspace="auto"', "")
    return motrixsim.msd.from_str(text, file_path=path)


def read_numerics(path: str) -> dict[str, list[float]]:
    """The <numeric> elements of the main file, which the engine drops. Empty if it is malformed."""
    numerics = {}
    try:
        for element in ElementTree.parse(path).iterfind("custom/numeric"):
            values = [*map(float, element.get("data", "").split())]
            padding = int(element.get("size", 0)) - len(values)
            numerics[element.get("name", "")] = values + [0.0] * padding
    except (ElementTree.ParseError, LookupError, ValueError):
        return {}
    return numerics


def ignored_fields(log: list[str], path: str) -> list[str]:
    ignored = []
    for line in log:
        if found := re.fullmatch(r"\s*(\S+) at line: (\d+)", line):
            if PHYSICAL.fullmatch(found[1]):
                raise UnsupportedError(
                    f"{path}: MotrixSim cannot simulate {found[1]} (line {found[2]});"
                    " remove it, or use --sim mujoco"
                )
            ignored.append(found[1])
        elif found := re.search(r"mjcf2msd::compile::(?!sensors)\S* (.*)", line):
            ignored.append(f"({found[1]})")
    return [*dict.fromkeys(ignored)]


def read(path: str) -> tuple[Any, Any, list[str]]:
    """The editable world, the model built from it, and what the engine ignored in the file."""
    try:
        with captured_log() as log:
            world = parse(path)
            name_everything(world)
            move_joint_limits_to_actuators(world, path)
            built = world.build()
    except BaseException as error:
        if not isinstance(error, RuntimeError | ValueError | OSError) and not is_panic(error):
            raise
        raise BadInputError(f"{path}: MotrixSim cannot load it: {error}") from None
    return world, built, ignored_fields(log, path)
