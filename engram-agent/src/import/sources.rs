//! Where each coding agent keeps its instructions and its memory.

use std::path::{Path, PathBuf};

use engram_model::text::decode;
use engram_store::plumbing::Repository;

use super::{Places, files_under};

/// The instructions that an agent reads in any folder of a project.
const NESTED_FILES: [&str; 4] = ["CLAUDE.md", "AGENTS.md", "AGENTS.override.md", "GEMINI.md"];
/// The instructions that an agent reads at the top of a project.
const TOP_FILES: [&str; 3] = [
    ".claude/CLAUDE.md",
    ".cursorrules",
    ".github/copilot-instructions.md",
];
/// The folders of a project in which each file is one rule, with the endings of those files.
const RULE_FOLDERS: [(&str, &[&str]); 3] = [
    (".claude/rules", &[".md"]),
    (".cursor/rules", &[".mdc", ".md"]),
    (".github/instructions", &[".instructions.md"]),
];
/// The file with which a memory folder starts. It lists the others, and may hold notes itself.
pub(super) const MEMORY_INDEX: &str = "MEMORY.md";

/// A file to import.
#[derive(Clone)]
pub(super) struct Source {
    pub(super) file: PathBuf,
    /// How an engram names it. It holds no path of this machine.
    pub(super) name: String,
    pub(super) reach: Reach,
    /// Whether it lies in the checkout, or such a file includes it. A clone may bring any of those.
    pub(super) is_in_checkout: bool,
    /// Whether it is about one subject. Any other file is cut at its headings.
    pub(super) is_one_subject: bool,
    /// The project's folder to which it applies, unless that is the whole project.
    pub(super) applies_to: Option<String>,
}

/// Whose file it is, and what it is about.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach {
    /// It is the project's, and anyone on the team may have written it.
    Project,
    /// It is the user's own, and about this project.
    Private,
    /// It is the user's own, and about all of their work.
    User,
}

/// Returns the files that may be there, those of the project first.
pub(super) fn find(places: &Places) -> Vec<Source> {
    let mut sources = of_project(places);
    let local = "CLAUDE.local.md";
    sources.push(Source {
        is_in_checkout: true,
        ..Source::new(places.project.join(local), local, Reach::Private)
    });
    let mut memories: Vec<_> = places
        .claude_projects()
        .into_iter()
        .map(|folder| folder.join("memory"))
        .collect();
    memories.extend(moved_memory(places));
    for folder in memories {
        sources.extend(in_folder(
            &folder,
            &[".md"],
            "Claude Code's memory/",
            Reach::Private,
        ));
    }
    for folder in places.gemini_projects() {
        let memory = folder.join("memory");
        sources.extend(in_folder(
            &memory,
            &[".md"],
            "Gemini's memory/",
            Reach::Private,
        ));
    }

    let of_user = [
        (&places.claude_home, ".claude", "CLAUDE.md"),
        (&places.codex_home, ".codex", "AGENTS.md"),
        (&places.codex_home, ".codex", "AGENTS.override.md"),
        (&places.codex_home, ".codex", "memories/MEMORY.md"),
        (&places.gemini_home, ".gemini", "GEMINI.md"),
    ];
    for (home, usual, path) in of_user {
        sources.push(Source::new(
            home.join(path),
            format!("~/{usual}/{path}"),
            Reach::User,
        ));
    }
    let rules = places.claude_home.join("rules");
    sources.extend(in_folder(&rules, &[".md"], "~/.claude/rules/", Reach::User));
    sources
}

fn of_project(places: &Places) -> Vec<Source> {
    let top = &places.project;
    let mut sources = Vec::new();
    for path in NESTED_FILES.into_iter().chain(TOP_FILES) {
        sources.push(Source::new(top.join(path), path, Reach::Project));
    }
    for (folder, endings) in RULE_FOLDERS {
        sources.extend(in_folder(
            &top.join(folder),
            endings,
            &format!("{folder}/"),
            Reach::Project,
        ));
    }
    let Some(repository) = places.checkout.as_ref().map(Repository::of) else {
        return sources;
    };
    for name in NESTED_FILES {
        for path in repository.files_named(name).unwrap_or_default() {
            let folder = path.strip_suffix(name).unwrap_or_default();
            let is_foreign = folder
                .split('/')
                .any(|part| ["node_modules", "vendor"].contains(&part));
            if !folder.is_empty() && !is_foreign {
                sources.push(Source {
                    applies_to: Some(folder.to_owned()),
                    ..Source::new(top.join(&path), &path, Reach::Project)
                });
            }
        }
    }
    sources
}

/// Returns the folder to which the user's settings have moved Claude Code's memory.
fn moved_memory(places: &Places) -> Option<PathBuf> {
    let settings = std::fs::read(places.claude_home.join("settings.json")).ok()?;
    let settings: serde_json::Value = serde_json::from_str(&decode(&settings)).ok()?;
    let folder = Path::new(settings["autoMemoryDirectory"].as_str()?);
    Some(
        places
            .user_home
            .join(folder.strip_prefix("~").unwrap_or(folder)),
    )
}

fn in_folder(folder: &Path, endings: &[&str], name_start: &str, reach: Reach) -> Vec<Source> {
    let source = |file: PathBuf| {
        let within = file.strip_prefix(folder).unwrap_or(&file).to_string_lossy();
        let name = format!("{name_start}{}", within.replace('\\', "/"));
        Source {
            is_one_subject: !file.ends_with(MEMORY_INDEX),
            ..Source::new(file, name, reach)
        }
    };
    files_under(folder, endings)
        .into_iter()
        .map(source)
        .collect()
}

impl Source {
    fn new(file: PathBuf, name: impl Into<String>, reach: Reach) -> Self {
        Self {
            file,
            name: name.into(),
            reach,
            is_in_checkout: reach == Reach::Project,
            is_one_subject: false,
            applies_to: None,
        }
    }
}
