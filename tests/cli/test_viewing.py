"""tandem play, and report.html."""

import json
import os
import shutil
import signal
import subprocess
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from conftest import PROGRAM, SMALL, metrics, start, tandem, tandem_json, wait_until

WIDTH, HEIGHT = 96, 64
TINY = [f"--set=viewer.width={WIDTH}", f"--set=viewer.height={HEIGHT}"]
NO_DISPLAY = {"DISPLAY": "", "WAYLAND_DISPLAY": ""}
needs_ffmpeg = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="ffmpeg is missing")


def decode(video, width=WIDTH, height=HEIGHT):
    command = ["ffmpeg", "-i", f"file:{video}", "-f", "rawvideo", "-pix_fmt", "rgb24", "-"]
    pixels = subprocess.run(command, capture_output=True, check=True).stdout
    return np.frombuffer(pixels, np.uint8).reshape(-1, height, width, 3).astype(int)


@needs_ffmpeg
def test_a_video_shows_an_episode_with_no_display(finished):
    name = "-a: $(b).mp4"
    assert tandem_json("play", finished, f"--video={name}", *TINY, env=NO_DISPLAY)["frames"] == 25
    frames = decode(name)
    assert len(frames) == 25 and list(Path().iterdir()) == [Path(name)]
    # The robot is brighter than the floor, is in the middle, and moves.
    assert frames[0, 20:44, 30:66].max() > frames[0, -8:, :16].max() + 30
    assert np.abs(frames[0] - frames[15]).mean() > 1


@needs_ffmpeg
def test_a_video_has_a_sky_shadows_arrows_and_contacts(finished):
    def last_frame(**viewer):
        going = '--set=task.commands.velocity={"x": 1, "standing_fraction": 0}'
        settings = json.dumps({"width": 320, "height": 240} | viewer)
        tandem(
            "play", finished, "--video=a.mp4", "--seconds=0.3", going, f"--set=viewer={settings}"
        )
        return decode("a.mp4", 320, 240)[-1]

    def count(frame, channel):
        others = np.delete(frame, channel, -1).max(-1)
        return np.sum(frame[..., channel] > others + 70)

    full, bare = last_frame(), last_frame(shadows=False, markers=False)
    assert full[0, 0, 2] > 200 and full[0, 0, 2] > full[0, 0, 0] + 30
    assert count(full, 0) > 20 and count(full, 1) > 50 and count(bare, 0) + count(bare, 1) == 0
    assert np.sum((bare - full).min(-1) > 25) > 500


@needs_ffmpeg
def test_a_failure_keeps_the_older_video_and_an_interrupt_finishes_the_new_one(finished):
    Path("old.nonsense").write_text("old")
    said = tandem("play", finished, "--video", "old.nonsense", *TINY, status=2).stderr
    assert "name an .mp4" in said and Path("old.nonsense").read_text() == "old"
    assert "folder is missing" in tandem("play", finished, "--video", "no/a.mp4", status=2).stderr
    said = tandem("play", finished, "--video", "a.mp4", status=2, env={"PATH": "/none"}).stderr
    assert "needs ffmpeg" in said and list(Path().iterdir()) == [Path("old.nonsense")]

    process = start(
        "play", finished, "--video", "a.mp4", "--seconds", 1e5, *TINY, start_new_session=True
    )
    wait_until(process, Path(".partial-a.mp4").exists)
    os.killpg(process.pid, signal.SIGINT)
    assert process.wait(30) == 130 and len(decode("a.mp4")) > 0


def test_with_no_display_it_offers_a_video(finished):
    assert "use --video" in tandem("play", finished, status=2, env=NO_DISPLAY).stderr


@pytest.mark.skipif(not shutil.which("xdotool"), reason="xdotool is missing")
def test_keys_steer_the_robot_in_a_window_and_escape_closes_it(finished):
    script = """"$@" & window=$(xdotool search --sync --onlyvisible --name Tandem)
        xdotool windowfocus --sync $window key Up w w w w w w w
        sleep 2; xdotool key Escape; wait $!"""
    play = [PROGRAM, "play", finished, "--json", *TINY]
    result = subprocess.run(
        ["xvfb-run", "-a", "sh", "-c", script, "sh", *play],
        capture_output=True,
        timeout=100,
        check=True,
    )
    # Hardly trained, it stays in place while told to go at up to 1.15 m/s.
    assert 0.5 < json.loads(result.stdout)["scores/linear_error"] < 1.3


class Page(HTMLParser):
    def __init__(self, run):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(Path(run, "report.html").read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data)


def test_the_report_has_every_curve_and_keeps_names_as_text():
    label = "<script>alert(1)</script>&amp;"
    rewards = json.dumps({label: {"term": "alive", "weight": 1}})
    flags = [*SMALL, "--set", f"task.rewards={rewards}", "--set", f"task.name={label}"]
    tandem("train", *flags, "--iterations", 0, "--out", "run")
    assert "No iteration has run." in Page("run").texts

    tandem("train", "--resume", "run", "--iterations", 3)
    page, last = Page("run"), metrics("run")[-1]
    for key in last:
        if key.startswith(("rewards/", "scores/", "learner/")):
            name = key.split("/", 1)[1]
            assert float(page.texts[page.texts.index(name) + 1]) == pytest.approx(last[key], 1e-3)
    for text in (label, "Where the time went", "time limit", "tilt", "forward, command", "RR_calf"):
        assert text in page.texts
    assert page.texts.count("Torques, N m") == 2
    assert not any(tag == "script" or {"src", "href"} & set(keys) for tag, keys in page.tags)


@needs_ffmpeg
def test_a_policy_with_memory_plays():
    tandem("train", "--set=algorithm.memory=lstm", "--iterations", 0, "--out", "run")
    played = tandem_json("play", "run", "--video=a.mp4", "--seconds", 0.2, *TINY, env=NO_DISPLAY)
    assert played["frames"] == len(decode("a.mp4")) == 10
