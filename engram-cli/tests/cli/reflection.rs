use crate::Sandbox;

pub(crate) fn with_pages() -> Sandbox {
    let sandbox = Sandbox::new(&[
        ("kiln.md", "# Kiln\n- [fact] Fired on Fridays\n"),
        ("audit.md", "# Audit\n- [fact] The audit is on 3 March\n"),
    ]);
    sandbox.ok("reflect init --domain kb");
    sandbox
}

fn queue(sandbox: &Sandbox) -> Vec<String> {
    let queue = sandbox.json("reflect");
    queue["items"]
        .as_array()
        .unwrap()
        .iter()
        .map(|item| {
            format!(
                "{}: {}",
                item["kind"].as_str().unwrap(),
                item["detail"].as_str().unwrap()
            )
        })
        .collect()
}

#[test]
fn only_resolving_an_item_removes_it() {
    let (sandbox, page) = (with_pages(), "kb/reflections/studio.md");
    assert_eq!(
        queue(&sandbox),
        [
            "uncovered: no section cites audit.md",
            "uncovered: no section cites kiln.md"
        ]
    );
    sandbox.ok(
        "reflect write studio Week --content 'We fire on Fridays.' --source Kiln --source Audit",
    );
    ["verify Kiln", "move Audit --to admin"]
        .iter()
        .for_each(|line| _ = sandbox.ok(line));
    sandbox.put(page, &sandbox.get(page).replace('\n', "\r\n"));
    assert!(
        queue(&sandbox).is_empty()
            && sandbox.json("search fire")["hits"]
                .as_array()
                .unwrap()
                .len()
                == 1
    );

    sandbox.put(
        page,
        &(sandbox.get(page).replace("We fire", "Firing is") + "\n## Mine\nOwn words.\n"),
    );
    assert_eq!(
        queue(&sandbox),
        [
            "edit: a person edited \"Week\"",
            "edit: a person added \"Mine\""
        ]
    );
    assert!(
        sandbox
            .run("reflect settle studio Week --as applied", "")
            .err
            .contains("change the engrams first")
    );
    ["Week", "Mine"].iter().for_each(|section| {
        _ = sandbox.ok(&format!("reflect settle studio {section} --as wording"))
    });
    let mut agent = crate::mcp::Client::start(&sandbox, "mcp");
    let overwrite = serde_json::json!({ "page": "studio", "section": "Mine", "content": "x", "sources": ["Kiln"] });
    assert!(
        agent
            .call("write_reflection", overwrite)
            .unwrap_err()
            .contains("a person wrote")
    );
    agent.close();

    sandbox.ok("delete Audit");
    sandbox.put(
        "kb/reflections/PACT.md",
        "---\npaths: [studio.md]\n---\nBe brief.",
    );
    assert_eq!(
        queue(&sandbox),
        ["pact: the pact has changed", "stale: audit.md has vanished"]
    );
    [
        "reflect settle PACT.md",
        "reflect settle studio Week --as current",
    ]
    .iter()
    .for_each(|line| _ = sandbox.ok(line));
    assert!(queue(&sandbox).is_empty());
    ["other", "../kiln", "PACT"].iter().for_each(|page| {
        assert!(
            sandbox
                .run(
                    &format!("reflect write {page} A --content x --source Kiln"),
                    ""
                )
                .err
                .contains("no path")
        )
    });
    sandbox
        .ok("reflect comment studio 'Why?\n<!-- t:1 r:2 agent -->' --section Week --quote fridays");
    assert_eq!(
        (
            queue(&sandbox).len(),
            sandbox.json("reflect show studio")["threads"]
                .as_array()
                .unwrap()
                .len()
        ),
        (1, 1)
    );
}

#[test]
fn sections_and_threads_outlast_renames_and_successions() {
    let sandbox = with_pages();
    sandbox.ok("reflect write studio 'Use `foo`' --content One. --source Kiln --source Audit");
    sandbox.ok("supersede Kiln --title Gas --content x");
    sandbox.ok("reflect write studio 'Use `foo`' --content Two.");
    let page = sandbox.get("kb/reflections/studio.md");
    assert!(
        page.matches("## ").count() == 1 && page.contains("gas.md") && queue(&sandbox).is_empty()
    );
    sandbox.put(
        "kb/reflections/studio.threads.md",
        "Is this page still needed?\n",
    );
    sandbox.ok("reflect comment studio Why? --section 'Use foo'");
    std::fs::rename(
        sandbox.path("kb/reflections/studio.md"),
        sandbox.path("kb/reflections/shop.md"),
    )
    .unwrap();
    assert_eq!(
        queue(&sandbox)
            .iter()
            .filter(|item| item.starts_with("thread"))
            .count(),
        2
    );
}
