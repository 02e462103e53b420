"""tandem play --web, in Chromium."""

import json
import re
import shutil
import signal
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from conftest import SMALL, start, tandem, tandem_json, wait_for_iteration
from PIL import Image
from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium")
needs_chromium = pytest.mark.skipif(not CHROMIUM, reason="chromium is missing")
expect.set_options(timeout=120_000)


@contextmanager
def browser_page(address):
    with sync_playwright() as playwright:
        flags = ["--enable-unsafe-swiftshader", "--no-proxy-server"]
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=flags)
        page = browser.new_page(viewport={"width": 800, "height": 700})
        page.set_default_timeout(120_000)
        page.route(re.compile(r"^https?://(?!127\.0\.0\.1)"), lambda route: route.abort())
        page.goto(address)
        yield page
        browser.close()


@contextmanager
def serving(*args):
    """Gives the address, and a dict that then gets the result."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    process, result = start("play", *args, "--web", 0, "--json", **pipes), {}
    try:
        yield re.search(r"http://\S+", process.stderr.readline())[0], result
        process.send_signal(signal.SIGINT)
        result.update(json.loads(process.communicate(timeout=60)[0]))
        assert process.returncode == 130
    finally:
        process.kill()


def term(page, label):
    return page.get_by_role("row").filter(has_text=label).get_by_role("cell").nth(1)


def contact_pixels(page):
    page.screenshot(path="page.png", clip={"x": 0, "y": 220, "width": 450, "height": 480})
    red, green, blue = np.moveaxis(np.asarray(Image.open("page.png").convert("RGB"), int), -1, 0)
    return np.sum((red > 150) & (red > 2 * green) & (red > 2 * blue))


@needs_chromium
def test_a_browser_shows_steers_and_pushes_the_robots(finished):
    label = "<img src=x onerror=alert(1)>"
    terms = {
        label: {"expr": "command('velocity')[0]", "weight": 1},
        "was_pushed": {"expr": "peak(norm(vel('base')[0:2])) > 3", "weight": 1},
    }
    calm = {"episode_seconds": 1000, "terminations": None, "events": None, "rewards": terms}
    with (
        serving(finished, "--envs", 2, f"--set=task={json.dumps(calm)}") as (address, result),
        browser_page(address) as page,
    ):
        expect(page.get_by_text("go2_joystick_flat, iteration 6")).to_be_visible()
        assert any(contact_pixels(page) > 10 for _ in range(30))

        forward, *_, push_speed = page.get_by_role("slider").all()[1:]
        forward.press("End")
        expect(page.get_by_role("checkbox", name="Hold")).to_be_checked()
        # The task's own draw may have overwritten the first move.
        forward.press("Home")
        forward.press("End")
        expect(term(page, label)).to_have_text("1.150")
        assert page.locator("img[src=x]").count() == 0

        expect(term(page, "was_pushed")).to_have_text("0.000")
        push_speed.press("End")
        page.get_by_role("button", name="Push", exact=True).click()
        expect(term(page, "was_pushed")).to_have_text("1.000")
        page.get_by_role("button", name="Restart").click()
        expect(term(page, "was_pushed")).to_have_text("0.000")
    assert result["frames"] > 10 and result["diverged"] == 0


@needs_chromium
def test_the_report_shows_values_under_the_pointer(finished):
    with browser_page((finished / "report.html").as_uri()) as page:
        chart = page.locator("figure", has_text="Torques").first
        column = chart.locator(".at").nth(48)
        expect(column).to_have_css("opacity", "0")
        column.locator("rect").hover()
        expect(column).to_have_css("opacity", "1")
        expect(chart.locator(".last").first).to_be_hidden()
        assert column.locator("text").all_text_contents()[0] == "0.22 s"
        assert column.locator("text").count() == 1 + 6


def test_it_listens_on_loopback_and_follows_a_run_that_trains():
    flags = [*SMALL, "--threads", 1, "--iterations", 10**6, "--set=checkpoint.every_seconds=0.2"]
    training = start("train", *flags, "--out", "run")
    try:
        wait_for_iteration(training, "run", 1)
        with serving("run", "--envs", 2) as (address, result):
            port = int(address.removeprefix("http://127.0.0.1:"))
            listeners = re.findall(
                rf"(\w+):{port:04X} 0+:0000 0A", Path("/proc/net/tcp").read_text()
            )
            assert listeners == ["0100007F"]
            newest = int(max(Path("run/checkpoints").glob("*.ckpt")).stem)
            wait_for_iteration(training, "run", newest + 20)
            training.terminate()
            training.wait()
            time.sleep(4)
    finally:
        training.kill()
    assert result["iteration"] == int(max(Path("run/checkpoints").glob("*.ckpt")).stem) > newest


@pytest.mark.parametrize(
    "task", ["panda_pick_shapes", "go2_joystick_rough", "go2_stairs_depth", "cartpole_swingup"]
)
def test_every_kind_of_scene_is_served(task):
    tandem("train", "--task", task, "--envs", 8, "--iterations", 0, "--out", "run")
    assert tandem_json("play", "run", "--web", 0, "--seconds", 0.2)["frames"] >= 4


def test_a_busy_port_gives_way_and_wrong_flags_are_refused(finished):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        said = tandem("play", finished / "export", "--web", port, "--seconds", 0.1).stdout
    assert int(re.search(r"127.0.0.1:(\d+)", said)[1]) > port
    for flags, problem in [
        (["--web", "70000"], "viewer.port"),
        (["--web", "--host", ""], "give --host"),
        (["--web", "--video", "a.mp4"], "excludes"),
        (["--envs", "4"], "requires --web"),
    ]:
        assert problem in tandem("play", finished, *flags, status=2).stderr
