"""How each real coding agent is pointed at the scripted model, and how it names its own tools."""

import json
from abc import ABC, abstractmethod
from pathlib import Path

from model import Call

MADE_UP_KEY = "made-up-key"


def put(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


class Agent(ABC):
    name: str
    program: str
    # Where the program is among the packages, which are installed without their scripts.
    packaged_as: str

    @abstractmethod
    def set_up(self, home: Path, url: str) -> dict[str, str]:
        """Writes the agent's settings, and returns the variables that it needs."""

    @abstractmethod
    def turn(self, prompt: str, *, goes_on: bool, may_write: bool) -> list[str]:
        """Returns the arguments for one turn, which may go on with the last session."""

    @abstractmethod
    def read(self, file: Path) -> Call: ...

    @abstractmethod
    def edit(self, file: Path, old: str, new: str) -> Call: ...

    @abstractmethod
    def run(self, command: str) -> Call: ...


class ClaudeCode(Agent):
    name = "claude-code"
    program = "claude"
    packaged_as = "@anthropic-ai/claude-code-linux-*/claude"

    def set_up(self, home: Path, url: str) -> dict[str, str]:
        return {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": MADE_UP_KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }

    def turn(self, prompt: str, *, goes_on: bool, may_write: bool) -> list[str]:
        arguments = ["-p", prompt, "--output-format", "stream-json", "--verbose"]
        arguments += ["--permission-mode", "default"]
        if goes_on:
            arguments += ["--continue"]
        if may_write:
            arguments += ["--allowedTools", "Edit,Bash,mcp__engram__*"]
        return arguments

    def read(self, file: Path) -> Call:
        return Call("Read", {"file_path": str(file)})

    def edit(self, file: Path, old: str, new: str) -> Call:
        return Call("Edit", {"file_path": str(file), "old_string": old, "new_string": new})

    def run(self, command: str) -> Call:
        return Call("Bash", {"command": command})


class Codex(Agent):
    name = "codex"
    program = "codex"
    packaged_as = ".bin/codex"

    def set_up(self, home: Path, url: str) -> dict[str, str]:
        settings = f"""
            model = "scripted"
            model_provider = "scripted"
            check_for_update_on_startup = false
            sandbox_mode = "danger-full-access"
            [analytics]
            enabled = false
            [model_providers.scripted]
            name = "scripted"
            base_url = "{url}/v1"
            wire_api = "responses"
            env_key = "SCRIPTED_KEY"
        """
        put(home / ".codex/config.toml", settings)
        return {"SCRIPTED_KEY": MADE_UP_KEY}

    def turn(self, prompt: str, *, goes_on: bool, may_write: bool) -> list[str]:
        # A person trusts hooks in Codex's terminal, and this option is for tests.
        arguments = ["exec", "--dangerously-bypass-hook-trust"]
        if may_write:
            arguments += ["-c", 'mcp_servers.engram.default_tools_approval_mode="approve"']
        if goes_on:
            arguments += ["resume", "--last"]
        return [*arguments, prompt]

    def read(self, file: Path) -> Call:
        return self.run(f"cat {file}")

    def edit(self, file: Path, old: str, new: str) -> Call:
        patch = f"*** Begin Patch\n*** Update File: {file}\n@@\n-{old}\n+{new}\n*** End Patch"
        return self.run(f"apply_patch <<'END'\n{patch}\nEND")

    def run(self, command: str) -> Call:
        return Call("exec_command", {"cmd": command, "login": False})


class Gemini(Agent):
    name = "gemini"
    program = "gemini"
    packaged_as = ".bin/gemini"

    def set_up(self, home: Path, url: str) -> dict[str, str]:
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "model": {"name": "gemini-2.5-pro"},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
        }
        put(home / ".gemini/settings.json", "// The user's comment.\n" + json.dumps(settings))
        return {
            "GOOGLE_GEMINI_BASE_URL": url,
            "GEMINI_API_KEY": MADE_UP_KEY,
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
        }

    def turn(self, prompt: str, *, goes_on: bool, may_write: bool) -> list[str]:
        arguments = ["-p", prompt]
        if goes_on:
            arguments += ["--resume", "latest"]
        if may_write:
            arguments += ["--yolo"]
        return arguments

    def read(self, file: Path) -> Call:
        return Call("read_file", {"file_path": file.name})

    def edit(self, file: Path, old: str, new: str) -> Call:
        change = {"old_string": old, "new_string": new, "instruction": "Change the line."}
        return Call("replace", {"file_path": file.name, **change})

    def run(self, command: str) -> Call:
        return Call("run_shell_command", {"command": command})


class OpenCode(Agent):
    name = "opencode"
    program = "opencode"
    packaged_as = "opencode-linux-*/bin/opencode"

    def set_up(self, home: Path, url: str) -> dict[str, str]:
        options = {"baseURL": f"{url}/v1", "apiKey": MADE_UP_KEY}
        provider = {"npm": "@ai-sdk/anthropic", "options": options, "models": {"model": {}}}
        settings = {"model": "scripted/model", "provider": {"scripted": provider}}
        put(home / ".config/opencode/opencode.json", json.dumps(settings))
        return {
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            # OpenCode tries to fetch its types for plugins, which ours does not need.
            "npm_config_offline": "true",
        }

    def turn(self, prompt: str, *, goes_on: bool, may_write: bool) -> list[str]:
        return ["run", *(["--continue"] if goes_on else []), *prompt.split()]

    def read(self, file: Path) -> Call:
        return Call("read", {"filePath": str(file)})

    def edit(self, file: Path, old: str, new: str) -> Call:
        return Call("edit", {"filePath": str(file), "oldString": old, "newString": new})

    def run(self, command: str) -> Call:
        return Call("bash", {"command": command, "description": "Runs a command"})
