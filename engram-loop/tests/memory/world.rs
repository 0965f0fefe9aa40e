//! Two domains under a temporary home, and the steps that many tests share.

use std::{
    collections::BTreeMap,
    fmt::Debug,
    fs,
    path::{Path, PathBuf},
    time::SystemTime,
};

use engram_loop::{
    Destination, Edit, Error, Evolve, Excerpt, Family, Feedback, Home, JournalEntry, Learning,
    Memory, Options, Reading, Scope, Search, SearchMode, Strength, Verdict,
};

/// A manifest that switches learning and the journal on.
pub(crate) const LEARNING: (&str, &str) = ("MANIFEST.md", "---\nlearn: on\njournal: on\n---\n");
/// A note of a type that takes feedback.
pub(crate) const DECISION: &str =
    "---\ntype: decision\ndescription: About vents\n---\nOpen the kiln vents first.\n";

/// The domains `kb` and `other`. A path that starts with `other/` is in the second.
pub(crate) struct World {
    scratch: tempfile::TempDir,
}

/// The bytes and modification time of each path. A folder has no bytes.
pub(crate) type Tree = BTreeMap<PathBuf, (Option<Vec<u8>>, SystemTime)>;

impl World {
    pub(crate) fn new(files: &[(&str, &str)]) -> Self {
        let world = Self {
            scratch: tempfile::tempdir().unwrap(),
        };
        fs::create_dir(world.outside("kb")).unwrap();
        fs::create_dir(world.outside("other")).unwrap();
        for (path, text) in files {
            world.put(path, text);
        }
        world
    }

    /// Returns a path in the folder that holds the domains and the home.
    pub(crate) fn outside(&self, path: &str) -> PathBuf {
        self.scratch.path().join(path)
    }

    pub(crate) fn path(&self, path: &str) -> PathBuf {
        if path.starts_with("other/") {
            self.outside(path)
        } else {
            self.outside("kb").join(path)
        }
    }

    pub(crate) fn put(&self, path: &str, text: &str) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), text).unwrap();
    }

    pub(crate) fn get(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    /// Edits a file as a person in an editor would.
    pub(crate) fn replace_in(&self, path: &str, old: &str, new: &str) {
        self.put(path, &self.get(path).replace(old, new));
    }

    pub(crate) fn options(&self) -> Options {
        let mut options = Options::new(Home::at(self.outside("home")));
        options.roots = vec![self.outside("kb"), self.outside("other")];
        options.today = Some("2026-06-10".parse().unwrap());
        options.actor = Some("human:test".into());
        options.offline = true;
        options
    }

    pub(crate) fn open(&self) -> Memory {
        Memory::open(self.options()).unwrap()
    }

    pub(crate) fn open_with_model(&self) -> Memory {
        let mut options = self.options();
        options.home.models = Path::new(env!("CARGO_TARGET_TMPDIR")).join("models");
        options.offline = false;
        options.hub = std::env::var("HF_ENDPOINT").ok();
        Memory::open(options).unwrap()
    }

    /// Opens the memory `days` days later.
    pub(crate) fn open_on_day(&self, days: i32) -> Memory {
        let mut options = self.options();
        options.today = options.today.map(|today| today.plus_days(days));
        Memory::open(options).unwrap()
    }

    pub(crate) fn open_in_session(&self, session: &str) -> Memory {
        let mut scope = Scope::person("human:test");
        scope.session = Some(session.into());
        self.open().narrowed(scope)
    }

    /// Returns the paths that a text search finds, from a memory that has just been opened.
    pub(crate) fn find(&self, query: &str) -> Vec<String> {
        let mut search = Search::new(query);
        search.mode = SearchMode::Text;
        paths(&self.open(), &search)
    }

    /// Returns everything in both domains.
    pub(crate) fn tree(&self) -> Tree {
        let mut tree = tree_of(self.outside("kb"));
        tree.append(&mut tree_of(self.outside("other")));
        tree
    }

    /// Writes a journal entry with one lesson, `days` days later.
    pub(crate) fn journal_lesson(&self, days: i32, lesson: &str) {
        let mut entry = JournalEntry::new("Unload the kiln shelves tomorrow");
        entry.learned = lesson.into();
        self.open_on_day(days)
            .writer()
            .journal(None, &entry)
            .unwrap();
    }

    pub(crate) fn report(&self, session: &str, id: &str, verdict: Verdict) -> Strength {
        let memory = self.open_in_session(session);
        memory
            .learner()
            .report(id, &Feedback::new(verdict))
            .unwrap()
    }

    /// Returns the file `name` among the ledgers of the one domain that has it.
    pub(crate) fn ledger(&self, name: &str) -> PathBuf {
        let folders = fs::read_dir(self.outside("home/data/learn")).unwrap();
        let mut files = folders.map(|folder| folder.unwrap().path().join(name));
        files.find(|file| file.exists()).unwrap()
    }

    /// Returns the rules of the findings that come from use, all of which need judgment.
    pub(crate) fn usage_findings(&self) -> Vec<&'static str> {
        let mut evolve = Evolve::default();
        evolve.families = vec![Family::Usage];
        let evolved = self.open().evolve(&evolve).unwrap();
        assert_eq!(evolved.mechanical, 0);
        let findings = evolved.report.findings.iter();
        findings.map(|finding| finding.rule).collect()
    }
}

pub(crate) fn tree_of(root: PathBuf) -> Tree {
    let mut tree = Tree::new();
    let mut unvisited = vec![root];
    while let Some(path) = unvisited.pop() {
        if let Ok(entries) = fs::read_dir(&path) {
            unvisited.extend(entries.map(|entry| entry.unwrap().path()));
        }
        let modified = path.metadata().unwrap().modified().unwrap();
        tree.insert(path.clone(), (fs::read(&path).ok(), modified));
    }
    tree
}

pub(crate) fn paths(memory: &Memory, search: &Search) -> Vec<String> {
    let hits = memory.search(search).unwrap().hits;
    hits.into_iter().map(|hit| hit.path).collect()
}

pub(crate) fn read(memory: &Memory, id: &str) -> Reading {
    memory.read(id, &[], &Excerpt::Whole).unwrap()
}

pub(crate) fn finding_rules(memory: &Memory) -> Vec<&'static str> {
    let findings = memory.evolve(&Evolve::default()).unwrap().report.findings;
    findings.iter().map(|finding| finding.rule).collect()
}

/// Says how learning stands in the one domain that learns.
pub(crate) fn learning(memory: &Memory) -> Learning {
    memory.learner().overview().unwrap().remove(0)
}

pub(crate) fn append(text: &str) -> [Edit; 1] {
    [Edit::Append(text.into())]
}

pub(crate) fn to_path(path: &str) -> Destination {
    let mut destination = Destination::default();
    destination.path = Some(path.into());
    destination
}

#[track_caller]
pub(crate) fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "`{part}` is not in: {text}");
}

#[track_caller]
pub(crate) fn assert_refused<T: Debug>(result: Result<T, Error>, cause: &str) {
    assert_contains(&result.unwrap_err().to_string(), cause);
}
