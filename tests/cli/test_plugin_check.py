"""`tandem plugin check` on terms and algorithms. Devices and engines have files of their own."""

import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import BUILD, EXAMPLES, LEARNERS, ROOT, tandem, tandem_json

TERM_PLUGINS = ["tasks", "terms_mujoco", "embedded_python"]


def failures(*args):
    checks = tandem_json("plugin", "check", *args, status=1)["checks"]
    return {check["name"]: check["remark"] for check in checks if not check["passed"]}


def test_every_built_in_term_and_task_conforms():
    manifests = [BUILD / f"lib/tandem/plugins/{name}/plugin.json" for name in TERM_PLUGINS]
    checks = [one for path in manifests for one in tandem_json("plugin", "check", path)["checks"]]
    offers = tandem_json("list", "terms") + tandem_json("list", "tasks")
    running = [check for check in checks if "running" in check["name"]]
    assert len(running) == len(offers) and not any(check["skipped"] for check in running)


@pytest.mark.parametrize(
    ("plugin", "ran"), [("modelling", 9), ("drafting", 7), ("viewer", 3), ("comm_mpi", 3)]
)
def test_every_built_in_plugin_of_the_other_kinds_conforms(plugin, ran):
    checks = tandem_json("plugin", "check", plugin, env={"DISPLAY": "", "WAYLAND_DISPLAY": ""})
    assert sum(not check["skipped"] for check in checks["checks"]) == ran


def test_the_check_catches_faults_in_the_other_kinds():
    found = failures(BUILD / "test-plugins/faulty_tools")
    expected = {
        "restless: writing the same twice": "gave other files",
        "restless: simulating its scene": "FL_hip_joint",
        "lazy: writing the same twice": "did not write",
        "lazy: running its task": "did not write",
        "frozen: drawing offscreen": "stayed the same",
        "frozen: writing a video": "no video",
        "careless: acting": "outside its range",
        "careless: refusing other widths": "did not refuse",
        "doubling: collectives": "not its own values",
        "doubling: messages": "did not wait",
    }
    assert found.keys() == expected.keys()
    for name, said in expected.items():
        assert said in found[name]


def test_every_built_in_algorithm_conforms():
    assert len(tandem_json("plugin", "check", "ppo")["checks"]) == 1 + 4 * len(LEARNERS)


def test_the_check_catches_faulty_terms():
    found = failures(BUILD / "test-plugins/faulty_terms")
    expected = {
        "unwritten": "left output 0 unwritten",
        "too_wide": "outside its range or its width",
        "everyone": "outside its range or its width",
        "moves_the_robot": "rows of qvel",
        "counts_calls": "keep what changes in `state`",
        "crashes": "Aborted",
    }
    assert len(found) == len(expected)
    for name, said in expected.items():
        assert said in found[f"{name}: running in a task"]


@pytest.mark.parametrize(
    ("example", "faults", "failed"),
    [
        (
            "reinforce_algorithm",
            {
                "args.explore != 0": "true",
                'TextList({"action"})': 'TextList({"output"})',
            },
            {"acting", "exporting"},
        ),
        (
            "reinforce_algorithm",
            {
                "learner->policy.each_tensor(archive->transfer, archive->context);": "",
                "new TandemPolicy(learner->policy)": "&learner->policy",
                "delete policy;": "",
            },
            {"snapshots", "saving and loading"},
        ),
        (
            "pendulum_physics",
            {"advance(batch, env, substeps)": "advance(batch, env, substeps + range.worker)"},
            {"the contract"},
        ),
    ],
)
def test_the_check_catches_faults_put_into_an_example(example, faults, failed):
    original = next((EXAMPLES / example).glob("*.c*"))
    source = original.read_text()
    for old, new in faults.items():
        assert old in source
        source = source.replace(old, new)
    Path(original.name).write_text(source)
    library = next(
        shutil.copytree(BUILD / "example-plugins" / example, Path("plugin")).glob("lib*")
    )
    compiler = ["cc"] if original.suffix == ".c" else ["c++", "-std=c++20"]
    flags = ["-shared", "-fPIC", "-I", ROOT / "core/include", original.name, "-o", library, "-lm"]
    subprocess.run([*compiler, *flags], check=True)
    assert {name.split(": ")[1] for name in failures("plugin")} == failed


def test_a_scene_that_an_engine_refuses_is_skipped_and_said():
    said = tandem("plugin", "check", BUILD / "example-plugins/pendulum_physics").stdout
    assert "ok      pendulum: a pendulum's period" in said and "skipped pendulum: free fall" in said
    assert "3 passed, 19 skipped, 0 failed" in said


def test_a_term_without_example_settings_says_where_they_go():
    plugin = shutil.copytree(BUILD / "example-plugins/joint_target_reward", Path("plugin"))
    manifest = plugin / "plugin.json"
    manifest.write_text(manifest.read_text().replace('"example"', '"other"'))
    (said,) = failures(plugin).values()
    assert "plugin.json: provides.reward.joint_target.example.target: missing" in said
    tandem("plugin", "check", plugin, "--set=task.rewards.joint_target.target=1")
