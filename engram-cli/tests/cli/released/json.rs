//! Observes the `--json` output and the exit codes of every command that has such output.

use serde_json::Value;

use super::{
    process::Process,
    recording::assert_keeps_releases,
    studio::{LESSONS, journal_on_three_days, studio, text_at},
    surface::Surface,
};
use crate::Sandbox;

/// The commands whose second word, if it is no flag, is a subcommand.
const GROUPS: [&str; 7] = [
    "config", "domain", "evolve", "learn", "reflect", "tags", "users",
];

#[test]
fn set_up_commands_keep_their_json() {
    let mut observer = Observer::new(Sandbox::new(&[("kiln.md", "# Kiln\n")]));
    observer.sandbox.put("shop/prices.md", "# Prices\n");
    observer.run_all(&[
        "init notes --name notes",
        "domain add shop",
        "domain list",
        "domain remove shop",
        "config get actor",
        "config set actor human:ada",
        "config get actor",
        "config set actor ''",
        "config list",
        "sync --text-only",
        "status",
        "briefing",
        "reflect init --domain kb",
        "learn init --domain kb",
        "users add bot --agent",
    ]);
    for agent in ["claude-code", "codex", "copilot", "gemini", "cursor"] {
        observer.run(&format!("install {agent}"));
        observer.run(&format!("uninstall {agent}"));
    }
    observer.run_with_input("users add ada", "correct horse\n");
    observer.run_all(&[
        "users grant bot kb curate",
        "users share kb read",
        "users list",
        "users token ada",
        "users token ada --revoke",
    ]);
    observer.run_with_input("users password ada", "battery staple\n");
    observer.run_all(&[
        "users revoke ada kb",
        "users remove ada",
        "users private kb",
    ]);
    observer.run_until_first_line("serve --listen 127.0.0.1:0");
    assert_keeps_releases("json-set-up.txt", &observer.surface);
}

#[test]
fn reading_commands_keep_their_json() {
    let mut observer = Observer::new(studio());
    observer.run_all(&[
        "status",
        "sync --dry-run",
        "search cone --explain",
        "search 'fire to cone 6' --as-of 2026-02 --mode text",
        "read 'Gas kiln'",
        "read 'Electric kiln'",
        "read broken.md",
        "context 'Gas kiln'",
        "tags list",
        "evolve",
        "check",
        "check --strict",
        "explain",
        "explain unresolved-link",
        "log",
        "wake",
        "journal --week",
    ]);
    observer.run_as("check --format sarif", "check --format sarif", "");
    observer.run_as("search --batch", "search --batch", "cone\n");
    let semantic = "search --batch --mode semantic";
    observer.run_as("search --batch", semantic, "cone\n");
    assert_keeps_releases("json-reading.txt", &observer.surface);
}

#[test]
fn writing_commands_keep_their_json() {
    let mut observer = Observer::new(studio());
    let changes = [
        "write kb Celadon --content '- [fact] Celadon needs iron'",
        "write kb Tenmoku --content 'Tenmoku needs more iron'",
        "write kb Links --content '- relates_to [[Nowhere]]'",
        "edit Celadon --append '- [tip] Sieve it twice'",
        "split Celadon --title Sieving --line Sieve",
        "supersede Sieving --title Blending --content '- [tip] Blend it'",
        "move Blending --title Mixing",
        "retire Orders --status archived",
        "verify Vents",
        "ack Links unresolved-link --note Later",
        "delete Mixing",
        "tags merge glaze glazes",
        "evolve --fix",
        "journal --did Fired --next 'Unload the kiln shelves'",
        "settle 'Buy clay' --as decision",
        "undo",
    ];
    for change in changes {
        observer.run(&format!("{change} --dry-run"));
        observer.run(change);
    }
    observer.run("log --prune-before 2999-01-01");
    assert_keeps_releases("json-writing.txt", &observer.surface);
}

#[test]
fn reflection_commands_keep_their_json() {
    let mut observer = Observer::new(studio());
    observer.run_all(&[
        "reflect",
        "reflect comment guide 'Which wash?' --section Stacking",
        "reflect show guide",
        "reflect write guide Firing --content 'We fire hot.' --source 'Gas kiln'",
        "reflect settle guide Colour --as wording",
    ]);
    assert_keeps_releases("json-reflection.txt", &observer.surface);
}

#[test]
fn learning_commands_keep_their_json() {
    let mut observer = Observer::new(studio());
    let waiting = observer.run("learn")["domains"][0].take();
    let activity = observer.run("learn activity");
    let cited = text_at(&activity, "/activity/0/id");
    observer.run_all(&[
        &format!("learn keep {}", text_at(&waiting, "/changes/0/id")),
        &format!("learn revert {}", text_at(&waiting, "/changes/1/id")),
        &format!(
            "learn accept {} --dry-run",
            text_at(&waiting, "/proposals/0/id")
        ),
        &format!("learn accept {}", text_at(&waiting, "/proposals/0/id")),
        &format!("learn reject {}", text_at(&waiting, "/proposals/1/id")),
        &format!("learn suggest 'Warm the kiln slowly' --cite {cited}"),
        "learn answer Vents 'Open them'",
        "learn grade Vents pass",
        "learn helped Shelves",
        "learn approve email draft final",
    ]);
    // Five bad days flag one engram and weaken another.
    for day in 24..29 {
        observer.run(&format!("learn contradicted Shelves --today 2026-11-{day}"));
        observer
            .sandbox
            .ok(&format!("search 'vents {day}' --today 2026-11-{day}"));
        observer.run(&format!("learn unhelpful Vents --today 2026-11-{day}"));
    }
    journal_on_three_days(&observer.sandbox, 24, &LESSONS);
    observer.run_all(&[
        "learn consolidate --dry-run",
        "learn consolidate",
        "learn",
        "learn clear discard",
    ]);
    let faulty = "---\nlearn: on\nlearn_reviews_per_day: many\n---\n";
    observer.sandbox.put("kb/MANIFEST.md", faulty);
    observer.run("learn");
    assert_keeps_releases("json-learning.txt", &observer.surface);
}

#[test]
fn loop_commands_keep_their_json() {
    let mut observer = Observer::new(studio());
    journal_on_three_days(&observer.sandbox, 24, &LESSONS[2..3]);
    for name in ["evolve", "learn", "reflect"] {
        if name == "reflect" {
            // An agent that fails gives a run with an error, a log and a back-off.
            observer.sandbox.ok("config set agent.command false");
        }
        for verb in ["status", "prompt", "run", "status", "pause", "run"] {
            observer.run(&format!("{name} {verb}"));
        }
        observer.run_until_first_line(&format!("{name} watch"));
        observer.run(&format!("{name} resume"));
    }
    assert_keeps_releases("json-loops.txt", &observer.surface);
}

/// Runs commands with `--json`, and gathers what they print.
struct Observer {
    sandbox: Sandbox,
    surface: Surface,
}

impl Observer {
    fn new(sandbox: Sandbox) -> Self {
        let surface = Surface::default();
        Self { sandbox, surface }
    }

    fn run_all(&mut self, lines: &[&str]) {
        for line in lines {
            self.run(line);
        }
    }

    fn run(&mut self, line: &str) -> Value {
        self.run_with_input(line, "")
    }

    fn run_with_input(&mut self, line: &str, input: &str) -> Value {
        self.run_as(&command_of(line), line, input)
    }

    /// Runs `line`, and files its output under `source`.
    fn run_as(&mut self, source: &str, line: &str, input: &str) -> Value {
        let run = self.sandbox.run(&format!("{line} --json"), input);
        let Ok(output) = serde_json::from_str(&run.out) else {
            panic!("`engram {line} --json` printed no JSON: {}", run.err);
        };
        self.surface.add(source, &format!("exits {}", run.code));
        self.surface.add_json(source, &output);
        output
    }

    /// Observes a command that runs until it is stopped.
    fn run_until_first_line(&mut self, line: &str) {
        let mut process = Process::start(&self.sandbox, &format!("{line} --json"));
        let output = process.read_json();
        self.surface.add_json(&command_of(line), &output);
    }
}

/// Returns the command and subcommand of `line`, without its arguments.
fn command_of(line: &str) -> String {
    let words: Vec<&str> = line.split(' ').collect();
    match words[..] {
        [group, verb, ..] if GROUPS.contains(&group) && !verb.starts_with('-') => {
            format!("{group} {verb}")
        }
        _ => words[0].to_owned(),
    }
}
