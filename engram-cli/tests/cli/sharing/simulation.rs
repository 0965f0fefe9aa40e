//! Three clones change a domain at random, share in random order, and are killed at random moments.
//! In the end they agree, and no line that was acknowledged is missing.
//!
//! A seed fixes the steps and the delay of each kill. `ENGRAM_SIMULATION_SEEDS=0..1000` sets the
//! seeds, and `--nocapture` shows the totals.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    ops::Range,
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::Command,
    sync::Mutex,
    thread,
    time::Duration,
};

use fastrand::Rng;

use super::{Member, Remote};
use crate::{array, assert_lacks, string};

const DEFAULT_SEEDS: Range<u64> = 0..6;
const CLONES: usize = 3;
const STEPS: usize = 30;
/// How many seeds run at once. Most of a seed's time is spent waiting for git.
const THREADS: usize = 4;
/// One command in this many is killed.
const KILL_ODDS: usize = 4;
/// A kill comes within about the time that the command takes.
const MAX_WRITE_MILLISECONDS: u64 = 100;
const MAX_SHARE_MILLISECONDS: u64 = 500;
/// Every line that the simulation writes has a word of its own, which starts with this.
const MARK: &str = "mark";

struct Simulation {
    seed: u64,
    random: Rng,
    remote: Remote,
    members: Vec<Member>,
    steps_taken: usize,
    /// The marks whose writing was acknowledged, and that nobody has set out to replace.
    owed: BTreeSet<String>,
    totals: Totals,
}

#[derive(Debug, Default)]
struct Totals {
    seeds: usize,
    kills: usize,
    lines_checked: usize,
    notes_with_conflicts: usize,
}

#[test]
#[expect(
    clippy::print_stdout,
    reason = "the totals are the report of a long run"
)]
fn three_clones_agree_and_lose_no_acknowledged_line() {
    let seeds = Mutex::new(seeds());
    let totals = Mutex::new(Totals::default());
    let next_seed = || seeds.lock().unwrap().next();
    thread::scope(|threads| {
        for _ in 0..THREADS {
            threads.spawn(|| {
                while let Some(seed) = next_seed() {
                    let outcome = Simulation::new(seed).run();
                    totals.lock().unwrap().add(&outcome);
                }
            });
        }
    });
    let totals = totals.into_inner().unwrap();
    println!("{totals:?}");
    assert!(totals.lines_checked > 0);
}

fn seeds() -> Range<u64> {
    let Ok(range) = std::env::var("ENGRAM_SIMULATION_SEEDS") else {
        return DEFAULT_SEEDS;
    };
    let (start, end) = range
        .split_once("..")
        .expect("the seeds are given as START..END");
    start.parse().unwrap()..end.parse().unwrap()
}

impl Simulation {
    /// The seed also picks whether the domain lies beside code, and how each clone is set up.
    fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let remote = if random.bool() {
            Remote::new()
        } else {
            Remote::beside_code()
        };
        let members: Vec<Member> = (0..CLONES).map(|_| remote.member()).collect();
        for member in &members {
            match random.usize(..3) {
                0 => member.ok("config set autocommit false"),
                1 => member.ok("config set autopush true"),
                _ => continue,
            };
        }
        Self {
            seed,
            random,
            remote,
            members,
            steps_taken: 0,
            owed: BTreeSet::new(),
            totals: Totals::default(),
        }
    }

    fn run(mut self) -> Totals {
        for _ in 0..STEPS {
            let who = self.random.usize(..CLONES);
            self.step(who);
        }
        for member in self.members.iter().chain(&self.members[..CLONES - 1]) {
            let run = member.run("share");
            assert_eq!(run.code, 0, "seed {}: {}", self.seed, run.err);
        }
        self.check()
    }

    fn step(&mut self, who: usize) {
        self.steps_taken += 1;
        let number = self.steps_taken;
        let mark = format!("{MARK}{number}x");
        let line = format!("- [fact] It has {mark}");
        let notes = notes_of(&self.members[who]);
        let (path, text) = self.random.choice(&notes).unwrap();
        let old_mark = self.random.choice(marks_in(text));
        match (self.random.usize(..17), old_mark) {
            (0, _) => {
                // With so few titles, two clones often create the same file.
                let title = self.random.usize(..3);
                self.write(
                    who,
                    &format!("write kb 'Topic {title}' --content '{line}'"),
                    mark,
                );
            }
            (1 | 2, Some(old)) => {
                self.owed.remove(old);
                if self.command(who, &format!("edit '{path}' --replace {old} --with {mark}")) {
                    self.owed.insert(mark);
                }
            }
            (3, _) => self.write(who, &format!("edit '{path}' --tag {mark}"), mark),
            (4, _) => {
                self.command(who, &format!("move '{path}' --title 'Moved {number}'"));
            }
            (5, _) => {
                let successor = format!("--title 'Successor {number}' --content '{line}'");
                self.write(who, &format!("supersede '{path}' {successor}"), mark);
            }
            (6, Some(old)) => {
                self.owed.remove(old);
                self.members[who].put_note(path, &text.replace(old, &mark));
                self.owed.insert(mark);
            }
            (7, _) => {
                self.members[who].put_note(path, &format!("{text}{line}\n"));
                self.owed.insert(mark);
            }
            (8, _) => self.work_on_code(who),
            (9, _) => self.pull(who),
            (10..=14, _) => {
                self.command(who, "share");
            }
            _ => self.write(who, &format!("edit '{path}' --append '{line}'"), mark),
        }
    }

    /// Commits a file that must never leave, or has someone outside push code.
    fn work_on_code(&mut self, who: usize) {
        let text = self.steps_taken.to_string();
        if self.random.bool() {
            return self.members[who].commit_file("unfinished.txt", &text);
        }
        let outsider = &self.remote.sandbox;
        outsider.run_git("-C first pull --quiet ../team.git main");
        outsider.put("first/main.rs", &text);
        outsider.run_git("-C first add main.rs");
        outsider.run_git("-C first commit --quiet -m code");
        outsider.run_git("-C first push --quiet ../team.git main");
    }

    /// Pulls with git itself, and gives that up if it meets a conflict. It leaves a checkout with
    /// uncommitted changes alone, since git can lose those when it gives a merge up.
    fn pull(&mut self, who: usize) {
        let member = &self.members[who];
        if member.try_git("diff --quiet HEAD").code != 0 {
            return;
        }
        let (flag, operation) = if self.random.bool() {
            ("--rebase", "rebase")
        } else {
            ("--no-rebase", "merge")
        };
        if member.try_git(&format!("pull --no-edit {flag}")).code != 0 {
            member.try_git(&format!("{operation} --abort"));
        }
    }

    /// Runs a command that writes `mark`, which is owed if the command says that it worked.
    fn write(&mut self, who: usize, line: &str, mark: String) {
        if self.command(who, line) {
            self.owed.insert(mark);
        }
    }

    /// Runs a command, which may be killed with all that it has started. Returns whether it worked.
    fn command(&mut self, who: usize, line: &str) -> bool {
        let sandbox = &self.members[who].sandbox;
        let mut child = sandbox.command(line).process_group(0).spawn().unwrap();
        if self.random.usize(..KILL_ODDS) == 0 {
            let longest = if line == "share" {
                MAX_SHARE_MILLISECONDS
            } else {
                MAX_WRITE_MILLISECONDS
            };
            thread::sleep(Duration::from_millis(self.random.u64(..longest)));
            let kill = format!("kill -s KILL -- -{}", child.id());
            Command::new("sh").args(["-c", &kill]).output().unwrap();
        }
        let code = child.wait().unwrap().code();
        assert!(
            matches!(code, None | Some(0 | 2)),
            "seed {}: {line}",
            self.seed
        );
        if code.is_none() {
            self.totals.kills += 1;
            remove_lock_files(&sandbox.path("clone/.git"));
            remove_lock_files(&self.remote.sandbox.path("team.git"));
        }
        code == Some(0)
    }

    fn check(mut self) -> Totals {
        let seed = self.seed;
        let notes = notes_of(&self.members[0]);
        for member in &self.members {
            assert_eq!(notes_of(member), notes, "seed {seed}");
            let status = member.sandbox.json("status");
            let unshared = &status["domains"][0]["unshared"];
            assert_eq!(
                [&unshared["incoming"], &unshared["outgoing"]],
                [0, 0],
                "seed {seed}"
            );
        }
        let all_text: String = notes.values().cloned().collect();
        for mark in &self.owed {
            assert!(
                all_text.contains(mark),
                "seed {seed}: {mark} is lost from {notes:#?}"
            );
        }
        assert_lacks(&all_text, "<<<<<<<");
        assert_lacks(&self.remote.everything(), "unfinished.txt");

        let report = self.members[0]
            .sandbox
            .json("evolve --rule merge-conflict --limit 100");
        let findings = array(&report["findings"]).iter();
        let reported: BTreeSet<&str> = findings.map(|finding| string(&finding["path"])).collect();
        for (path, text) in &notes {
            let is_reported = reported.contains(path.as_str());
            assert_eq!(
                text.contains("merge_conflicts"),
                is_reported,
                "seed {seed}: {text}"
            );
        }
        self.totals.seeds = 1;
        self.totals.lines_checked = self.owed.len();
        self.totals.notes_with_conflicts = reported.len();
        self.totals
    }
}

impl Totals {
    fn add(&mut self, other: &Self) {
        self.seeds += other.seeds;
        self.kills += other.kills;
        self.lines_checked += other.lines_checked;
        self.notes_with_conflicts += other.notes_with_conflicts;
    }
}

/// Returns the text of each note in the member's domain, by its path.
fn notes_of(member: &Member) -> BTreeMap<String, String> {
    let folder = member.sandbox.path("clone").join(member.prefix);
    let names = entries_of(&folder).filter_map(|path| Some(path.file_name()?.to_str()?.to_owned()));
    names
        .filter(|name| name.ends_with(".md") && name != "MANIFEST.md")
        .map(|name| (name.clone(), member.note(&name)))
        .collect()
}

/// Returns the marks in `text`, and a word of the first note that all clones have from the start.
fn marks_in(text: &str) -> Vec<&str> {
    let words = text.split(|character: char| !character.is_alphanumeric());
    words
        .filter(|word| word.starts_with(MARK) || *word == "blue")
        .collect()
}

/// Removes the lock files of a git that was killed, as git tells its user to.
fn remove_lock_files(folder: &Path) {
    for path in entries_of(folder) {
        if path.is_dir() {
            remove_lock_files(&path);
        } else if path
            .extension()
            .is_some_and(|extension| extension == "lock")
        {
            fs::remove_file(path).unwrap();
        }
    }
}

fn entries_of(folder: &Path) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
}
