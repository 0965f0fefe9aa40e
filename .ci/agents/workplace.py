"""A temporary home and a project with a few engrams, in which one real agent works."""

import json
import os
import shutil
import socket
import subprocess
from pathlib import Path

from agents import Agent, put
from model import Call, Model, tools_in

TIMEOUT_SECONDS = 120
FILES = {
    "kiln.py": "PEAK_HEAT = 1220\n\n\ndef fire_kiln(pots):\n    return [PEAK_HEAT for _ in pots]\n",
    "glaze.sh": "echo 'Error: the glaze ledger is locked by another process' >&2\nexit 3\n",
    "engrams/firing.md": "# Firing\n\n- [gotcha] `fire_kiln` cracks pots that are still damp\n",
    "engrams/ledger.md": "# Locked glaze ledger\n\n- [gotcha] When the glaze ledger is locked by "
    "another process, ring the studio bell twice\n",
    "engrams/invoices.md": "# Invoice export\n\n- [fact] The invoice export needs the quartz VPN\n",
    "engrams/clay.md": "# Clay supplier\n\n- [fact] Stoneware clay arrives on Thursdays by barge\n",
}


class Workplace:
    """Every program that it starts gets the temporary home and none of our own variables."""

    def __init__(self, agent: Agent, folder: Path) -> None:
        interfaces = [name for _, name in socket.if_nameindex()]
        if any(has_route(name) for name in interfaces if name != "lo"):
            raise RuntimeError(
                "this machine can reach a network; start the tests with .ci/agents/run"
            )
        self.agent = agent
        self.model = Model()
        self.home = folder / "home"
        self.project = folder / "studio"
        self.printed = ""
        self.environment = {
            "HOME": str(self.home),
            "PATH": f"{link_programs(agent, folder / 'bin')}:/usr/bin:/bin",
            "PWD": str(self.project),
            "ENGRAM_OFFLINE": "1",
            **agent.set_up(self.home, self.model.url),
        }
        put(self.home / ".gitconfig", "[user]\nname = Test\nemail = test@example.com\n")
        self.project.mkdir()
        self.run("git", "init", "--quiet")
        self.run("engram", "init")
        for path, text in FILES.items():
            put(self.project / path, text)
        self.run("git", "add", ".")
        self.run("git", "commit", "--quiet", "--message", "Open the studio")

    def run(self, *command: str, answers: str = "", exit_code: int = 0) -> str:
        """Runs a program in the project, and returns what it printed."""
        result = subprocess.run(
            command,
            cwd=self.project,
            env=self.environment,
            input=answers,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=TIMEOUT_SECONDS,
            check=False,
        )
        if result.returncode != exit_code:
            raise AssertionError(f"{command} ended with {result.returncode}:\n{result.stdout}")
        return result.stdout

    def turn(
        self, prompt: str, *script: Call, goes_on: bool = False, may_write: bool = False
    ) -> str:
        """Has the agent take a turn, and returns all that the model was sent for its last answer."""
        self.model.script = list(script)
        arguments = self.agent.turn(prompt, goes_on=goes_on, may_write=may_write)
        self.printed = self.run(self.agent.program, *arguments)
        return self.last_request()

    def last_request(self) -> str:
        """Leaves out the requests without tools, by which agents get a title for a session."""
        return json.dumps([request for request in self.model.requests if tools_in(request)][-1])

    def offered_tools(self) -> list[str]:
        return [tool.name for tool in tools_in(json.loads(self.last_request()))]

    def switch_on(self, setting: str) -> None:
        """Adds a line to the frontmatter of the domain's manifest."""
        manifest = self.project / "engrams/MANIFEST.md"
        manifest.write_text(manifest.read_text().replace("---\n", f"---\n{setting}\n", 1))


def has_route(interface: str) -> bool:
    """A new namespace may list tunnel devices, which are down and lead nowhere."""
    routes = Path("/proc/net/route").read_text() + Path("/proc/net/ipv6_route").read_text()
    return interface in routes.split()


def link_programs(agent: Agent, folder: Path) -> Path:
    """Fills `folder` with links to engram, to Node and to our own copy of the agent."""
    packages = Path(os.environ["AGENT_PACKAGES"])
    programs = {
        "engram": Path(os.environ["ENGRAM_PROGRAM"]),
        "node": Path(shutil.which("node") or "node"),
        agent.program: min(packages.glob(agent.packaged_as), key=lambda path: len(str(path))),
    }
    folder.mkdir()
    for name, program in programs.items():
        (folder / name).symlink_to(program.resolve())
    return folder
