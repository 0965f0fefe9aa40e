//! Tests of how the tools turn arguments into requests, and results into replies.

use serde_json::{Value, json};

use super::{TOOLS, named};
use crate::{
    fixture::{EVERYTHING_ON, Fixture},
    mcp::{error::CallError, schema::Kind, tool::Extent},
};

const KILN: (&str, &str) = (
    "kiln.md",
    "---\nowner: ana\n---\n# Kiln\n\n## Vents\n- [fact] Open them first, slowly\n",
);

fn call(fixture: &Fixture, name: &str, arguments: Value) -> Result<Value, CallError> {
    let tool = named(name).unwrap();
    tool.call(&fixture.memory(), arguments.as_object().unwrap().clone())
}

fn refusal(name: &str, arguments: Value) -> String {
    let fixture = Fixture::new(&[EVERYTHING_ON, KILN]);
    call(&fixture, name, arguments).unwrap_err().to_string()
}

/// Returns the text of the engram on the kiln after an edit.
fn edited(arguments: Value) -> String {
    let fixture = Fixture::new(&[KILN]);
    call(&fixture, "edit_engram", arguments).unwrap();
    fixture.read("kiln.md")
}

#[test]
fn every_value_that_a_schema_allows_fits_its_field() {
    let fixture = Fixture::new(&[]);
    for tool in TOOLS.iter() {
        let schema = tool.describe(Extent::Whole).input_schema;
        let mut arguments = json!({});
        for (name, property) in schema["properties"].as_object().unwrap() {
            arguments[name] = match serde_json::from_value(property["type"].clone()).unwrap() {
                Kind::String => json!("x"),
                Kind::Integer => json!(u32::MAX),
                Kind::Number => json!(1),
                Kind::Boolean => json!(true),
                Kind::Array => json!(["x"]),
                Kind::Object => json!({ "x": 1 }),
            };
        }

        let result = call(&fixture, tool.name, arguments);

        let was_read = matches!(result, Ok(_) | Err(CallError::Memory(_)));
        assert!(was_read, "{}: {result:?}", tool.name);
    }
}

#[test]
fn an_empty_replacement_deletes_the_text() {
    let text = edited(json!({ "id": "kiln", "replace": ", slowly", "with": "" }));

    assert!(text.ends_with("Open them first\n"), "{text}");
}

#[test]
fn empty_content_does_not_clear_a_section() {
    let text =
        edited(json!({ "id": "kiln", "section": "Vents", "content": "", "append": "- Hot" }));

    assert!(text.ends_with("slowly\n- Hot\n"), "{text}");
}

#[test]
fn null_metadata_removes_a_field() {
    let text = edited(json!({ "id": "kiln", "metadata": { "owner": null } }));

    assert!(!text.contains("owner"), "{text}");
}

#[test]
fn an_edit_does_exactly_one_kind_of_thing() {
    for arguments in [
        json!({ "id": "kiln" }),
        json!({ "id": "kiln", "append": "- Hot", "verify": true }),
        json!({ "id": "kiln", "retire": "archived", "ack": "orphan" }),
    ] {
        let message = refusal("edit_engram", arguments);
        assert!(message.starts_with("give either edits"), "{message}");
    }
}

#[test]
fn a_dry_run_changes_nothing() {
    let text = edited(json!({ "id": "kiln", "append": "- Hot", "dry_run": true }));

    assert_eq!(text, KILN.1);
}

#[test]
fn a_successor_is_either_written_or_named() {
    let arguments = json!({ "id": "kiln", "title": "Oven", "content": "- Hot", "by": "oven" });

    assert_eq!(
        refusal("supersede_engram", arguments),
        "give either `content`, with a `title` if that changes, or `by`"
    );
}

#[test]
fn a_value_that_does_not_parse_names_its_argument() {
    assert_eq!(
        refusal("search_engrams", json!({ "mode": "fuzzy" })),
        "`mode`: it is hybrid, text or semantic"
    );
}

#[test]
fn an_offset_past_the_end_is_refused() {
    assert_eq!(
        refusal("read_engram", json!({ "id": "kiln", "offset": 9999 })),
        "`offset` must be a next_offset that read_engram gave"
    );
}

#[test]
fn a_page_has_only_its_own_observations() {
    let filler = "plain filler line\n".repeat(1000);
    let text = format!("- [fact] First\n\n{filler}\n- [fact] Last\n");
    let fixture = Fixture::new(&[("long.md", &text)]);

    let first = call(&fixture, "read_engram", json!({ "id": "long" })).unwrap();
    let arguments = json!({ "id": "long", "offset": first["next_offset"] });
    let second = call(&fixture, "read_engram", arguments).unwrap();

    for (page, line) in [(&first, 1), (&second, 1004)] {
        assert_eq!(page["observations"].as_array().unwrap().len(), 1);
        assert_eq!(page["observations"][0]["line"], line);
    }
    assert_eq!(second["next_offset"], Value::Null);
}

#[test]
fn findings_come_in_pages() {
    let fixture = Fixture::new(&[("a.md", "[[Amber]]"), ("b.md", "[[Basalt]]")]);
    let evolve = |arguments| call(&fixture, "evolve_engrams", arguments).unwrap();
    let all = evolve(json!({}));

    let first = evolve(json!({ "limit": 1 }));
    let rest = evolve(json!({ "offset": first["next_offset"] }));

    let findings = |reply: &Value| reply["findings"].as_array().unwrap().clone();
    assert_eq!(findings(&first).len(), 1);
    assert_eq!([findings(&first), findings(&rest)].concat(), findings(&all));
    assert_eq!(rest["next_offset"], Value::Null);
}

#[test]
fn learn_has_no_action_that_approves() {
    let message = refusal("learn", json!({ "action": "approve", "id": "kiln" }));

    assert!(message.contains("only a person keeps"), "{message}");
}
