"""The checks that every page must pass in the browser: its layout, axe-core and its policy."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from playwright.sync_api import ConsoleMessage, Page, Request

VIEWPORT_HEIGHT = 720


@dataclass
class Screen:
    """A way in which a person may see a page."""

    name: str
    width: int
    color_scheme: Literal["dark", "light"]


# The last screen stays in force for the steps that follow a check of the layout.
SCREENS = [
    Screen(name="dark", width=1100, color_scheme="dark"),
    Screen(name="phone-dark", width=320, color_scheme="dark"),
    Screen(name="phone-light", width=320, color_scheme="light"),
    Screen(name="light", width=1100, color_scheme="light"),
]


def collect_faults(page: Page, url: str) -> list[str]:
    """Return a list that gathers script errors, policy violations and requests to other sites."""
    faults: list[str] = []

    def on_console(message: ConsoleMessage) -> None:
        if "Policy" in message.text:
            faults.append(message.text)

    def on_request(request: Request) -> None:
        if url not in request.url:
            faults.append(request.url)

    page.on("pageerror", lambda error: faults.append(error.message))
    page.on("console", on_console)
    page.on("request", on_request)
    return faults


def check_layout(page: Page, name: str) -> None:
    """Check the page on each screen, and take its pictures if a folder was given."""
    page.wait_for_load_state()
    page.evaluate(Path(sys.argv[2]).read_text())
    for screen in SCREENS:
        page.set_viewport_size({"width": screen.width, "height": VIEWPORT_HEIGHT})
        page.emulate_media(color_scheme=screen.color_scheme)
        if len(sys.argv) > 3:
            page.screenshot(path=f"{sys.argv[3]}/{name}-{screen.name}.png", full_page=True)
        page_width = page.evaluate("document.documentElement.scrollWidth")
        assert page_width <= screen.width, f"{name} is {page_width} wide on {screen}"
        # Two screens are enough for both widths and both schemes.
        if screen.name in ("phone-dark", "light"):
            violations = find_violations(page)
            assert not violations, f"{name} on {screen}: {violations}"


def find_violations(page: Page) -> list[str]:
    """Return what axe-core finds with all of its default rules."""
    results = page.evaluate("axe.run({resultTypes: ['violations'], preload: false})")
    return [
        f"{violation['id']}: {node['html']} {node['failureSummary']}"
        for violation in results["violations"]
        for node in violation["nodes"]
    ]
