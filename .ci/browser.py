"""Use the pages in headless Chromium as a person would, and MCP over HTTP with the official client.

Usage: python browser.py PATH_TO_ENGRAM PATH_TO_AXE_CORE [FOLDER_FOR_SCREENSHOTS]
"""

import asyncio
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

import browser_oauth
import browser_work
import httpx2
from browser_checks import check_layout, collect_faults
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from playwright.sync_api import Page, expect, sync_playwright

FIXTURES = Path(__file__).parent.parent / "fixtures/knowledge"
PASSWORD = "correct horse"
PERSON = "human:demo"
AGENT = "process:demo"
CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-sync",
]
CURRENT_PROTOCOL = "2026-07-28"
# This many days of the same lesson and correction lead to a promotion and a proposed rule.
DAYS_OF_LEARNING = 5


@dataclass
class Section:
    """A section of a reflection page, and the engram that it rests on."""

    heading: str
    source: str
    content: str


SECTIONS = [
    Section(
        heading="Shipping a change",
        source="deploy-pipeline",
        content=(
            "A merge to main goes out by itself. It reaches a few servers first, and the rest only "
            "once **error rates** have stayed flat. If they rise, the release is rolled back."
        ),
    ),
    Section(
        heading="Why pictures go blank",
        source="thumbnail-expiry",
        content=(
            "Thumbnails leave the CDN after a week. An old gallery then shows grey squares until "
            "they have been made again, which takes a few seconds."
        ),
    ),
]


class Engram:
    """The binary, with a home of its own."""

    def __init__(self, program: Path, folder: Path) -> None:
        self.program = program
        self.folder = folder
        self.environment = {"ENGRAM_OFFLINE": "1", **os.environ}

    def command(self, *arguments: str, actor: str = PERSON) -> list[str]:
        """Return the command line that runs the binary with these arguments."""
        home = self.folder / "home"
        return [str(self.program), "--home", str(home), "--actor", actor, *arguments]

    def run(self, *arguments: str, stdin: str = "", actor: str = PERSON) -> str:
        """Run a command that must succeed, and return its output."""
        return subprocess.check_output(
            self.command(*arguments, actor=actor),
            input=stdin,
            text=True,
            cwd=self.folder,
            env=self.environment,
        )


def main(engram: Engram) -> None:
    """Serve an instance in which something waits on every page, and use all of it."""
    add_domains(engram)
    write_reflections(engram)
    teach_lessons(engram)
    browser_work.add_workshop(engram.folder / "workshop")
    engram.run("domain", "add", "workshop")
    token = add_accounts(engram)
    command = engram.command("serve", "--listen", "127.0.0.1:0")
    server = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=engram.environment)
    try:
        assert server.stdout
        url = server.stdout.readline().split()[-1]
        use_pages(url, engram.folder)
        assert "Start with the point." in engram.run("briefing")
        for mode in ("legacy", CURRENT_PROTOCOL):
            asyncio.run(call_tools(url, token, mode))
    finally:
        server.terminate()
    assert server.wait() == 0
    print("Chromium and MCP over HTTP: ok")


def add_domains(engram: Engram) -> None:
    """Register two domains, and switch every feature on in one of them."""
    for name in ("platform", "product"):
        shutil.copytree(FIXTURES / name, engram.folder / name)
        engram.run("domain", "add", name)
    engram.run("reflect", "init", "--domain", "platform")
    engram.run("learn", "init", "--domain", "platform")
    manifest = engram.folder / "platform/MANIFEST.md"
    manifest.write_text(manifest.read_text().replace("learn: on", "learn: on\njournal: on"))


def write_reflections(engram: Engram) -> None:
    """Write a page, then make one of its sections stale and leave a broken link."""
    for section in SECTIONS:
        options = ["--source", section.source, "--content", section.content]
        engram.run("reflect", "write", "platform-guide", section.heading, *options)
    engram.run("edit", "thumbnail-expiry", "--append", "- [fix] Warm the cache before a campaign")
    engram.run("edit", "job-queue-on-postgres", "--append", "- relates_to [[Database failover]]")


def teach_lessons(engram: Engram) -> None:
    """Repeat a lesson and a correction until both wait for a person's decision."""
    lesson = "Run the database migrations before the workers are deployed"
    next_step = "Check worker queue depth"
    today = datetime.now().astimezone().date()
    for days_ago in range(1, DAYS_OF_LEARNING + 1):
        day = today - timedelta(days=days_ago)
        engram.run("journal", "--today", str(day), "--learned", lesson, "--next", next_step)
        final = f"Release {days_ago} is out."
        (engram.folder / "draft").write_text(f"I hope this finds you well. {final}")
        (engram.folder / "final").write_text(final)
        engram.run("learn", "approve", "email", "draft", "final")
    engram.run("learn", "approve", "email", "final")
    engram.run("learn", "run", "--runner", "cron", actor=AGENT)


def add_accounts(engram: Engram) -> str:
    """Add a person and an agent, and return the agent's token."""
    engram.run("users", "add", "demo", "--admin", stdin=PASSWORD)
    token = engram.run("users", "add", "bot", "--agent").strip()
    engram.run("users", "share", "product")
    engram.run("users", "grant", "demo", "platform", "admin")
    engram.run("users", "grant", "demo", "workshop", "admin")
    return token


def use_pages(url: str, folder: Path) -> None:
    """Go through every page in Chromium."""
    with sync_playwright() as playwright:
        chromium = shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)
        page = browser.new_context(base_url=url).new_page()
        faults = collect_faults(page, url)
        page.goto(url)
        sign_in(page)
        search(page)
        open_reflection(page)
        edit_through_a_conflict(page, folder / "platform/reflections/platform-guide.md")
        comment_on_a_passage(page)
        learn(page)
        browser_work.work(page, folder / "workshop", sign_in)
        assert not faults, faults
        browser_oauth.connect(browser.new_page(), url, sign_in)


def sign_in(page: Page) -> None:
    """Sign in with the keyboard."""
    page.get_by_label("Name").fill("demo")
    page.get_by_label("Password").fill(PASSWORD)
    check_layout(page, "sign-in")
    page.keyboard.press("Enter")


def search(page: Page) -> None:
    """Search, and open the first hit with the keyboard."""
    page.get_by_role("searchbox").fill("which job queue do we use")
    page.keyboard.press("Enter")
    expect(page.locator(".hit").first).to_contain_text("Postgres")
    check_layout(page, "search")
    page.keyboard.press("j")
    page.keyboard.press("Enter")
    expect(page.locator(".timeline li")).to_have_count(2)
    check_layout(page, "engram")


def open_reflection(page: Page) -> None:
    """Go by way of the pact to the page with a stale section."""
    page.get_by_role("link", name="Pages", exact=True).click()
    check_layout(page, "pages")
    page.get_by_role("link", name="Edit the pact").click()
    check_layout(page, "pact")
    page.go_back()
    page.get_by_role("link", name="Platform guide").click()
    expect(page.get_by_text("may be out of date")).to_be_visible()


def edit_through_a_conflict(page: Page, file: Path) -> None:
    """Edit a section whose file changes meanwhile, and save it at the second attempt."""
    page.get_by_role("link", name="Edit", exact=True).first.click()
    editor = page.get_by_label("The section's markdown")
    editor.fill(editor.input_value() + " Nobody has to approve it.")
    file.write_text(file.read_text().replace("a few servers", "two servers"))
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("Not saved")
    expect(page.get_by_role("alert")).to_be_focused()
    check_layout(page, "conflict")
    editor.press("Control+Enter")
    expect(editor).to_have_count(0)
    assert "Nobody has to approve it." in file.read_text()


def comment_on_a_passage(page: Page) -> None:
    """Start a thread on selected text, and resolve it."""
    page.locator("[data-quotable] strong").select_text()
    page.get_by_role("button", name="Comment on this passage").click()
    page.keyboard.type("Which rate counts, and for how long?")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".thread blockquote")).to_have_text("error rates")
    check_layout(page, "reflection")
    page.get_by_role("button", name="Resolve").click()
    expect(page.get_by_text("Resolved thread")).to_be_visible()


def learn(page: Page) -> None:
    """Approve a rule, keep a lesson and answer a review."""
    for name in ("Maintenance", "People", "Learning"):
        page.get_by_role("link", name=name, exact=True).click()
        check_layout(page, name.lower())
    page.get_by_label("For drafts of the kind email").fill("Start with the point.")
    page.get_by_role("button", name="Approve").click()
    expect(page.locator("#rules")).to_contain_text("Start with the point.")
    page.get_by_role("button", name="Keep", exact=True).click()
    page.get_by_label("What does it hold?").first.fill("Jobs are rows in Postgres")
    page.keyboard.press("Enter")
    expect(page.get_by_text("You said")).to_be_visible()
    check_layout(page, "review")
    page.get_by_role("button", name="I knew it").click()


async def call_tools(url: str, token: str, mode: str) -> None:
    """Check that the agent's account reads the shared domain and no other."""
    async with httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}) as http:
        transport = streamable_http_client(f"{url}mcp", http_client=http)
        async with Client(transport, mode=mode) as client:
            if mode == "legacy":
                assert client.protocol_version != CURRENT_PROTOCOL
            else:
                assert client.protocol_version == CURRENT_PROTOCOL, client.protocol_version
            listed = str(await client.call_tool("list_domains", {}))
            assert "product" in listed, listed
            assert "platform" not in listed, listed


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Engram(Path(sys.argv[1]).resolve(), Path(scratch)))
