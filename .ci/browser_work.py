"""Work on a domain and on the accounts in the browser, as someone with no terminal would."""

import subprocess
from collections.abc import Callable
from pathlib import Path

from browser_checks import check_layout
from playwright.sync_api import Page, expect

FIRING = """---
title: Firing the gas kiln
type: guide
tags: [firing, safety]
owner: the morning shift
related: "[[Cone chart]]"
---
Follow the curve below, and see [[Cone chart#High fire]] for the end point.[^log]

![[curve.svg]]

> [!warning] Open the vents first
> Gas gathers on the floor. Press <kbd>Stop</kbd> if you smell it.

## Before you light it

- [x] Check the burners
- [ ] Load the shelves

| Stage | Hours | Rise each hour | Damper | Burners | Who watches it |
|---|---|---|---|---|---|
| Candling | 2 | 50 °C | open | one | anybody |
| Reduction | 1 | 80 °C | half | four | a keyholder |

```python
def rise(hours):  # in degrees
    return "slow" if hours < 2 else 80
```

<details><summary>If the flame goes out</summary>

Close the valve, and wait **ten minutes**.

</details>

[^log]: Write it into the log.
"""
CURVE = """<svg xmlns="http://www.w3.org/2000/svg" width="480" height="120">
<script>document.documentElement.dataset.ran = "yes"</script>
<path d="M0 115 120 100 300 30 380 10 480 90" fill="none" stroke="#2a9d85" stroke-width="3"/></svg>"""
CONFLICTED = """---
merge_conflicts:
  - in: line
    first: Soak for ten minutes.
    second: Soak for half an hour.
---
# Soaking
Soak for ten minutes.
Soak for half an hour.
"""
FILES = {
    "kilns/firing.md": FIRING,
    "assets/curve.svg": CURVE,
    "cone-chart.md": "# Cone chart\n\n## High fire\n\n- [fact] Cone ten\n- [tip] Use a pack\n",
    "soaking.md": CONFLICTED,
    "controller.md": "# Controller\n\n- [fact] Call `preheat_kiln` before any firing\n",
    "gloves.md": "---\nstale_after: 2020-01-01\n---\n# Gloves\n\nThey hang by the door.\n",
    "src/kiln.py": "def preheat_kiln(minutes):\n    return minutes\n",
}


def add_workshop(folder: Path) -> None:
    """Make a domain in git that has every kind of markdown, a conflict and drifted code."""
    for path, text in FILES.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    git = ["git", "-C", str(folder)]
    subprocess.run([*git, "init", "--quiet"], check=True)
    subprocess.run([*git, "config", "user.name", "Test"], check=True)
    subprocess.run([*git, "config", "user.email", "test@example.com"], check=True)
    for source in (FILES["src/kiln.py"], "def warm_chamber(minutes):\n    return minutes\n"):
        (folder / "src/kiln.py").write_text(source)
        subprocess.run([*git, "add", "--all"], check=True)
        subprocess.run([*git, "commit", "--quiet", "--message", "Change the kiln"], check=True)


def work(page: Page, folder: Path, sign_in: Callable[[Page], None]) -> None:
    """Go through every step."""
    look_around(page)
    write_with_completion(page, folder)
    go_back_after_a_conflict(page, folder / "wadding.md")
    outlast_the_sign_in(page, folder / "wadding.md", sign_in)
    open_each_change(page)
    work_down_the_queue(page, folder)
    arrange_pages(page)
    manage_accounts(page)


def follow(page: Page, name: str) -> None:
    """Follow the first link that has this name."""
    page.get_by_role("link", name=name, exact=True).first.click()


def press(page: Page, name: str) -> None:
    """Press the first button that has this name."""
    page.get_by_role("button", name=name, exact=True).first.click()


def look_around(page: Page) -> None:
    """Browse to a note, and see that it looks as it does in its own tool."""
    for link in ("Inbox", "Domains", "platform", "All history", "Domains", "workshop"):
        follow(page, link)
        check_layout(page, link.lower().replace(" ", "-"))
    follow(page, "safety 1")
    check_layout(page, "browse")
    follow(page, "Firing the gas kiln")
    picture = page.locator(".prose img")
    expect(picture).to_have_js_property("naturalWidth", 480)
    check_layout(page, "note")
    source = picture.get_attribute("src")
    follow(page, "Cone chart#High fire")
    expect(page.locator("h2:has(:target)")).to_have_text("High fire")

    assert source
    other_tab = page.context.new_page()
    other_tab.goto(source)
    assert other_tab.locator("svg").get_attribute("data-ran") is None
    other_tab.close()
    page.goto("/nowhere")
    check_layout(page, "not-found")


def write_with_completion(page: Page, folder: Path) -> None:
    """Write an engram with a completed link, preview it, and save it with a double click."""
    page.goto("/domains/workshop/new")
    page.keyboard.type("Wadding")
    page.keyboard.press("Tab")
    page.keyboard.type("Use three balls. See [[cone")
    expect(page.get_by_role("option")).to_have_text(["Cone chart"])
    check_layout(page, "write")
    page.keyboard.press("Enter")
    press(page, "Preview")
    expect(page.locator(".preview a")).to_have_text("Cone chart")
    check_layout(page, "preview")
    page.get_by_role("button", name="Save").dblclick()
    expect(page.get_by_role("heading", level=1)).to_have_text("Wadding")
    assert "[[Cone chart]]" in (folder / "wadding.md").read_text()


def go_back_after_a_conflict(page: Page, file: Path) -> None:
    """Meet a conflict, go back and save again, which must not overwrite the other change."""
    follow(page, "Edit")
    editor = page.get_by_label("The engram's markdown")
    editor.fill(editor.input_value().replace("three", "four"))
    file.write_text(file.read_text() + "\nDip them in alumina.\n")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_be_focused()
    check_layout(page, "edit-conflict")
    page.go_back()
    assert "four" in editor.input_value()
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("Not saved")
    assert "alumina" in file.read_text()


def outlast_the_sign_in(page: Page, file: Path, sign_in: Callable[[Page], None]) -> None:
    """Save after the cookie has gone, and then undo that."""
    page.context.clear_cookies()
    press(page, "Save")
    sign_in(page)
    expect(page.get_by_role("heading", level=1)).to_have_text("Send it again?")
    check_layout(page, "send-again")
    press(page, "Send it")
    expect(page.locator("#receipt")).to_be_focused()
    assert "four" in file.read_text()
    check_layout(page, "saved")
    press(page, "Undo")
    expect(page.get_by_role("status")).to_contain_text("undone")
    assert "alumina" in file.read_text()
    page.goto("/domains/workshop/history")
    page.locator(".entry summary").first.click()
    check_layout(page, "history")


def open_each_change(page: Page) -> None:
    """Open the form of each further change, and send the last."""
    for change in ("Supersede", "Move", "Retire", "Delete", "Split"):
        page.goto("/engrams/workshop/cone-chart")
        follow(page, change)
        check_layout(page, change.lower())
    page.keyboard.type("Cone packs")
    page.get_by_label("Use a pack").check()
    press(page, "Split")
    expect(page.locator(".prose")).to_contain_text("Use a pack")


def work_down_the_queue(page: Page, folder: Path) -> None:
    """Settle a conflict, a drift and an overdue review with the keyboard alone."""
    follow(page, "Maintenance")
    check_layout(page, "queue")
    focused = page.locator("li.finding:focus")

    def go_to(title: str) -> None:
        page.wait_for_load_state()
        for _ in range(page.locator("li.finding").count()):
            page.keyboard.press("k")
        for _ in range(page.locator("li.finding").count()):
            if title in focused.inner_text():
                return
            page.keyboard.press("j")
        raise AssertionError(f"the queue has no finding on {title}")

    go_to("merge-conflict")
    page.keyboard.press("2")
    expect(page.get_by_role("status")).to_contain_text("settled")
    expect(focused).to_have_count(1)
    assert "ten minutes" not in (folder / "soaking.md").read_text()

    go_to("preheat_kiln")
    page.keyboard.press("c")
    expect(page.locator(".diff ins")).to_contain_text("warm_chamber")
    check_layout(page, "drift")
    page.keyboard.press("v")
    expect(page.get_by_role("status")).to_contain_text("still holds")

    go_to("gloves.md")
    page.keyboard.press("d")
    page.keyboard.type("They never move")
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_contain_text("dismissed")


def arrange_pages(page: Page) -> None:
    """Add a page, and rename its section."""
    follow(page, "Pages")
    follow(page, "New page")
    page.keyboard.type("On call")
    page.get_by_label("The section's heading").fill("Deploys")
    page.get_by_label("Its text").fill("They go out by themselves.")
    page.get_by_label("The engrams that it rests on").fill("deploy-pipeline")
    check_layout(page, "new-page")
    press(page, "Add")
    follow(page, "Arrange")
    page.get_by_label("Its text").fill("For later.")
    page.get_by_label("Heading", exact=True).fill("Releases")
    check_layout(page, "arrange")
    page.keyboard.press("Enter")
    expect(page.get_by_text("has not been sent yet")).to_have_count(1)
    expect(page.get_by_label("Its text")).to_have_value("For later.")
    follow(page, "On call")
    expect(page.get_by_role("heading", level=2)).to_have_text("Releases")


def manage_accounts(page: Page) -> None:
    """Make a token, invite a person, and accept the invitation."""
    follow(page, "Your account, demo")
    page.get_by_label("The new token's name").fill("laptop")
    press(page, "Make a token")
    expect(page.get_by_role("status")).to_contain_text("Copy the token")
    check_layout(page, "account")
    follow(page, "Accounts")
    page.get_by_label("The new account's name").fill("newcomer")
    press(page, "Invite a person")
    link = page.get_by_label("The link").input_value()
    page.locator(".entry > summary").first.click()
    check_layout(page, "accounts")
    press(page, "Sign out")
    expect(page.get_by_role("heading", level=1)).to_have_text("Sign in")
    page.goto(link)
    for field in page.locator("[type=password]").all():
        field.fill("a longer phrase")
    check_layout(page, "invitation")
    page.get_by_role("button", name="Save it and sign in").dblclick()
    expect(page.get_by_role("link", name="Your account, newcomer")).to_be_visible()
    page.goto("/accounts")
    check_layout(page, "refused")
