"""Connect the official MCP client by OAuth, with a person who signs in and agrees in Chromium."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from queue import Queue

import httpx2
from browser_checks import check_layout
from mcp import Client
from mcp.client.oauth import BrowserAuth
from mcp.client.streamable_http import streamable_http_client
from playwright.sync_api import Page, expect

AGENT_NAME = "Hosted agent"
TIMEOUT_SECONDS = 30


def connect(page: Page, url: str, sign_in: Callable[[Page], None]) -> None:
    """Let an agent in that knows only the URL, and then disconnect it."""
    links: Queue[str] = Queue()

    async def open_url(link: str) -> None:
        links.put(link)

    auth = BrowserAuth(AGENT_NAME, open_url=open_url)
    # Playwright has this thread's event loop, so the agent runs on another.
    with ThreadPoolExecutor() as agent:
        answer = agent.submit(asyncio.run, write_and_read(url, auth, "Kiln"))
        page.goto(links.get(timeout=TIMEOUT_SECONDS))
        sign_in(page)
        expect(page.get_by_role("main")).to_contain_text(AGENT_NAME)
        check_layout(page, "consent")
        page.get_by_role("button", name="Let it read and write").click()
        assert "Cone 6" in answer.result()

        page.goto(f"{url}account")
        check_layout(page, "connections")
        page.get_by_role("button", name=f"Disconnect {AGENT_NAME}").click()
        expect(page.get_by_role("button", name="Disconnect")).to_have_count(0)

        # Its tokens are refused now, so the client asks the person again.
        answer = agent.submit(asyncio.run, write_and_read(url, auth, "Glaze"))
        page.goto(links.get(timeout=TIMEOUT_SECONDS))
        page.get_by_role("button", name="Let it read and write").click()
        assert "Cone 6" in answer.result()


async def write_and_read(url: str, auth: BrowserAuth, title: str) -> str:
    """Write an engram, and return what reading it gives."""
    async with (
        asyncio.timeout(TIMEOUT_SECONDS),
        httpx2.AsyncClient(auth=auth) as http,
        Client(streamable_http_client(f"{url}mcp", http_client=http)) as client,
    ):
        engram = {"domain": "platform", "title": title, "content": "- [fact] Cone 6"}
        written = await client.call_tool("write_engram", engram)
        assert not written.is_error, written
        return str(
            await client.call_tool("read_engram", {"id": f"engram://platform/{title.lower()}"})
        )
