//! Adds our entries to a settings file, or with no entry takes them out. All else stays.

use serde_json::{Map, Value, json};
use toml_edit::{Array, DocumentMut, Item, Table, value};

type Object = Map<String, Value>;

/// Every command that we install carries this, which is how ours are told from the user's own.
pub(super) const MARK: &str = "--agent";
pub(super) const TAKEN: &str =
    "it has a server named engram that this installer did not write; remove or rename that one";

fn is_our_hook(entry: &Value) -> bool {
    entry["command"].as_str().is_some_and(|command| {
        ["start", "prompt", "stop"]
            .iter()
            .any(|hook| command.contains(&format!(" hook {hook} {MARK} ")))
    })
}

/// Changes `parent[key]`, starting from `empty` if it is missing, and drops it if that leaves it newly empty.
fn within(
    parent: &mut Object,
    key: &str,
    empty: Value,
    change: impl FnOnce(&mut Value) -> Result<(), String>,
) -> Result<(), String> {
    let mut child = parent.get(key).cloned().unwrap_or(empty.clone());
    let before = child.clone();
    change(&mut child)?;
    if child != before {
        _ = if child == empty {
            parent.shift_remove(key)
        } else {
            parent.insert(key.to_owned(), child)
        };
    }
    Ok(())
}

pub(super) fn hook(settings: &mut Object, event: &str, entry: Option<Value>) -> Result<(), String> {
    within(settings, "hooks", json!({}), |hooks| {
        within(
            hooks.as_object_mut().ok_or("`hooks` is not an object")?,
            event,
            json!([]),
            |list| {
                let list = list
                    .as_array_mut()
                    .ok_or(format!("`hooks.{event}` is not a list"))?;
                // Codex trusts a hook by its hash and place, so one that is right is not touched.
                if entry.as_ref().is_none_or(|entry| !list.contains(entry)) {
                    list.retain_mut(|group| {
                        match group.get_mut("hooks").and_then(Value::as_array_mut) {
                            Some(inner) if inner.iter().any(is_our_hook) => {
                                inner.retain(|handler| !is_our_hook(handler));
                                !inner.is_empty()
                            }
                            _ => !is_our_hook(group),
                        }
                    });
                    list.extend(entry);
                }
                Ok(())
            },
        )
    })
}

pub(super) fn server(settings: &mut Object, entry: Option<Value>) -> Result<(), String> {
    within(settings, "mcpServers", json!({}), |servers| {
        let servers = servers
            .as_object_mut()
            .ok_or("`mcpServers` is not an object")?;
        let is_foreign = servers.get("engram").is_some_and(|known| {
            !known["args"]
                .as_array()
                .is_some_and(|args| args.contains(&MARK.into()))
        });
        match (entry, servers.get_mut("engram")) {
            (Some(_), _) if is_foreign => return Err(TAKEN.into()),
            (Some(Value::Object(entry)), Some(Value::Object(known))) => known.extend(entry),
            (Some(entry), _) => _ = servers.insert("engram".into(), entry),
            (None, _) if is_foreign => {}
            (None, _) => _ = servers.shift_remove("engram"),
        }
        Ok(())
    })
}

pub(super) fn toml_server(text: &str, entry: Option<(&str, &[String])>) -> Result<String, String> {
    let mut document: DocumentMut = text
        .parse()
        .map_err(|error| format!("it is not valid TOML ({error})"))?;
    let mut implicit = Table::new();
    implicit.set_implicit(true);
    let servers = document
        .entry("mcp_servers")
        .or_insert(implicit.into())
        .as_table_like_mut()
        .ok_or("`mcp_servers` is not a table")?;
    let is_ours = |known: &Item| {
        known
            .get("args")
            .and_then(Item::as_array)
            .is_some_and(|args| args.iter().any(|arg| arg.as_str() == Some(MARK)))
    };
    match (entry, servers.get("engram").map(is_ours)) {
        (Some(_), Some(false)) => return Err(TAKEN.into()),
        (Some((program, args)), _) => {
            let server = servers.entry("engram").or_insert(Table::new().into());
            server["command"] = value(program);
            server["args"] = value(args.iter().collect::<Array>());
        }
        (None, Some(true)) => _ = servers.remove("engram"),
        (None, _) => return Ok(text.to_owned()),
    }
    Ok(document.to_string())
}
