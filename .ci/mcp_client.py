"""Drive the engram binary with the official MCP client, in both generations of the protocol.

Usage: python mcp_client.py PATH_TO_ENGRAM
"""

import asyncio
import json
import sys
import tempfile
from pathlib import Path
from typing import Any

from mcp import Client, StdioServerParameters
from mcp.types import TextContent

CURRENT_PROTOCOL = "2026-07-28"
# A domain with no journal, reflection or learning is offered this many tools.
BASIC_TOOLS = 12


def main(engram: str) -> None:
    """Use every tool in each of the client's modes."""
    for mode in ("legacy", CURRENT_PROTOCOL, "auto"):
        with tempfile.TemporaryDirectory() as scratch:
            asyncio.run(use_every_tool(engram, mode, Path(scratch)))
        print(f"MCP client, {mode}: ok")


async def use_every_tool(engram: str, mode: str, folder: Path) -> None:
    """Take one fact through all the basic tools."""
    (folder / "kb").mkdir()
    server = StdioServerParameters(
        command=engram,
        args=["mcp", "--root", str(folder / "kb"), "--home", str(folder / "home")],
        env={"ENGRAM_OFFLINE": "1"},
    )
    async with Client(server, mode=mode) as client:
        if mode == "legacy":
            assert client.protocol_version != CURRENT_PROTOCOL
        else:
            assert client.protocol_version == CURRENT_PROTOCOL, client.protocol_version
        listed = await client.list_tools()
        assert len(listed.tools) == BASIC_TOOLS, listed
        await write_engrams(client)
        await read_engrams(client)
        await delete_and_undo(client)
        report = await call(client, "evolve_engrams")
        assert report["findings"] == [], report


async def write_engrams(client: Client) -> None:
    """Write an engram, split a tip off it, and supersede it."""
    await call(client, "write_engram", domain="kb", title="Kiln", content="- [fact] Cone 6")
    await call(client, "edit_engram", id="Kiln", append="- [tip] Wear gloves")
    await call(client, "split_engram", id="Kiln", title="Safety", lines=["gloves"])
    await call(client, "supersede_engram", id="Kiln", title="Gas", content="- [fact] Cone 10")
    await call(client, "move_engram", id="Gas", title="Gas kiln")


async def read_engrams(client: Client) -> None:
    """Check that the reading tools show what was written, and refuse what was not."""
    listed = await call(client, "list_domains")
    assert listed["domains"][0]["name"] == "kb", listed
    found = await call(client, "search_engrams", query="cone")
    assert found["hits"][0]["address"] == "engram://kb/gas-kiln", found
    assert found["hits"][1]["superseded_by"] == "engram://kb/gas-kiln", found
    context = await call(client, "build_context", id="Kiln")
    assert len(context["related"]) == 2, context
    missing = await client.call_tool("read_engram", {"id": "Nothing"})
    assert missing.is_error, missing


async def delete_and_undo(client: Client) -> None:
    """Check that a deleted engram comes back."""
    deleted = await call(client, "delete_engram", id="Safety")
    await call(client, "undo_change", change=deleted["change"])
    restored = await call(client, "read_engram", id="Safety")
    assert "gloves" in restored["content"], restored


async def call(client: Client, tool: str, **arguments: Any) -> Any:
    """Call a tool that must succeed, and decode its reply."""
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result
    block = result.content[0]
    assert isinstance(block, TextContent), result
    return json.loads(block.text)


if __name__ == "__main__":
    main(sys.argv[1])
