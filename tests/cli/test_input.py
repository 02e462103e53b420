"""Manifests and flags as people write them, and plugins that are broken."""

import json
import re
import shutil
from pathlib import Path

import pytest
from conftest import ARM, BUILD, ROOT, SMALL, metrics, policy, tandem, tandem_json


def test_a_windows_manifest_with_comments_and_relative_paths():
    shutil.copytree(ARM.parent, "my files/data")
    Path("my files/run.json").write_bytes(
        b'\xef\xbb\xbf// mine\r\n{"task": "data/arm.json", /* quick */ "iterations": 2,\r\n'
        b' "physics": {"plugin": "MuJoCo"}, "algorithm": {"plugin": "PPO"}, "envs": 999}\r\n'
    )
    tandem("train", "my files/run.json", "--envs", 8, "--out", "saved")
    tandem(
        "train", "--task", ARM, "--iterations", 2, "--envs", 8, "--sim", "mujoco", "--out", "clean"
    )
    assert policy("saved") == policy("clean")


@pytest.mark.parametrize(
    ("manifest", "words"),
    [
        ({"sead": 1}, ["run.json: sead", '"seed"']),
        ({"seed": "one"}, ["run.json: seed", "integer"]),
        ({"seed": None}, ["run.json: seed", "null"]),
        ({"envs": 0}, ["run.json: envs", "from 1"]),
        ({"format": 2}, ["run.json: format", "upgrade"]),
        ({"physics": {"plugin": "mujoko"}}, ["physics.plugin", '"mujoco"']),
        ({"accelerator": {"plugin": "cpy"}}, ["accelerator.plugin", '"cpu"']),
        ({"algorithm": {"gama": 0.9}}, ["run.json: algorithm.gama", '"gamma"']),
        ({"algorithm": {"gamma": 2}}, ["algorithm.gamma", "from 0 to 1"]),
        ({"algorithm": "ppo"}, ["run.json: algorithm", "object"]),
        ({"preset": "referense"}, ["run.json: preset", '"reference"']),
        ({"task": "go2_joystick_fl"}, ["run.json: task", '"go2_joystick_flat"']),
        ({"task": "absent.json"}, ["run.json: task", "absent.json"]),
        ({"envs": 500_000_000}, ["GiB of memory", "lower envs"]),
        ({"algorithm": {"actor_hidden": [16384] * 16}, "envs": 99999}, ["GiB of memory"]),
        ([], ["run.json", "object"]),
    ],
)
def test_a_wrong_manifest_exits_2_and_makes_nothing(manifest, words):
    Path("run.json").write_text(json.dumps(manifest))
    message = tandem("train", "run.json", status=2).stderr
    assert all(word in message for word in words), message
    assert not Path("runs").exists()


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"elbow"', '"elbo"', ["arm.json: robot.joints", 'mean "elbow"']),
        ('"joint_pos"', '"jiont_pos"', ["arm.json: observations.actor.jiont_pos", '"joint_pos"']),
        ('"weight"', '"wieght"', ["arm.json: rewards.base_height.wieght", '"weight"']),
        ('"kp": 5, ', "", ["arm.json: robot.kp", "not position servos"]),
    ],
)
def test_a_wrong_task_file_is_named(old, new, words):
    shutil.copy(ARM.with_suffix(".xml"), ".")
    Path("arm.json").write_text(ARM.read_text().replace(old, new))
    message = tandem("train", "--task", "arm.json", status=2).stderr
    assert all(word in message for word in words), message


@pytest.mark.parametrize(
    ("args", "word"),
    [
        (["trian"], '"train"'),
        (["train", "--seeed=1"], '"--seed"'),
        (["train", "--envs", "many"], "--envs"),
        (["train", "--set", "gamma"], "FIELD=VALUE"),
        (["train", "--resume", "nowhere"], "nowhere"),
        (["train", "--resume", "run", "--seed", "1"], "--seed"),
        (["train", ARM], "--task"),
        (["list", "task"], '"tasks"'),
        (["bench", "physics", "--model", "absent.xml"], "absent.xml"),
    ],
)
def test_a_wrong_command_line_exits_2(args, word):
    assert word in tandem(*args, status=2).stderr


def test_the_reference_preset_has_the_published_settings():
    tandem("train", "--preset", "reference", "--max-seconds", 1e-9, "--out", "run")
    manifest = json.loads(Path("run/manifest.json").read_text())
    assert metrics("run") == []
    tandem("train", "--resume", "run", "--iterations", 1)
    assert metrics("run")[0]["env_steps"] == 1024 * 24
    assert not {"orientation", "failure"} & manifest["task"]["rewards"].keys()
    assert (manifest["envs"], manifest["iterations"]) == (1024, 151)
    assert manifest["algorithm"] == {
        "symmetry": False,
        "equivariant": False,
        "optimizer": "adam",
        "final_rate_share": 1,
        "decay_iterations": 1500,
        "mirror_weight": 0,
        "plugin": "ppo",
        "actor": {"type": "mlp"},
        "critic": {"type": "mlp"},
        "memory": "none",
        "steps": 24,
        "actor_hidden": [512, 256, 128],
        "critic_hidden": [512, 256, 128],
        "normalize": True,
        "initial_sigma": 0.5,
        "gamma": 0.99,
        "lambda": 0.95,
        "epochs": 5,
        "minibatches": 4,
        "clip": 0.2,
        "value_weight": 1,
        "entropy_weight": 0.001,
        "learning_rate": 3e-4,
        "kl_target": 0.01,
        "max_gradient_norm": 1,
    }


def test_doctor_reports_broken_plugins_and_other_runs_go_on(finished):
    for name in ("future", "hollow"):
        shutil.copytree(BUILD / "test-plugins/staged_device", f"plugins/{name}")
        path = Path(f"plugins/{name}/plugin.json")
        changes = {"name": name, "priority": 9, "provides": {"accelerator": {name: {}}}}
        abi = {"abi": "7.0"} if name == "future" else {}
        path.write_text(json.dumps(json.loads(path.read_text()) | changes | abi))
    Path("plugins/hollow/libstaged_device.so").write_text("no library")
    env = {"TANDEM_PLUGIN_PATH": "plugins"}

    problems = {p["name"]: p["problem"] for p in tandem_json("doctor", env=env)["plugins"]}
    assert "ABI 7.0" in problems["future"] and "cannot load" in problems["hollow"]
    assert problems["algos"] == ""
    assert "ABI 7.0" in tandem("train", "--device", "future", status=2, env=env).stderr
    tandem("train", *SMALL, "--iterations", 6, "--out", "run", env=env)
    assert policy("run") == policy(finished)


def test_list_names_what_is_installed_and_the_docs_explain_every_term():
    assert {"mujoco", "cpu", "ppo", "tasks"} <= {item["name"] for item in tandem_json("list")}
    assert "go2_joystick_flat" in [item["name"] for item in tandem_json("list", "tasks")]
    terms = {item["name"] for item in tandem_json("list", "terms")}
    pages = ("tasks", "motions", "sensors")
    tables = "".join((ROOT / f"docs/{page}.md").read_text() for page in pages)
    documented = set(re.findall(r"^(?:\| \w+ )?\| `(\w+)`", tables, re.MULTILINE))
    assert "track_lin" in terms and terms - {"expr", "python"} <= documented
