//! Adds our entries to parsed settings, or takes them out. Everything else stays as it is.

use serde_json::{Map, Value, json};
use toml_edit::{Array, DocumentMut, Item, Table};

use super::error::MergeError;
use crate::hook::Hook;

type Object = Map<String, Value>;

/// Every command that we install has this option, which tells it from the user's own commands.
pub(super) const MARKER_OPTION: &str = "--agent";
/// The name under which our MCP server is listed.
pub(super) const SERVER_NAME: &str = "engram";

/// Makes `entry` our only hook for `event`. With no entry, removes our hooks for that event.
pub(super) fn set_hook(
    settings: &mut Object,
    event: &str,
    entry: Option<Value>,
) -> Result<(), MergeError> {
    edit_child(settings, "hooks", json!({}), |events| {
        let Value::Object(events) = events else {
            return Err(MergeError::wrong_type("hooks", "an object"));
        };
        edit_child(events, event, json!([]), |entries| {
            let Value::Array(entries) = entries else {
                return Err(MergeError::wrong_type(&format!("hooks.{event}"), "a list"));
            };
            // Codex trusts a hook by its hash and its position, so one that is right must not move.
            let is_installed = entry.as_ref().is_some_and(|entry| entries.contains(entry));
            if !is_installed {
                remove_our_hooks(entries);
                entries.extend(entry);
            }
            Ok(())
        })
    })
}

/// An entry is either a handler, or a group of handlers under the key `hooks`. A group that we
/// share with the user keeps the user's handlers.
fn remove_our_hooks(entries: &mut Vec<Value>) {
    entries.retain_mut(|entry| match entry.get_mut("hooks") {
        Some(Value::Array(handlers)) if handlers.iter().any(is_our_handler) => {
            handlers.retain(|handler| !is_our_handler(handler));
            !handlers.is_empty()
        }
        _ => !is_our_handler(entry),
    });
}

pub(super) fn is_our_handler(handler: &Value) -> bool {
    let Some(command) = handler["command"].as_str() else {
        return false;
    };
    Hook::ALL
        .iter()
        .any(|hook| command.contains(&format!(" hook {} {MARKER_OPTION} ", hook.name())))
}

/// Sets our MCP server in JSON settings, and keeps the fields that the user has added to it. With
/// no entry, removes the server.
pub(super) fn set_json_server(
    settings: &mut Object,
    key: &str,
    entry: Option<Value>,
) -> Result<(), MergeError> {
    edit_child(settings, key, json!({}), |servers| {
        let Value::Object(servers) = servers else {
            return Err(MergeError::wrong_type(key, "an object"));
        };
        let is_foreign = servers
            .get(SERVER_NAME)
            .is_some_and(|server| our_command_line(server).is_none());

        let Some(entry) = entry else {
            if !is_foreign {
                servers.shift_remove(SERVER_NAME);
            }
            return Ok(());
        };
        if is_foreign {
            return Err(MergeError::ForeignServer);
        }
        let server = servers.entry(SERVER_NAME).or_insert(json!({}));
        for (key, value) in entry.as_object().into_iter().flatten() {
            match (&mut server[key], value) {
                (Value::Object(variables), Value::Object(ours)) => {
                    for (name, reference) in ours {
                        variables.entry(name).or_insert(reference.clone());
                    }
                }
                (field, _) => *field = value.clone(),
            }
        }
        Ok(())
    })
}

/// Returns the command line of a server's entry, if the entry is ours. OpenCode has it in one list.
pub(super) fn our_command_line(server: &Value) -> Option<Vec<String>> {
    let words = match &server["command"] {
        Value::Array(words) => words.clone(),
        program => [std::slice::from_ref(program), server["args"].as_array()?].concat(),
    };
    let words: Vec<String> = serde_json::from_value(words.into()).ok()?;
    words
        .iter()
        .skip(1)
        .any(|word| word == MARKER_OPTION)
        .then_some(words)
}

/// Adds `rules` to Claude Code's `permissions.allow`, or takes them out.
pub(super) fn set_allowed(
    settings: &mut Object,
    rules: &[String],
    are_allowed: bool,
) -> Result<(), MergeError> {
    edit_child(settings, "permissions", json!({}), |permissions| {
        let Value::Object(permissions) = permissions else {
            return Err(MergeError::wrong_type("permissions", "an object"));
        };
        edit_child(permissions, "allow", json!([]), |allowed| {
            let Value::Array(allowed) = allowed else {
                return Err(MergeError::wrong_type("permissions.allow", "a list"));
            };
            for rule in rules.iter().map(|rule| json!(rule)) {
                if !are_allowed {
                    allowed.retain(|listed| *listed != rule);
                } else if !allowed.contains(&rule) {
                    allowed.push(rule);
                }
            }
            Ok(())
        })
    })
}

/// Edits `parent[key]`, starting from `empty` if it is missing. If the edit empties the child, the
/// key is removed, so that uninstalling leaves no trace.
fn edit_child(
    parent: &mut Object,
    key: &str,
    empty: Value,
    edit: impl FnOnce(&mut Value) -> Result<(), MergeError>,
) -> Result<(), MergeError> {
    let before = parent.get(key).unwrap_or(&empty);
    let mut child = before.clone();
    edit(&mut child)?;
    if child == *before {
        return Ok(());
    }
    if child == empty {
        parent.shift_remove(key);
    } else {
        parent.insert(key.to_owned(), child);
    }
    Ok(())
}

/// Returns the TOML settings `text` with our MCP server in them.
pub(super) fn add_toml_server(text: &str, entry: &Value) -> Result<String, MergeError> {
    let mut document: DocumentMut = text.parse()?;
    let servers = toml_servers(&mut document)?;
    let existing = servers.get(SERVER_NAME);
    if existing.is_some_and(|server| !is_our_toml_server(server)) {
        return Err(MergeError::ForeignServer);
    }
    let server = servers.entry(SERVER_NAME).or_insert(Table::new().into());
    let texts = |key: &str| {
        entry[key]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Value::as_str)
    };
    server["command"] = toml_edit::value(entry["command"].as_str().unwrap_or_default());
    server["args"] = toml_edit::value(texts("args").collect::<Array>());
    let mut variables = server
        .get("env_vars")
        .and_then(Item::as_array)
        .cloned()
        .unwrap_or_default();
    for name in texts("env_vars") {
        if !variables.iter().any(|listed| listed.as_str() == Some(name)) {
            variables.push(name);
        }
    }
    server["env_vars"] = toml_edit::value(variables);
    Ok(document.to_string())
}

/// Returns the TOML settings `text` without our MCP server.
pub(super) fn remove_toml_server(text: &str) -> Result<String, MergeError> {
    let mut document: DocumentMut = text.parse()?;
    let servers = toml_servers(&mut document)?;
    if !servers.get(SERVER_NAME).is_some_and(is_our_toml_server) {
        return Ok(text.to_owned());
    }
    servers.remove(SERVER_NAME);
    Ok(document.to_string())
}

/// Returns the table of MCP servers. A missing one is added as an implicit table, which has no
/// header of its own in the file.
fn toml_servers(document: &mut DocumentMut) -> Result<&mut dyn toml_edit::TableLike, MergeError> {
    let mut implicit = Table::new();
    implicit.set_implicit(true);
    document
        .entry("mcp_servers")
        .or_insert(implicit.into())
        .as_table_like_mut()
        .ok_or_else(|| MergeError::wrong_type("mcp_servers", "a table"))
}

fn is_our_toml_server(server: &Item) -> bool {
    let Some(args) = server.get("args").and_then(Item::as_array) else {
        return false;
    };
    args.iter().any(|arg| arg.as_str() == Some(MARKER_OPTION))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn our_handler() -> Value {
        json!({ "command": "engram hook stop --agent codex" })
    }

    fn users_handler() -> Value {
        json!({ "command": "engram hook stop" })
    }

    fn our_server() -> Value {
        json!({ "command": "engram", "args": ["mcp", "--agent", "cursor"] })
    }

    fn stop_hooks(entries: Value) -> Value {
        json!({ "hooks": { "Stop": entries } })
    }

    fn with_hook(mut settings: Value, entry: Option<Value>) -> Result<Value, MergeError> {
        set_hook(settings.as_object_mut().unwrap(), "Stop", entry)?;
        Ok(settings)
    }

    fn with_server(mut settings: Value, entry: Option<Value>) -> Result<Value, MergeError> {
        set_json_server(settings.as_object_mut().unwrap(), "mcpServers", entry)?;
        Ok(settings)
    }

    fn with_toml_server(text: &str) -> Result<String, MergeError> {
        add_toml_server(
            text,
            &json!({ "command": "engram", "args": ["mcp", "--agent"], "env_vars": ["TZ"] }),
        )
    }

    #[test]
    fn a_hook_that_is_right_keeps_its_position() {
        let settings = stop_hooks(json!([our_handler(), users_handler()]));

        let merged = with_hook(settings.clone(), Some(our_handler())).unwrap();

        assert_eq!(merged, settings);
    }

    #[test]
    fn an_outdated_hook_is_replaced() {
        let outdated = json!({ "command": "/old/engram hook stop --agent codex" });
        let settings = stop_hooks(json!([outdated, users_handler()]));

        let merged = with_hook(settings, Some(our_handler())).unwrap();

        assert_eq!(merged, stop_hooks(json!([users_handler(), our_handler()])));
    }

    #[test]
    fn a_shared_group_keeps_the_users_handler() {
        let settings = stop_hooks(json!([{ "hooks": [our_handler(), users_handler()] }]));

        let merged = with_hook(settings, None).unwrap();

        assert_eq!(merged, stop_hooks(json!([{ "hooks": [users_handler()] }])));
    }

    #[test]
    fn removing_the_last_hook_removes_its_keys() {
        let settings = stop_hooks(json!([{ "hooks": [our_handler()] }]));

        assert_eq!(with_hook(settings, None).unwrap(), json!({}));
    }

    #[test]
    fn a_list_that_was_already_empty_stays() {
        let settings = stop_hooks(json!([]));

        assert_eq!(with_hook(settings.clone(), None).unwrap(), settings);
    }

    #[test]
    fn a_key_of_the_wrong_type_is_named() {
        let error = with_hook(stop_hooks(json!("none")), None).unwrap_err();

        assert_eq!(error.to_string(), "`hooks.Stop` is not a list");
    }

    #[test]
    fn our_server_keeps_the_fields_that_the_user_added() {
        let server = json!({ "command": "old", "args": ["--agent"], "env": { "TZ": "UTC" } });
        let settings = json!({ "mcpServers": { "engram": server } });

        let merged = with_server(settings, Some(our_server())).unwrap();

        let mut expected = our_server();
        expected["env"] = json!({ "TZ": "UTC" });
        assert_eq!(merged["mcpServers"]["engram"], expected);
    }

    #[test]
    fn a_foreign_json_server_is_neither_replaced_nor_removed() {
        let settings = json!({ "mcpServers": { "engram": { "command": "other" } } });

        let error = with_server(settings.clone(), Some(our_server())).unwrap_err();

        assert!(matches!(error, MergeError::ForeignServer), "{error}");
        assert_eq!(with_server(settings.clone(), None).unwrap(), settings);
    }

    #[test]
    fn a_foreign_toml_server_is_neither_replaced_nor_removed() {
        let text = "[mcp_servers.engram]\ncommand = 'other'\n";

        let error = with_toml_server(text).unwrap_err();

        assert!(matches!(error, MergeError::ForeignServer), "{error}");
        assert_eq!(remove_toml_server(text).unwrap(), text);
    }

    #[test]
    fn toml_keeps_its_comments_and_quotes() {
        let text = "# mine\nmodel = 'x'\n";

        let merged = with_toml_server(text).unwrap();

        let server = "[mcp_servers.engram]\ncommand = \"engram\"\nargs = [\"mcp\", \"--agent\"]\n\
                      env_vars = [\"TZ\"]\n";
        assert_eq!(merged, format!("{text}\n{server}"));
        assert_eq!(remove_toml_server(&merged).unwrap(), text);
    }
}
