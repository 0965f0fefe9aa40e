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


async def call(client: Client, tool: str, **arguments: Any) -> Any:
    """Call a tool that must succeed, and decode its reply."""
    result = await client.call_tool(tool, arguments)
    block = result.content[0]
    assert isinstance(block, TextContent) and not result.is_error, result
    return json.loads(block.text)


async def use_every_tool(engram: str, mode: str, folder: Path) -> None:
    """Take one fact through all twelve tools."""
    (folder / "kb").mkdir()
    server = StdioServerParameters(
        command=engram,
        args=["mcp", "--root", str(folder / "kb"), "--home", str(folder / "home")],
        env={"ENGRAM_OFFLINE": "1"},
    )
    async with Client(server, mode=mode) as client:
        assert (client.protocol_version == "2026-07-28") == (mode != "legacy")
        assert len((await client.list_tools()).tools) == 12
        assert (await call(client, "list_domains"))["domains"][0]["name"] == "kb"
        await call(client, "write_engram", domain="kb", title="Kiln", content="- [fact] Cone 6")
        await call(client, "edit_engram", id="Kiln", append="- [tip] Wear gloves")
        await call(client, "split_engram", id="Kiln", title="Safety", lines=["gloves"])
        await call(client, "supersede_engram", id="Kiln", title="Gas", content="- [fact] Cone 10")
        await call(client, "move_engram", id="Gas", title="Gas kiln")
        hits = (await call(client, "search_engrams", query="cone"))["hits"]
        assert hits[1]["superseded_by"] == hits[0]["address"] == "engram://kb/gas-kiln"
        assert len((await call(client, "build_context", id="Kiln"))["related"]) == 2
        deleted = await call(client, "delete_engram", id="Safety")
        await call(client, "undo_change", change=deleted["change"])
        assert "gloves" in (await call(client, "read_engram", id="Safety"))["content"]
        assert (await call(client, "evolve_engrams"))["findings"] == []
        assert (await client.call_tool("read_engram", {"id": "Nothing"})).is_error


if __name__ == "__main__":
    for generation in ("legacy", "2026-07-28", "auto"):
        with tempfile.TemporaryDirectory() as scratch:
            asyncio.run(use_every_tool(sys.argv[1], generation, Path(scratch)))
        print(f"MCP client, {generation}: ok")
