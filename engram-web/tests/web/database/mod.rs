//! Several servers on one PostgreSQL. `.ci/postgres` starts one and runs these.

mod background;
mod copies;
mod moving;
mod outages;
mod requests;

use engram_web::Right;
use serde_json::json;

use crate::support::{Client, Reply, Site};

fn unserved_site() -> Site {
    Site::in_database().with_account("keeper", &[("kb", Right::Admin)])
}

fn append(client: &Client, text: &str) -> Reply {
    client.call_tool("edit_engram", json!({ "id": "plum", "append": text }))
}

fn read_plum(client: &Client) -> Reply {
    client.call_tool("read_engram", json!({ "id": "plum" }))
}
