//! What a shared instance keeps from its accounts, beyond the domains that they have no right in.

use std::fs;

use engram_web::Right;
use serde_json::json;

use crate::support::{Site, assert_contains, assert_lacks};

#[test]
fn an_account_that_only_reads_does_not_get_the_pact_over_mcp() {
    let site = Site::new()
        .with_account("reader", &[("kb", Right::Read)])
        .with_account("curator", &[("kb", Right::Curate)])
        .serve();
    site.write("kb/reflections/PACT.md", "Confidential");

    for page in ["PACT.md", "reflections/PACT.md", "PACT"] {
        let reply = site
            .agent("reader")
            .call_tool("reflect", json!({ "page": page }));
        assert_lacks(&reply.text, "Confidential");
    }
    let reply = site
        .agent("curator")
        .call_tool("reflect", json!({ "page": "PACT.md" }));
    assert_contains(&reply.text, "Confidential");
}

#[test]
fn an_error_does_not_show_the_servers_paths() {
    let site = Site::on_files()
        .with_account("writer", &[("kb", Right::Write)])
        .serve();
    let history = site.memory().home().data.join("history");
    fs::remove_dir_all(&history).ok();
    fs::write(&history, "a file where the folder should be").unwrap();
    let edit = json!({ "id": "plum", "append": "More" });

    let replies = [
        site.agent("writer").call_tool("edit_engram", edit),
        site.edit_guide(&site.person("writer"), "More"),
    ];

    for reply in replies {
        assert_contains(&reply.text, "…");
        assert_lacks(&reply.text, &site.path("").display().to_string());
    }
}
