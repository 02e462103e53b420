"""Prints the JSON Schema of task files, from the terms that the built program lists."""

import json
import sys
from pathlib import Path
from typing import Any

sys.path.append(str(Path(__file__).resolve().parents[1] / "bench"))
from common import tandem

Schema = dict[str, Any]
TEXT: Schema = {"type": "string"}
NUMBER: Schema = {"type": "number"}
OBJECT: Schema = {"type": "object"}
NAMES: Schema = {"type": ["array", "string"], "items": TEXT}
PER_JOINT = {"type": ["number", "array", "object"]}


def record(**properties: Schema) -> Schema:
    """Any key may be null, which removes it from the task that this one is derived from."""
    for key, value in properties.items():
        if "type" in value:
            kinds = value["type"] if isinstance(value["type"], list) else [value["type"]]
            properties[key] = value | {"type": [*kinds, "null"]}
    return {"type": "object", "properties": properties, "additionalProperties": False}


def reference(name: str) -> Schema:
    return {"$ref": f"#/definitions/{name}"}


def settings_of(term: dict[str, Any]) -> Schema:
    defaults = term["settings"] | term["common_settings"]
    if term["kind"] == "reward":
        defaults["at_end"] = False  # as a score
    keys = {
        key: {"description": "required"} if default is None else {"default": default}
        for key, default in defaults.items()
    }
    return {**record(term={}, **keys), "description": term["summary"], "type": ["object", "null"]}


def has(key: str, **value: str) -> Schema:
    return {"type": "object", "required": [key], "properties": {key: value}}


def definitions(terms: list[dict[str, Any]]) -> Schema:
    """For each kind: each term's settings, an entry that names its term, and a list of entries."""
    found = {f"{term['kind']}.{term['name']}": settings_of(term) for term in terms}
    for kind in sorted({term["kind"] for term in terms}):
        own = {
            one["name"]: reference(f"{kind}.{one['name']}") for one in terms if one["kind"] == kind
        }
        keys = [key for key in ("expr", "python") if key in own]
        cases = [{"if": has("term", const=name), "then": schema} for name, schema in own.items()]
        cases += [{"if": has(key), "then": own[key]} for key in keys]
        # A plugin may add terms, so any other name is valid too.
        term = {"anyOf": [{"enum": list(own)}, {"type": ["string", "null"]}]}
        found[kind] = {"type": ["object", "null"], "properties": {"term": term}, "allOf": cases}
        names_term = {"anyOf": [has(key) for key in ("term", *keys)]}
        found[f"{kind}s"] = {
            "type": ["object", "null"],
            "properties": {
                name: {"if": names_term, "then": reference(kind), "else": schema}
                for name, schema in own.items()
            },
            "additionalProperties": reference(kind),
        }
    return found


def main() -> None:
    robot = record(
        **{"from": TEXT, "model": TEXT, "joints": NAMES},
        **dict.fromkeys(["default_pos", "kp", "kd"], PER_JOINT),
        mirror=record(left=NAMES, right=NAMES, negate=NAMES),
        motor=record(
            curve={"enum": ["unitree", "dc", None]},
            **dict.fromkeys(["torque", "braking_torque", "stall_torque"], PER_JOINT),
            **dict.fromkeys(["corner_speed", "no_load_speed"], PER_JOINT),
        ),
    )
    lists = ["actions", "commands", "events", "terminations", "rewards"]
    observations = {**OBJECT, "additionalProperties": reference("observations")}
    variant = record(
        model=TEXT,
        scene=OBJECT,
        episode_seconds=NUMBER,
        **{key: reference(key) for key in lists[1:]},
        scores=reference("rewards"),
        observations=observations,
    )
    task = record(
        **dict.fromkeys(["$schema", "name", "description", "ground", "variant"], TEXT),
        **{"from": NAMES},
        variants={**OBJECT, "additionalProperties": variant},
        **dict.fromkeys(
            ["control_dt", "physics_dt", "episode_seconds", "divergence_limit"], NUMBER
        ),
        format={"const": 1},
        robot=robot,
        entities={**OBJECT, "additionalProperties": record(body=TEXT, joints=NAMES)},
        scene=OBJECT,
        randomisation_ramp=record(start=NUMBER, steps={"type": ["number", "array"]}),
        action=reference("action"),
        **{key: reference(key) for key in lists},
        scores=reference("rewards"),
        curricula=reference("curriculums"),
        observations=observations,
        presets=OBJECT,
    )
    terms = sorted(tandem("list", "terms"), key=lambda term: (term["kind"], term["name"]))
    head = {"$schema": "http://json-schema.org/draft-07/schema#", "title": "A Tandem task", **task}
    # One line for each definition keeps the file short, and its changes readable.
    lines = [f'  "{name}": {json.dumps(value)}' for name, value in definitions(terms).items()]
    print(json.dumps(head)[:-1] + ',\n "definitions": {\n' + ",\n".join(lines) + "\n }\n}")


if __name__ == "__main__":
    main()
