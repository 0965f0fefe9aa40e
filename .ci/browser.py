"""Use the pages in headless Chromium as a person would, and MCP over HTTP with the official client.

Usage: python browser.py PATH_TO_ENGRAM [FOLDER_FOR_SCREENSHOTS]
"""

import asyncio
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from playwright.sync_api import Page, expect, sync_playwright

FIXTURES = Path(__file__).parent.parent / "fixtures/knowledge"
PASSWORD = "correct horse"
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]
SECTIONS = [
    (
        "Shipping a change",
        "deploy-pipeline",
        (
            "A merge to main goes out by itself. It reaches a few servers first, and the rest only "
            "once **error rates** have stayed flat. If they rise, the release is rolled back."
        ),
    ),
    (
        "Why pictures go blank",
        "thumbnail-expiry",
        (
            "Thumbnails leave the CDN after a week. An old gallery then shows grey squares until "
            "they have been made again, which takes a few seconds."
        ),
    ),
]


class Engram:
    """The binary, with a home of its own."""

    def __init__(self, program: str, folder: Path) -> None:
        self.folder = folder
        self.command = [program, "--home", str(folder / "home"), "--actor", "human:demo"]
        self.env = {"ENGRAM_OFFLINE": "1", **os.environ}

    def __call__(self, *args: str, text: str = "", agent: bool = False) -> str:
        command = [*self.command[:-1], "process:demo"] if agent else self.command
        return subprocess.check_output(
            [*command, *args], input=text, text=True, cwd=self.folder, env=self.env
        )


def prepare(engram: Engram) -> str:
    """Make a shared instance in which something waits on every page, and give an agent's token."""
    for name in ("platform", "product"):
        shutil.copytree(FIXTURES / name, engram.folder / name)
        engram("domain", "add", name)
    engram("reflect", "init", "--domain", "platform")
    engram("learn", "init", "--domain", "platform")
    manifest = engram.folder / "platform/MANIFEST.md"
    manifest.write_text(manifest.read_text().replace("learn: on", "learn: on\njournal: on"))
    for heading, source, text in SECTIONS:
        engram("reflect", "write", "platform-guide", heading, "--source", source, "--content", text)
    engram("edit", "thumbnail-expiry", "--append", "- [fix] Warm the cache before a campaign")
    engram("edit", "job-queue-on-postgres", "--append", "- relates_to [[Database failover]]")
    for day in range(1, 6):
        lesson = "Run the database migrations before the workers are deployed"
        date = subprocess.check_output(["date", "-d", f"-{day} days", "+%F"], text=True).strip()
        engram(
            "journal", "--today", date, "--learned", lesson, "--next", "Check worker queue depth"
        )
        (engram.folder / "draft").write_text(f"I hope this finds you well. Release {day} is out.")
        (engram.folder / "final").write_text(f"Release {day} is out.")
        engram("learn", "approve", "email", "draft", "final")
    engram("learn", "approve", "email", "final")
    engram("learn", "run", "--runner", "cron", agent=True)
    engram("users", "add", "demo", text=PASSWORD)
    token = engram("users", "add", "bot", "--agent").strip()
    engram("users", "share", "product")
    engram("users", "grant", "demo", "platform", "admin")
    return token


def look(page: Page, name: str) -> None:
    """Hold the page to a desktop's width and a phone's, and take its pictures if they are wanted."""
    for label, width, dark in (("dark", 1100, True), ("phone", 390, False), ("light", 1100, False)):
        page.set_viewport_size({"width": width, "height": 720})
        page.emulate_media(color_scheme="dark" if dark else "light")
        assert page.evaluate("document.documentElement.scrollWidth") <= width, (name, label)
        for folder in sys.argv[2:]:
            page.screenshot(path=f"{folder}/{name}-{label}.png", full_page=True)


def search(page: Page) -> None:
    page.get_by_label("Name").fill("demo")
    page.get_by_label("Password").fill(PASSWORD)
    look(page, "sign-in")
    page.keyboard.press("Enter")
    page.get_by_role("searchbox").fill("which job queue do we use")
    page.keyboard.press("Enter")
    expect(page.locator(".hit").first).to_contain_text("Postgres")
    look(page, "search")
    page.keyboard.press("j")
    page.keyboard.press("Enter")
    expect(page.locator(".timeline li")).to_have_count(2)
    look(page, "engram")


def reflect(page: Page, file: Path) -> None:
    page.get_by_role("link", name="Pages").click()
    look(page, "pages")
    page.get_by_role("link", name="Edit the pact").click()
    look(page, "pact")
    page.go_back()
    page.get_by_role("link", name="Platform guide").click()
    expect(page.get_by_text("may be out of date")).to_be_visible()
    page.get_by_role("link", name="Edit", exact=True).first.click()
    editor = page.get_by_label("The section's markdown")
    editor.fill(editor.input_value() + " Nobody has to approve it.")
    file.write_text(file.read_text().replace("a few servers", "two servers"))
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("Not saved")
    look(page, "conflict")
    editor.press("Control+Enter")
    expect(editor).to_have_count(0)
    assert "Nobody has to approve it." in file.read_text()

    page.locator("[data-quotable] strong").select_text()
    page.get_by_role("button", name="Comment on this passage").click()
    page.keyboard.type("Which rate counts, and for how long?")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".thread blockquote")).to_have_text("error rates")
    look(page, "reflection")
    page.get_by_role("button", name="Resolve").click()
    expect(page.get_by_text("Resolved thread")).to_be_visible()


def learn(page: Page) -> None:
    for name in ("Maintenance", "People", "Learning"):
        page.get_by_role("link", name=name).click()
        look(page, name.lower())
    page.get_by_label("For drafts of the kind email").fill("Start with the point.")
    page.get_by_role("button", name="Approve").click()
    expect(page.locator("#rules")).to_contain_text("Start with the point.")
    page.get_by_role("button", name="Keep").click()
    page.get_by_label("What does it hold?").first.fill("Jobs are rows in Postgres")
    page.keyboard.press("Enter")
    expect(page.get_by_text("You said")).to_be_visible()
    look(page, "review")
    page.get_by_role("button", name="I knew it").click()


async def call_tools(url: str, token: str, mode: str) -> None:
    """The account reads the shared domain and no other, in either generation of the protocol."""
    async with httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}) as http:
        transport = streamable_http_client(f"{url}mcp", http_client=http)
        async with Client(transport, mode=mode) as client:
            assert (client.protocol_version == "2026-07-28") == (mode != "legacy")
            listed = str(await client.call_tool("list_domains", {}))
            assert "product" in listed and "platform" not in listed


def main(engram: Engram) -> None:
    token = prepare(engram)
    command = [*engram.command, "serve", "--listen", "127.0.0.1:0"]
    server = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=engram.env)
    try:
        assert server.stdout
        url = server.stdout.readline().split()[-1]
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=FLAGS
            )
            page = browser.new_page()
            faults: list[str] = []
            page.on("pageerror", lambda error: faults.append(error.message))
            page.on("console", lambda line: faults.extend([line.text] * ("Policy" in line.text)))
            page.on("request", lambda own: faults.extend([own.url] * (url not in own.url)))
            page.goto(url)
            search(page)
            reflect(page, engram.folder / "platform/reflections/platform-guide.md")
            learn(page)
            assert not faults, faults
        assert "Start with the point." in engram("briefing")
        for generation in ("legacy", "2026-07-28"):
            asyncio.run(call_tools(url, token, generation))
    finally:
        server.terminate()
    assert server.wait() == 0
    print("Chromium and MCP over HTTP: ok")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Engram(str(Path(sys.argv[1]).resolve()), Path(scratch)))
