//! Builds a pottery studio's memory, in which every feature is on and has something to show.

use serde_json::Value;

use crate::Sandbox;

const MANIFEST: &str = "\
---
journal: required
reflection: on
learn: on
---

# Studio

## When to use

- Kilns, glazes and orders
";

/// The notes have a supersession, every kind of link, provenance, and faults for the sweep.
const NOTES: [(&str, &str); 9] = [
    ("MANIFEST.md", MANIFEST),
    (
        "electric-kiln.md",
        "---\ntitle: Electric kiln\nstatus: superseded\nvalid_from: 2025-01-01\n\
         valid_to: 2026-02-28\n---\n- [fact] We fire to cone 6\n- superseded_by [[Gas kiln]]\n",
    ),
    (
        "gas-kiln.md",
        "---\ntitle: Gas kiln\ntype: research\ntags: [firing]\nvalid_from: 2026-03-01\n---\n\
         - [fact] [stated by human:ada, 2026-03-01] We fire to cone 10 #heat\n\
         - supersedes [[Electric kiln]]\n- depends_on [[Vents#Order|the vents]] (for safety)\n\
         - relates_to [[Safety sheet]]\n- relates_to [[Glaze recipies]]\n",
    ),
    (
        "vents.md",
        "---\ntitle: Vents\ntype: decision\ndescription: What to open\n---\n\
         ## Order\n\n- [decision] Open the vents first\n",
    ),
    (
        "shelves.md",
        "---\ntitle: Shelves\ntype: decision\n---\n- [fact] Shelves are cordierite\n",
    ),
    (
        "glaze.md",
        "---\ntitle: Glaze recipes\ntags: [glaze]\n---\n\
         - [fact] Celadon needs iron\n- [fact] Tenmoku needs more iron\n",
    ),
    ("broken.md", "---\ntitle: [unclosed\n---\nA torn page.\n"),
    (
        "STATE.md",
        "# State\n\n- Buy clay by the tonne\n- Sieve every glaze\n",
    ),
    (
        "orders.md",
        "---\ntitle: Orders\nvalid_to: 2026-06-30\n---\n- [fact] Orders ship on Mondays\n",
    ),
];

/// Two lessons are few enough to be promoted. All of them at once trip the canary.
pub(super) const LESSONS: [&str; 9] = [
    "Glaze cracks when cooled quickly",
    "Couriers need a phone number",
    "Wedge clay twice for bowls",
    "Cobalt stains every sponge",
    "Plaster moulds must dry overnight",
    "Wax resist burns off early",
    "Handles attach at leather hardness",
    "Porcelain warps on thin rims",
    "Slip trailing wants a fine nozzle",
];

/// This many equal corrections of a kind of draft make a proposal for a house rule.
const CORRECTIONS_FOR_A_PROPOSAL: usize = 5;

/// The sweep lists fewer long-unverified notes than this, and reports the rest as omitted.
const OLD_NOTES: usize = 7;

/// The reflection page, from the sandbox's folder.
pub(super) const GUIDE: &str = "kb/reflections/guide.md";

/// Returns a sandbox whose domain `kb` has findings, learning that waits for a person, and a page
/// with a thread, an edit and a stale section.
pub(super) fn studio() -> Sandbox {
    let sandbox = Sandbox::new(&NOTES);
    for number in 0..OLD_NOTES {
        let text = format!("---\nrecorded_at: 2020-01-01\n---\n- [fact] Tile {number} fits\n");
        sandbox.put(&format!("kb/tiles/tile-{number}.md"), &text);
    }
    start_learning(&sandbox);
    start_reflection(&sandbox);
    sandbox
}

fn start_learning(sandbox: &Sandbox) {
    journal_on_three_days(sandbox, 20, &LESSONS[..2]);
    for kind in ["email", "offer"] {
        for order in 0..CORRECTIONS_FOR_A_PROPOSAL {
            let draft = format!("Dear valued customer, order {order} is ready.");
            sandbox.put("draft", &draft);
            sandbox.put("final", &format!("Order {order} is ready."));
            sandbox.ok(&format!("learn approve {kind} draft final"));
        }
    }
    sandbox.ok("learn run");
    sandbox.ok("learn helped 'Gas kiln' --query cone");
}

/// Writes journals of November in which each lesson recurs often enough to be promoted.
pub(super) fn journal_on_three_days(sandbox: &Sandbox, first_day: usize, lessons: &[&str]) {
    let mut journal = String::new();
    for lesson in lessons {
        journal += &format!("## 09:00 tool/1\n\n- Learned: {lesson}\n\n");
    }
    for day in first_day..first_day + 3 {
        sandbox.put(&format!("kb/journal/2026-11-{day}.md"), &journal);
    }
}

fn start_reflection(sandbox: &Sandbox) {
    sandbox.ok("reflect init");
    sandbox.ok("reflect write guide Air --content 'Open the vents first.' --source Vents");
    sandbox.ok("reflect write guide Stacking --content 'Use cordierite.' --source Shelves");
    sandbox.ok("reflect write guide Colour --content 'Add iron.' --source 'Glaze recipes'");
    sandbox.ok("reflect comment guide 'Why first?' --section Air --quote 'the vents'");
    sandbox.ok("edit Shelves --append '- [fact] Shelves get a coat of kiln wash'");
    let edited = sandbox.get(GUIDE).replace("Add iron.", "Add some iron.");
    sandbox.put(GUIDE, &edited);
}

/// Returns the string at a JSON pointer, such as the id that a later step needs.
pub(super) fn text_at(reply: &Value, pointer: &str) -> String {
    match reply.pointer(pointer).and_then(Value::as_str) {
        Some(text) => text.to_owned(),
        None => panic!("there is no string at {pointer} in {reply}"),
    }
}
