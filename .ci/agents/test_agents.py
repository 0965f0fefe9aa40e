"""Tests engram inside the real agents, by what their model is sent and by what lands on disk."""

import json
import shutil
from pathlib import Path

import pytest
from agents import MADE_UP_KEY, ClaudeCode, Codex, Gemini, OpenCode
from model import Call
from workplace import Workplace

REPOSITORY = Path(__file__).resolve().parents[2]
AGENTS = [ClaudeCode(), Codex(), Gemini(), OpenCode()]

BRIEFING = "Titles in studio"
REMINDER = "did this session teach something"
OFFER = "These engrams may bear on the prompt"
QUESTION = "does the invoice export need a VPN?"
ANSWER = "needs the quartz VPN"
SEARCH = Call("search_engrams", {"query": "stoneware clay"})
SEARCH_RESULT = "Thursdays by barge"
WRITE = Call(
    "write_engram", {"domain": "studio", "title": "Shelves", "content": "- [fact] Shelves warp"}
)

# These can't be switched off. They reach only the agent's own output and our server's resources.
HARMLESS_TOOLS = {
    "DeferredToolPlaceholder",
    "list_mcp_resource_templates",
    "list_mcp_resources",
    "message_user",
    "read_mcp_resource",
    "request_user_input",
}


def only(*names):
    chosen = [agent for agent in AGENTS if agent.name in names]
    return pytest.mark.parametrize("place", chosen, ids=names, indirect=True)


@pytest.fixture(params=AGENTS, ids=lambda agent: agent.name)
def place(request, tmp_path):
    workplace = Workplace(request.param, tmp_path)
    yield workplace
    workplace.model.shutdown()


@pytest.fixture
def installed(place):
    place.run("engram", "install", place.agent.name)
    return place


def test_a_session_is_briefed_recalls_and_searches_until_the_uninstall(installed):
    sent = installed.turn(QUESTION, SEARCH)

    assert sent.count(BRIEFING) == 1
    assert sent.count(ANSWER) == 1
    assert SEARCH_RESULT in sent
    assert REMINDER not in sent

    installed.run("engram", "uninstall", installed.agent.name)

    sent = installed.turn(QUESTION)
    assert BRIEFING not in sent and ANSWER not in sent and "search_engrams" not in sent


def test_a_write_lands_on_disk(installed):
    installed.turn("hi", WRITE, may_write=True)

    assert "Shelves warp" in (installed.project / "engrams/shelves.md").read_text()


@only("claude-code", "gemini")
def test_a_write_keeps_its_permission_prompt(installed):
    installed.turn("hi", WRITE)

    assert not (installed.project / "engrams/shelves.md").exists()


def test_work_brings_its_notes_and_then_one_reminder(installed):
    agent = installed.agent
    kiln = installed.project / "kiln.py"
    assert REMINDER not in installed.turn("hi")

    edit = agent.edit(kiln, "PEAK_HEAT = 1220", "PEAK_HEAT = 1240")
    work = [agent.read(kiln), edit, agent.run("sh glaze.sh")]
    sent = installed.turn("make the kiln a bit hotter", *work, goes_on=True, may_write=True)

    assert "1240" in kiln.read_text()
    assert sent.count("cracks pots that are still damp") == 1
    assert sent.count("ring the studio bell twice") == 1
    assert sent.count(REMINDER) == 1
    assert OFFER not in sent
    assert "stop-hook-error" not in installed.printed

    sent = installed.turn("run it again", agent.run("sh glaze.sh"), goes_on=True, may_write=True)
    assert sent.count(REMINDER) == 1


def test_a_required_journal_holds_the_turn_until_it_has_an_entry(installed):
    installed.switch_on("journal: required")
    request = "needs a journal entry"
    assert request in installed.turn("hi")

    entry = Call("journal", {"did": "Fired pots", "next": "Unload the kiln on Friday morning"})
    assert request not in installed.turn("hi", entry, may_write=True)
    [day] = (installed.project / "engrams/journal").iterdir()
    assert "Fired pots" in day.read_text()


@only("claude-code")
def test_a_compaction_goes_through_and_brings_the_briefing_and_the_notes_again(installed):
    installed.turn(QUESTION)

    installed.turn("/compact", goes_on=True)

    assert "compact_boundary" in installed.printed
    sent = installed.turn(QUESTION, goes_on=True)
    assert BRIEFING in sent and ANSWER in sent


@only("claude-code")
def test_the_main_tools_are_loaded_when_other_tools_are_deferred(installed):
    installed.environment["ENABLE_TOOL_SEARCH"] = "true"

    installed.turn("hi")

    ours = [tool for tool in installed.offered_tools() if "engram" in tool]
    names = sorted(tool.removeprefix("mcp__engram__") for tool in ours)
    assert names == ["read_engram", "search_engrams", "write_engram"]


def install_plugin(place):
    """Installs from a copy of the plugins' files, since an agent copies all that it is pointed at."""
    copy = place.home / "engram"
    for folder in [".agents", ".claude-plugin", "hooks", "plugins", "skills"]:
        shutil.copytree(REPOSITORY / folder, copy / folder)
    shutil.copy(REPOSITORY / "gemini-extension.json", copy)
    commands = {
        "claude-code": [
            # Gemini's hooks must lie at the top, where Claude Code warns of their events.
            f"plugin validate {copy}",
            f"plugin validate --strict {copy}/plugins/claude-code",
            f"plugin marketplace add {copy}",
            "plugin install engram@engram",
        ],
        "codex": [f"plugin marketplace add {copy}", "plugin add engram@engram"],
        "gemini": [f"extensions validate {copy}", f"extensions install --consent {copy}"],
    }
    for command in commands[place.agent.name]:
        place.run(place.agent.program, *command.split(), answers="y\n")


@only("claude-code", "codex", "gemini")
def test_the_plugin_works_alone_and_nothing_fires_twice_beside_an_install(place):
    install_plugin(place)
    sent = place.turn(QUESTION)
    assert (sent.count(BRIEFING), sent.count(ANSWER)) == (1, 1)

    place.run("engram", "install", place.agent.name)
    sent = place.turn(QUESTION, SEARCH)

    assert (sent.count(BRIEFING), sent.count(ANSWER)) == (1, 1)
    assert sum(tool.endswith("search_engrams") for tool in place.offered_tools()) == 1
    assert SEARCH_RESULT in sent
    report = place.run("engram", "doctor", "--json", exit_code=int(place.agent.name == "codex"))
    assert {check["install"] for check in json.loads(report)["checks"]} == {"user", "plugin"}


@only("claude-code", "codex")
def test_an_unattended_run_keeps_the_provider_and_has_only_our_tools(installed):
    installed.run("engram", "reflect", "init", "--domain", "studio")
    installed.run("engram", "config", "set", "agent.command", installed.agent.name)
    section = {
        "page": "Studio",
        "section": "Clay",
        "content": "It comes by barge.",
        "sources": ["clay"],
    }
    installed.model.script = [Call("write_reflection", section)]

    installed.run("engram", "reflect", "run", "--domain", "studio")

    pages = (installed.project / "engrams").rglob("*.md")
    assert any("It comes by barge." in page.read_text() for page in pages)
    cost = json.loads(installed.run("engram", "reflect", "status", "--json"))["last"]["cost"]
    assert cost["input_tokens"] > 0
    assert (cost["usd"] is not None) == (installed.agent.name == "claude-code")
    assert MADE_UP_KEY in installed.model.headers[-1]
    assert BRIEFING not in installed.last_request()
    request = json.loads(installed.last_request())
    others = {tool.get("name", tool.get("type")) for tool in request["tools"]}
    assert {name for name in others if "engram" not in name} <= HARMLESS_TOOLS
