"""The browser's controls: commands, pushes, and the followed robot's reward terms."""

from html import escape
from queue import SimpleQueue
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


class CommandSliders:
    """Moving one holds the command, until its box is cleared."""

    def __init__(self, gui: Any, command: dict[str, Any]) -> None:
        self.columns = slice(command["column"], command["column"] + len(command["low"]))
        with gui.add_folder(command["label"]):
            self.is_held = gui.add_checkbox("Hold", False)
            self.sliders = []
            for name, low, high in zip(
                command["names"], command["low"], command["high"], strict=True
            ):
                slider = gui.add_slider(
                    name, low, high, 0.01, min(max(0.0, low), high), disabled=low == high
                )
                slider.on_update(self.hold)
                self.sliders.append(slider)

    def hold(self, event: Any) -> None:
        if event.client is not None:
            self.is_held.value = True

    def show(self, commands: Array) -> None:
        if not self.is_held.value:
            for slider, value in zip(self.sliders, commands[self.columns], strict=True):
                slider.value = round(float(value), 2)


def reward_table(labels: list[str], values: Array) -> str:
    """Bars on one scale."""
    largest = max(np.abs(values).max(initial=0), 1e-9)
    rows = [
        f'<tr><td>{escape(label)}<td align="right">{value:.3f}<td width="30%">'
        f'<div style="height: 0.7em; width: {abs(value) / largest:.0%};'
        f' background: {"#2a7fd4" if value > 0 else "#d4572a"}"></div>'
        for label, value in zip(labels, values, strict=True)
    ]
    total = f'<tr><th align="left">reward<th align="right">{values.sum():.3f}'
    return (
        f'<table style="width: 92%; margin: auto; font-size: 0.8em">{"".join(rows)}{total}</table>'
    )


class Panel:
    def __init__(self, gui: Any, layout: dict[str, Any]) -> None:
        self.gui, self.labels = gui, layout["rewards"]
        self.clicks: dict[str, SimpleQueue[object]] = {"Restart": SimpleQueue()}
        self.clicks["Push"] = SimpleQueue()
        self.caption = gui.add_html("")
        last = len(layout["models"]) - 1
        self.robot = gui.add_slider("Robot", 0, last, 1, 0, visible=last > 0)
        self.follows = gui.add_checkbox("Follow", True)
        self.shows_contacts = gui.add_checkbox("Contacts", True)
        self.add_button("Restart")
        self.commands = [CommandSliders(gui, one) for one in layout["commands"] if "low" in one]
        with gui.add_folder("Pushes", visible=layout["can_push"]):
            self.push_speed = gui.add_slider("Speed, m/s", 0.1, 5.0, 0.1, 1.0)
            self.add_button("Push")
        with gui.add_folder("Reward terms, a second"):
            self.rewards = gui.add_html("")
        self.image: Any = None

    def add_button(self, name: str) -> None:
        self.gui.add_button(name).on_click(self.clicks[name].put)

    def take_click(self, name: str) -> bool:
        return not self.clicks[name].empty() and self.clicks[name].get() is not None

    def show(self, caption: str, commands: Array, rewards: Array, image: Array) -> None:
        self.caption.content = f'<p style="margin: 0.3em 0.8em">{escape(caption)}</p>'
        self.rewards.content = reward_table(self.labels, rewards)
        for sliders in self.commands:
            sliders.show(commands)
        if image.size:
            pixels = np.kron(image[..., None], np.ones((12, 12, 3), np.uint8))
            self.image = self.image or self.gui.add_image(pixels, label="Camera")
            self.image.image = pixels

    def steer(self, commands: Array, push: Array) -> None:
        for one in self.commands:
            if one.is_held.value:
                commands[one.columns] = [slider.value for slider in one.sliders]
        if self.take_click("Push"):
            heading = np.random.default_rng().uniform(0, 2 * np.pi)
            push[:2] = self.push_speed.value * np.array([np.cos(heading), np.sin(heading)])
