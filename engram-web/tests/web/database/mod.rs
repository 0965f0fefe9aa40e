//! Several servers on one PostgreSQL. `.ci/postgres` starts one and runs these.

mod background;
mod copies;
mod moving;
mod outages;
mod requests;

use engram_web::Right;
use serde_json::{Value, json};

use crate::support::{Client, Reply, Site};

fn unserved_site() -> Site {
    Site::in_database().with_account("keeper", &[("kb", Right::Admin)])
}

fn append(client: &Client, text: &str) -> Reply {
    client.call_tool("edit_engram", json!({ "id": "plum", "append": text }))
}

/// Undoes the change that `edit` is the answer to.
fn undo(client: &Client, edit: &Reply) -> Reply {
    let answer = edit.json()["result"]["content"][0]["text"].take();
    let written: Value = serde_json::from_str(answer.as_str().unwrap()).unwrap();
    client.call_tool("undo_change", json!({ "change": written["change"] }))
}

fn read_plum(client: &Client) -> Reply {
    client.call_tool("read_engram", json!({ "id": "plum" }))
}
