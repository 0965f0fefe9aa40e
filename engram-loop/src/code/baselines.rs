//! Says which commit holds the code as it was when a claim was written or verified.
//!
//! Four sources are asked in turn: the file that the claim was imported from, the record of what was
//! written on this machine, the commit in which the claim first appears beside the code, and the
//! time at which it was written.

use std::collections::{HashMap, HashSet};

use engram_code::plumbing::{Claim, claims};
use engram_model::{Checksum, Conventions, Engram};
use engram_store::plumbing::{Checkout, Repository};

use super::{
    history::{Appearance, appearances_in, first_appearances},
    project::Project,
    record::{Record, Writing, modified_at, seconds, stamped_at},
    uncommitted::UncommittedWork,
};
use crate::{Error, domain::Domain, write::imported_from};

/// An engram with its claims about code.
pub(super) struct Note<'a> {
    pub(super) engram: &'a Engram,
    pub(super) claims: Vec<Claim>,
}

/// The baselines of some claims.
#[derive(Default)]
pub(super) struct Baselines {
    /// The commit of each claim, by its fingerprint.
    pub(super) commits: HashMap<Checksum, String>,
    /// The claims that describe work which has not been committed since.
    pub(super) ahead: HashSet<Checksum>,
    /// The claims whose recorded commit is no longer in the repository's history.
    pub(super) lost: HashSet<Checksum>,
}

/// The search for the baselines of some notes.
struct Search<'a> {
    project: &'a Project,
    head: &'a str,
    domain: &'a Domain,
    /// The claims that are still to be placed.
    open: HashSet<Checksum>,
    found: Baselines,
    /// What has been worked out and is to be kept, since file times won't last.
    to_record: Vec<Writing>,
}

impl<'a> Note<'a> {
    pub(super) fn of(engram: &'a Engram) -> Self {
        Self {
            claims: claims(engram),
            engram,
        }
    }
}

/// Returns the baselines of the claims of `notes`, each of which is `head` or leads to it.
pub(super) fn baselines(
    project: &Project,
    head: &str,
    domain: &Domain,
    record: &Record,
    notes: &[Note<'_>],
) -> Result<Baselines, Error> {
    let claims = notes.iter().flat_map(|note| &note.claims);
    let mut search = Search {
        project,
        head,
        domain,
        open: claims.map(|claim| claim.fingerprint).collect(),
        found: Baselines::default(),
        to_record: Vec::new(),
    };
    search.follow_sources(notes)?;
    let writings = record.read()?;
    search.follow_record(&writings)?;

    let appearances = search.appearances()?;
    if project.notes_prefix.is_some() {
        for (fingerprint, appearance) in &appearances {
            search.open.remove(fingerprint);
            search.found.lost.remove(fingerprint);
            let commit = appearance.commit.clone();
            search.found.commits.insert(*fingerprint, commit);
        }
    }
    if !search.open.is_empty() {
        search.follow_times(notes, &writings, &appearances)?;
    }
    record.add(&search.to_record);
    Ok(search.found)
}

impl Search<'_> {
    /// Places the claims of imported notes where they first appear in the files that they came from.
    fn follow_sources(&mut self, notes: &[Note<'_>]) -> Result<(), Error> {
        let mut files = HashSet::new();
        let mut wanted = HashSet::new();
        for note in notes {
            if let Some(file) = imported_from(note.engram) {
                files.insert(file);
                wanted.extend(note.claims.iter().map(|claim| claim.fingerprint));
            }
        }
        // The field could name anything, and git refuses a path that leads out of the repository.
        files.retain(|file| !file.is_empty() && !file.starts_with('/') && !file.contains(".."));
        if files.is_empty() {
            return Ok(());
        }
        let repository = &self.project.repository;
        let steps = repository.steps_in(self.head, &Vec::from_iter(files))?;
        let appearances = appearances_in(repository, &steps, "", &Conventions::default(), wanted)?;
        for (fingerprint, appearance) in appearances {
            self.open.remove(&fingerprint);
            self.found.commits.insert(fingerprint, appearance.commit);
        }
        Ok(())
    }

    /// Places the claims that were recorded at a commit of this branch.
    fn follow_record(&mut self, writings: &[Writing]) -> Result<(), Error> {
        let repository = &self.project.repository;
        let mut relevant: Vec<(&Writing, &str)> = writings
            .iter()
            .filter(|writing| self.is_open(writing))
            .filter_map(|writing| Some((writing, writing.commit.as_deref()?)))
            .collect();
        // Where pending work has landed, a later entry says so.
        relevant.sort_by_key(|(writing, _)| !writing.pending.is_empty());
        let commits: Vec<&str> = relevant.iter().map(|&(_, commit)| commit).collect();
        let elsewhere = repository.out_of_reach(&commits, self.head)?;
        for &(writing, commit) in &relevant {
            if !elsewhere.contains(commit) && self.is_open(writing) {
                self.place(writing, commit)?;
            }
        }

        relevant.retain(|(writing, _)| self.is_open(writing));
        let commits: Vec<&str> = relevant.iter().map(|&(_, commit)| commit).collect();
        let gone = repository.out_of_reach(&commits, "--all")?;
        for (writing, _) in relevant.iter().filter(|(_, commit)| gone.contains(commit)) {
            self.found.lost.extend(&writing.claims);
        }
        Ok(())
    }

    fn is_open(&self, writing: &Writing) -> bool {
        writing.claims.iter().any(|claim| self.open.contains(claim))
    }

    /// Gives the claims of `writing` its `commit`, or the one in which its pending work has landed.
    fn place(&mut self, writing: &Writing, commit: &str) -> Result<(), Error> {
        let mut landed = None;
        if !writing.pending.is_empty() {
            let paths: Vec<&str> = writing.pending.iter().map(String::as_str).collect();
            let range = format!("{commit}..{}", self.head);
            let steps = self.project.repository.main_line_steps(&range, &paths)?;
            landed = steps.into_iter().next().map(|step| step.commit);
            self.to_record.extend(landed.iter().map(|landed| Writing {
                commit: Some(landed.clone()),
                pending: Vec::new(),
                ..writing.clone()
            }));
        }
        let is_ahead = !writing.pending.is_empty() && landed.is_none();
        let baseline = landed.as_deref().unwrap_or(commit);
        for claim in writing
            .claims
            .iter()
            .filter(|claim| self.open.remove(claim))
        {
            self.found.commits.insert(*claim, baseline.to_owned());
            if is_ahead {
                self.found.ahead.insert(*claim);
            }
        }
        Ok(())
    }

    /// Returns where the open claims first appear in the repository that tracks the domain.
    fn appearances(&self) -> Result<HashMap<Checksum, Appearance>, Error> {
        let root = self.domain.folder.root();
        let Some(checkout) = Checkout::around(root).filter(|_| !self.open.is_empty()) else {
            return Ok(HashMap::new());
        };
        let repository = Repository::of(&checkout);
        let tip = match self.project.notes_prefix {
            Some(_) => Some(self.head.to_owned()),
            None => repository.commit_named("HEAD")?,
        };
        let (Some(tip), Some(prefix)) = (tip, checkout.prefix_of(root)) else {
            return Ok(HashMap::new());
        };
        first_appearances(&repository, &tip, &prefix, self.domain, self.open.clone())
    }

    /// Places each claim that is still open at the last commit before it was written. That time is
    /// the one on record, else that of the notes' own repository, else the note's stamp.
    ///
    /// Without any of those it is the time of the file. That one is exact enough to tell whether the
    /// note is later than the head, and than the uncommitted work.
    fn follow_times(
        &mut self,
        notes: &[Note<'_>],
        writings: &[Writing],
        appearances: &HashMap<Checksum, Appearance>,
    ) -> Result<(), Error> {
        let mut known_times: HashMap<Checksum, i64> = HashMap::new();
        for (claim, appearance) in appearances {
            known_times.insert(*claim, appearance.written_at);
        }
        for writing in writings.iter().rev() {
            known_times.extend(writing.claims.iter().map(|&claim| (claim, writing.at)));
        }
        let known_paths: HashSet<&str> = writings.iter().map(|writing| &*writing.path).collect();
        let main_line = self.project.repository.main_line(self.head)?;
        let head_moved_at = self.project.checkout.head_moved_at();
        let work = UncommittedWork::of(self.project, self.head)?;

        for note in notes {
            let path = &note.engram.summary().path;
            let modified = modified_at(&self.domain.folder.root().join(path));
            // A claim that is new in a known note was written by hand, which leaves no stamp.
            let stamped = stamped_at(note.engram).filter(|_| !known_paths.contains(&**path));
            let stamped = stamped.filter(|&stamped| stamped < seconds(modified));
            let mut by_time: HashMap<Option<i64>, Vec<&Claim>> = HashMap::new();
            for claim in &note.claims {
                if self.open.contains(&claim.fingerprint) {
                    let time = known_times.get(&claim.fingerprint).copied().or(stamped);
                    by_time.entry(time).or_default().push(claim);
                }
            }
            for (time, claims) in by_time {
                let at = time.unwrap_or(seconds(modified));
                let mut writing = Writing::new(path, claims.iter().copied(), at);
                let mut commit = commit_before(&main_line, at).unwrap_or(self.head);
                let goes_by_file = time.is_none();
                if goes_by_file && head_moved_at <= Some(modified) {
                    commit = self.head;
                    writing.pending = work.files_described_by(&claims, modified);
                }
                self.place(&writing, commit)?;
                writing.commit = Some(commit.to_owned());
                self.to_record.push(writing);
            }
        }
        Ok(())
    }
}

/// Returns the last commit of `main_line` from before the second `at`, or else its first commit.
fn commit_before(main_line: &[(String, i64)], at: i64) -> Option<&str> {
    let earlier = main_line
        .iter()
        .find(|&&(_, committed_at)| committed_at < at);
    let (commit, _) = earlier.or(main_line.last())?;
    Some(commit)
}
