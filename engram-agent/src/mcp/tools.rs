//! The tools as a client sees them. Schemas are flat, since unions and references break some clients.

use engram_loop::{Error, Memory};
use rmcp::model::ToolAnnotations;
use serde_json::{Map, Value, json};

use super::{
    arguments::{
        Arguments,
        Kind::{self, Flag, List, Number, Object, Share, Text},
    },
    calls,
};

pub(super) struct Tool {
    pub(super) name: &'static str,
    about: &'static str,
    pub(super) effect: Effect,
    /// How many of the first parameters are required.
    pub(super) required: usize,
    pub(super) parameters: &'static [Parameter],
    pub(super) call: fn(&Memory, &Arguments) -> Result<Value, Error>,
}

pub(super) type Parameter = (&'static str, Kind, &'static str);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Effect {
    Reads,
    /// Reads, unless asked to fix.
    MayFix,
    Adds,
    Changes,
}

const ID: Parameter = ("id", Text, "Address, path or title");
const DOMAINS: Parameter = ("domains", List, "Default: all");
const LIMIT: Parameter = ("limit", Number, "");
const DRY_RUN: Parameter = ("dry_run", Flag, "Only the diff");
const REASON: Parameter = ("reason", Text, "For the log");
const EXPECT: Parameter = ("expect", Text, "Refuse unless the checksum is this");
const TAGS: Parameter = ("tags", List, "");

pub(super) const TOOLS: &[Tool] = &[
    Tool {
        name: "search_engrams",
        about: "Search memory by words and meaning. Use it before a task and before any claim about history, people or systems. With no query it lists by filters.",
        effect: Effect::Reads,
        required: 0,
        parameters: &[
            ("query", Text, "Plain words or a question"),
            DOMAINS,
            ("as_of", Text, "What held on this day or month"),
            LIMIT,
            TAGS,
            ("status", List, ""),
            ("type", List, ""),
            ("category", List, "Of an observation"),
            ("where", Object, "Frontmatter values"),
            ("mode", Text, "hybrid, text or semantic"),
            ("rerank", Flag, "Slower, better order"),
        ],
        call: calls::search,
    },
    Tool {
        name: "read_engram",
        about: "Read an engram. A long one comes in pages of 12 KB; pass next_offset as offset for the next.",
        effect: Effect::Reads,
        required: 1,
        parameters: &[
            ID,
            ("section", Text, "Only under this heading"),
            ("offset", Number, ""),
        ],
        call: calls::read,
    },
    Tool {
        name: "build_context",
        about: "List the engrams linked with one, in both directions, closest first.",
        effect: Effect::Reads,
        required: 1,
        parameters: &[ID, ("depth", Number, "Default 2"), LIMIT],
        call: calls::context,
    },
    Tool {
        name: "list_domains",
        about: "List the domains and when to use each.",
        effect: Effect::Reads,
        required: 0,
        parameters: &[("offset", Number, "")],
        call: calls::domains,
    },
    Tool {
        name: "write_engram",
        about: "Write a new engram, once the user agrees. It never replaces one, and names similar ones that you might edit instead.",
        effect: Effect::Adds,
        required: 3,
        parameters: &[
            ("domain", Text, ""),
            ("title", Text, ""),
            (
                "content",
                Text,
                "Bullets: `- [category] text #tag` and `- relation [[Title]]`",
            ),
            TAGS,
            ("folder", Text, ""),
            (
                "metadata",
                Object,
                "Frontmatter: type, salience, valid_from, valid_to, stale_after",
            ),
            REASON,
            DRY_RUN,
        ],
        call: calls::write,
    },
    Tool {
        name: "edit_engram",
        about: "Correct what was never true, or extend an engram. Or do just one of verify, retire and ack. For a fact that stopped being true use supersede_engram.",
        effect: Effect::Changes,
        required: 1,
        parameters: &[
            ID,
            ("append", Text, "Lines for the end, or the end of section"),
            ("replace", Text, "Text that stands exactly once"),
            ("with", Text, "Its replacement"),
            ("section", Text, "A heading"),
            ("content", Text, "The section's new text"),
            ("metadata", Object, "Fields to set; null removes one"),
            ("tags", List, "To add"),
            ("verify", Flag, "It was checked and still holds"),
            ("retire", Text, "deprecated, archived or legacy"),
            ("on", Text, "With retire: first day it no longer holds"),
            ("ack", Text, "Rule of a finding that the user accepts"),
            ("scope", Text, "That finding's scope"),
            EXPECT,
            REASON,
            DRY_RUN,
        ],
        call: calls::edit,
    },
    Tool {
        name: "supersede_engram",
        about: "Replace a fact that once held and no longer does. The old engram is kept, dated and linked. Give title and content, or by.",
        effect: Effect::Changes,
        required: 1,
        parameters: &[
            ID,
            ("title", Text, "Of the successor"),
            ("content", Text, ""),
            ("by", Text, "An existing successor"),
            ("on", Text, "First day of the new fact; default today"),
            ("keep", List, "Bullets that still hold, by text or line"),
            TAGS,
            EXPECT,
            REASON,
            DRY_RUN,
        ],
        call: calls::supersede,
    },
    Tool {
        name: "split_engram",
        about: "Move bullets or sections into a new, linked engram.",
        effect: Effect::Changes,
        required: 2,
        parameters: &[
            ID,
            ("title", Text, ""),
            ("lines", List, "Bullets, by text or line"),
            ("sections", List, "Headings"),
            EXPECT,
            REASON,
            DRY_RUN,
        ],
        call: calls::split,
    },
    Tool {
        name: "move_engram",
        about: "Retitle or relocate an engram, and repair the links to it.",
        effect: Effect::Changes,
        required: 1,
        parameters: &[
            ID,
            ("title", Text, ""),
            ("to", Text, "Folder or path"),
            ("to_domain", Text, ""),
            EXPECT,
            REASON,
            DRY_RUN,
        ],
        call: calls::relocate,
    },
    Tool {
        name: "delete_engram",
        about: "Delete an engram that should never have been written. Otherwise retire it.",
        effect: Effect::Changes,
        required: 1,
        parameters: &[ID, EXPECT, REASON, DRY_RUN],
        call: calls::delete,
    },
    Tool {
        name: "evolve_engrams",
        about: "List what has decayed, most pressing first. Bring judgment findings to the user one at a time.",
        effect: Effect::MayFix,
        required: 0,
        parameters: &[
            DOMAINS,
            ("rules", List, ""),
            ("families", List, ""),
            LIMIT,
            ("offset", Number, ""),
            ("fix", Flag, "Apply the mechanical findings"),
            DRY_RUN,
        ],
        call: calls::evolve,
    },
    Tool {
        name: "undo_change",
        about: "Revert a change, unless its files were edited since.",
        effect: Effect::Changes,
        required: 1,
        parameters: &[("change", Text, "The id that a write gave"), DRY_RUN],
        call: calls::undo,
    },
    Tool {
        name: "journal",
        about: "Append this session's entry for the next one. Or, with settle, move a line of STATE.md into a decision or lesson.",
        effect: Effect::Adds,
        required: 0,
        parameters: &[
            ("domain", Text, ""),
            ("found", Text, ""),
            ("did", Text, ""),
            ("learned", Text, ""),
            (
                "next",
                Text,
                "A step that a reader with no context can take",
            ),
            ("session", Text, "As the briefing gives it"),
            ("settle", Text, "The line, by text or number"),
            ("as", Text, "decision or lesson"),
            ("by", Text, "Who decided"),
            DRY_RUN,
        ],
        call: calls::journal,
    },
    Tool {
        name: "reflect",
        about: "List the pact and what the pages for people need, or read one page with its threads.",
        effect: Effect::Reads,
        required: 0,
        parameters: &[
            ("domain", Text, ""),
            ("page", Text, ""),
            ("offset", Number, ""),
            ("note", Text, "In an unattended run: for later runs"),
            ("hypothesis", Text, "Likewise; open until closed"),
            ("close", Text, "The start of a hypothesis"),
        ],
        call: calls::reflect,
    },
    Tool {
        name: "write_reflection",
        about: "Write one section of a page from engrams, or with settle resolve its item and keep its text.",
        effect: Effect::Changes,
        required: 1,
        parameters: &[
            ("page", Text, ""),
            ("domain", Text, ""),
            ("section", Text, "Id or heading"),
            ("content", Text, "Markdown under the heading"),
            ("sources", List, "Engrams that it rests on"),
            ("settle", Text, "applied, wording or current"),
            DRY_RUN,
        ],
        call: calls::write_reflection,
    },
    Tool {
        name: "discuss",
        about: "Ask about a section in a new thread, or answer in one.",
        effect: Effect::Adds,
        required: 2,
        parameters: &[
            ("page", Text, ""),
            ("text", Text, ""),
            ("domain", Text, ""),
            ("section", Text, ""),
            ("quote", Text, ""),
            ("thread", Text, ""),
            ("resolve", Flag, ""),
            DRY_RUN,
        ],
        call: calls::discuss,
    },
    Tool {
        name: "learn",
        about: "Report how an engram served. With no action: reviews, rules and what waits.",
        effect: Effect::Adds,
        required: 0,
        parameters: &[
            (
                "action",
                Text,
                "helped, contradicted, unhelpful; answer a review, then pass, partial or miss; activity; suggest a lesson; word a proposal",
            ),
            ("id", Text, "Engram or proposal"),
            ("text", Text, "Note, answer, lesson or wording"),
            ("query", Text, "That found it"),
            ("cites", List, "Activity ids"),
            ("importance", Share, "0 to 1"),
            ("certainty", Share, "0 to 1"),
            ("domain", Text, ""),
            ("session", Text, "As the briefing gives it"),
            ("offset", Number, ""),
        ],
        call: super::learn::call,
    },
];

impl Tool {
    pub(super) fn describe(&self, read_only: bool) -> rmcp::model::Tool {
        let property = |(name, kind, about): &Parameter| {
            let mut schema = kind.schema();
            if !about.is_empty() {
                schema["description"] = (*about).into();
            }
            ((*name).to_owned(), schema)
        };
        let offered = self
            .parameters
            .iter()
            .filter(|(name, ..)| !read_only || !["fix", "dry_run"].contains(name));
        let mut schema = Map::from_iter([
            ("type".to_owned(), json!("object")),
            (
                "properties".to_owned(),
                Value::Object(offered.map(property).collect()),
            ),
        ]);
        if self.required > 0 {
            schema.insert(
                "required".into(),
                self.parameters[..self.required]
                    .iter()
                    .map(|(name, ..)| *name)
                    .collect(),
            );
        }
        let reads = read_only || self.effect == Effect::Reads;
        let annotations = ToolAnnotations::new()
            .read_only(reads)
            .destructive(self.effect == Effect::Changes);
        rmcp::model::Tool::new(self.name, self.about, schema).with_annotations(
            annotations
                .idempotent(reads || self.effect == Effect::MayFix)
                .open_world(false),
        )
    }
}
