"""A scripted model on the loopback interface, behind the APIs of Anthropic, OpenAI and Google.

It keeps every request. It answers with the calls of its script, one at a time, and then with a word.
"""

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]
LAST_WORD = "finished"


@dataclass
class Call:
    """A call of the tool whose name ends with `tool`. Each agent puts its own prefix before ours."""

    tool: str
    arguments: Json | str


@dataclass
class Tool:
    """A tool that an agent has offered."""

    name: str
    namespace: str | None = None


def tools_in(request: Json) -> list[Tool]:
    """Returns the tools of a request to any of the three APIs."""
    tools = []
    for entry in request.get("tools", []):
        members = entry.get("tools") or entry.get("functionDeclarations")
        if members:
            tools += [Tool(member["name"], entry.get("name")) for member in members]
        elif "name" in entry or "type" in entry:
            tools.append(Tool(entry.get("name") or entry["type"]))
    return tools


class Model(ThreadingHTTPServer):
    """The server, which runs from its creation until `shutdown`."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script: list[Call] = []
        self.requests: list[Json] = []
        self.headers: list[str] = []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def take_call(self, request: Json) -> tuple[Tool, Call] | None:
        """Returns the script's next call, if the request offers its tool."""
        for tool in tools_in(request):
            if self.script and tool.name.endswith(self.script[0].tool):
                return tool, self.script.pop(0)
        return None


def anthropic_events(serial: int, step: tuple[Tool, Call] | None) -> list[Json]:
    block: Json = {"type": "text", "text": ""}
    delta: Json = {"type": "text_delta", "text": LAST_WORD}
    if step:
        tool, call = step
        block = {"type": "tool_use", "id": f"toolu_{serial}", "name": tool.name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)}
    usage = {"input_tokens": 10, "output_tokens": 10}
    message = {"id": f"msg_{serial}", "type": "message", "role": "assistant", "model": "scripted"}
    ending = {"stop_reason": "tool_use" if step else "end_turn"}
    return [
        {"type": "message_start", "message": {**message, "content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": ending, "usage": usage},
        {"type": "message_stop"},
    ]


def openai_events(serial: int, step: tuple[Tool, Call] | None) -> list[Json]:
    content = [{"type": "output_text", "text": LAST_WORD}]
    item: Json = {"type": "message", "id": f"msg_{serial}", "role": "assistant", "content": content}
    if step:
        tool, call = step
        item = {"call_id": f"call_{serial}", "name": tool.name, "namespace": tool.namespace}
        if isinstance(call.arguments, str):
            item |= {"type": "custom_tool_call", "input": call.arguments}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(call.arguments)}
    response = {"id": f"resp_{serial}"}
    usage = {"input_tokens": 10, "output_tokens": 10, "total_tokens": 20}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {**response, "usage": usage}},
    ]


def google_answer(step: tuple[Tool, Call] | None) -> Json:
    part: Json = {"text": LAST_WORD}
    if step:
        tool, call = step
        part = {"functionCall": {"name": tool.name, "args": call.arguments}}
    return {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}


class Handler(BaseHTTPRequestHandler):
    server: Model

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if "count" in self.path.lower():
            self.send_text("application/json", json.dumps({"input_tokens": 10, "totalTokens": 10}))
            return
        self.server.requests.append(request)
        self.server.headers.append(str(self.headers))
        serial = len(self.server.requests)
        step = self.server.take_call(request)
        if "/messages" in self.path:
            self.send_events(anthropic_events(serial, step))
        elif "/responses" in self.path:
            self.send_events(openai_events(serial, step))
        elif "stream" in self.path:
            self.send_events([google_answer(step)])
        else:
            self.send_text("application/json", json.dumps(google_answer(step)))

    def send_events(self, events: list[Json]) -> None:
        stream = ""
        for event in events:
            if "type" in event:
                stream += f"event: {event['type']}\n"
            stream += f"data: {json.dumps(event)}\n\n"
        self.send_text("text/event-stream", stream)

    def send_text(self, content_type: str, text: str) -> None:
        body = text.encode()
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Keeps the tests' output free of requests."""
