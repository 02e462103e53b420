"""Compares the C headers with each release's through libabigail, and records a new release."""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parents[1]
CURRENT = ROOT / "core/include"
RELEASES = ROOT / "tests/releases"
PROBE = "probe_"


@dataclass(frozen=True)
class Struct:
    bits: int
    members: tuple[tuple[str, int, str], ...]  # name, offset in bits, type


Interface = dict[str, Struct | str]


def headers(include: Path) -> list[Path]:
    return sorted((include / "tandem").rglob("*.h"))


def probe_source(include: Path) -> str:
    """C with a variable for each type, function and constant, to give each debug information."""
    text = re.sub(r"/\*.*?\*/", "", "".join(map(Path.read_text, headers(include))), flags=re.S)
    lines = [f'#include "{header}"' for header in headers(include)]
    for name in sorted(set(re.findall(r"\bTandem[A-Z]\w+|\btandem_\w+(?=\()", text))):
        lines.append(f"__typeof__({name})* {PROBE}{name};")
    for name in sorted(set(re.findall(r"\bTANDEM_\w+(?= =| \d)", text))):
        lines.append(f"enum {{ value_{name} = {name} }} {PROBE}{name};")
    return "\n".join(lines) + "\n"


def read_interface(include: Path) -> Interface:
    with tempfile.TemporaryDirectory() as folder:
        source, library = Path(folder, "probe.c"), Path(folder, "probe.so")
        source.write_text(probe_source(include))
        subprocess.run(["cc", "-g", "-shared", "-I", include, source, "-o", library], check=True)
        corpus = ElementTree.fromstring(subprocess.check_output(["abidw", library]))
    types = {element.get("id"): element for element in corpus.iterfind(".//*[@id]")}
    interface: Interface = {}

    def spell(user: ElementTree.Element) -> str:
        """The type that an element refers to. Each struct that it meets joins the interface."""
        kind = types[user.get("type-id")]
        name = kind.get("name", "")
        if kind.tag == "class-decl":
            members = kind.findall("data-member")
            if members and name not in interface:
                interface[name] = name  # a struct may point to itself
                fields = tuple(
                    (one[0].attrib["name"], int(one.attrib["layout-offset-in-bits"]), spell(one[0]))
                    for one in members
                )
                interface[name] = Struct(int(kind.attrib["size-in-bits"]), fields)
            return name
        if kind.tag == "enum-decl":
            values = [one.attrib["value"] for one in kind.iter("enumerator")]
            return values[0] if len(values) == 1 else name
        if kind.tag == "function-type":
            return f"function({', '.join(map(spell, kind))})"
        if kind.tag == "type-decl":
            return name
        marks = {
            "pointer-type-def": "*",
            "qualified-type-def": " const",
            "array-type-def": f"[{kind.get('size-in-bits')} bits]",
        }
        return spell(kind) + marks.get(kind.tag, "")

    for variable in corpus.iterfind("abi-instr/var-decl"):
        spelling = spell(variable)
        interface.setdefault(variable.attrib["name"].removeprefix(PROBE), spelling)
    return interface


def has_only_grown(old: Struct, new: Struct) -> bool:
    # A field in the old struct's padding would lie within the old struct_size, unwritten.
    added = new.members[len(old.members) :]
    return (
        old.members[0][0] == "struct_size"
        and new.members[: len(old.members)] == old.members
        and all(offset >= old.bits for _, offset, _ in added)
    )


def breaks(old: Interface, new: Interface) -> list[str]:
    minors = [int(str(one.pop("TANDEM_ABI_MINOR"))) for one in (old, new)]
    found = []
    for name, before in old.items():
        after = new.get(name)
        if after is None:
            found.append(f"{name} is gone")
        elif isinstance(before, Struct) and isinstance(after, Struct):
            if after != before and not has_only_grown(before, after):
                found.append(f"{name} changed: {sorted(set(before.members) ^ set(after.members))}")
        elif after != before:
            found.append(f"{name} was {before} and is {after}")
    if not found and new != old and minors[1] <= minors[0]:
        found.append("something was added; raise TANDEM_ABI_MINOR")
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["check", "record"])
    parser.add_argument("release", nargs="?", help="for record: the new release's name")
    parser.add_argument("--headers", type=Path, default=CURRENT, help="the folder to check")
    args = parser.parse_args()
    if args.action == "record" and (not args.release or (RELEASES / args.release).exists()):
        parser.error(f"name a release that {RELEASES} does not have yet")

    current = read_interface(args.headers.absolute())
    broken = False
    for include in sorted(RELEASES.glob("*/include")):
        released = read_interface(include)
        found = breaks(released, dict(current))
        broken |= bool(found)
        for line in found or [f"all {len(released)} types, functions and constants hold"]:
            print(f"{include.parent.name}: {line}")
    if args.action == "record" and not broken:
        shutil.copytree(args.headers, RELEASES / args.release / "include")
    return 1 if broken else 0


if __name__ == "__main__":
    sys.exit(main())
