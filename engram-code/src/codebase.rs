//! Several revisions of one project's files, and an index of the names that some claims mention.

use std::sync::OnceLock;

use engram_model::text::{decode, split_path};
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use crate::{
    anchor::MAX_FILES,
    claim::Claim,
    file_kind::{Role, is_config},
    mention::Mention,
    scan::Scanner,
    source::Source,
};

/// Returns the bytes of the version with this number, or none if they can't be read.
type Read<'a> = &'a (dyn Fn(usize) -> Vec<u8> + Sync);

/// Every version of every file that some revisions of a project have.
///
/// A version is known by its position in the list that the codebase was made from. It is read once
/// for the index, and again only if a claim needs a closer look at it.
pub struct Codebase<'a> {
    versions: Vec<Version<'a>>,
    read: Read<'a>,
    /// The versions in which each of the claims' tokens stands, in code or in a comment.
    postings: HashMap<&'a str, Vec<usize>>,
    /// The versions that have each file name, or lie under a folder of that name.
    by_name: HashMap<&'a str, Vec<usize>>,
    /// The versions that may state which releases the project needs.
    configs: Vec<usize>,
}

pub(crate) struct Version<'a> {
    pub(crate) path: &'a str,
    pub(crate) role: Role,
    source: OnceLock<Source>,
}

/// The files of a project at one moment.
#[derive(Clone, Debug, Default)]
pub struct Revision {
    /// For each version of the [`Codebase`], whether the project had it then.
    has: Vec<bool>,
}

impl<'a> Codebase<'a> {
    /// Indexes the versions at `paths` for `claims`. A path is listed once for each of its versions.
    pub fn new(paths: &[&'a str], claims: &[&'a Claim], read: Read<'a>) -> Self {
        let version = |&path: &&'a str| Version {
            path,
            role: Role::of(path),
            source: OnceLock::new(),
        };
        let mut codebase = Self {
            versions: paths.par_iter().map(version).collect(),
            read,
            postings: HashMap::default(),
            by_name: HashMap::default(),
            configs: Vec::new(),
        };
        for (number, version) in codebase.versions.iter().enumerate() {
            for name in version.path.split('/') {
                codebase.by_name.entry(name).or_default().push(number);
            }
            if version.role == Role::Product && is_config(version.path) {
                codebase.configs.push(number);
            }
        }
        codebase.index(claims);
        codebase
    }

    fn index(&mut self, claims: &[&'a Claim]) {
        let mut wanted: HashSet<&'a str> = HashSet::default();
        for mention in claims.iter().flat_map(|claim| claim.topics()) {
            if let Mention::Name(name) = mention {
                wanted.extend(name.keys().chain(name.owner.as_deref()));
            }
        }
        let wanted = Vec::from_iter(wanted);
        let scanner = Scanner::new(&wanted);
        let wanted_in = |(number, version): (usize, &Version<'_>)| {
            if version.role == Role::Other || wanted.is_empty() {
                return Vec::new();
            }
            scanner.find(decode(&(self.read)(number)).as_bytes())
        };
        let found: Vec<_> = self
            .versions
            .par_iter()
            .enumerate()
            .map(wanted_in)
            .collect();
        let mut postings = vec![Vec::new(); wanted.len()];
        for (number, tokens) in found.into_iter().enumerate() {
            for token in tokens {
                postings[token].push(number);
            }
        }
        self.postings = wanted.into_iter().zip(postings).collect();
    }

    /// Returns whether so many of the product's files in `revision` have `token` that an edit to one
    /// of them matters only if it drops the token, or if a claim points at that file.
    pub fn is_common(&self, token: &str, revision: &Revision) -> bool {
        let is_counted =
            |&&number: &&usize| revision.has(number) && self.versions[number].role == Role::Product;
        self.postings(token)
            .iter()
            .filter(is_counted)
            .nth(MAX_FILES)
            .is_some()
    }

    pub(crate) fn version(&self, number: usize) -> &Version<'a> {
        &self.versions[number]
    }

    pub(crate) fn source(&self, number: usize) -> &Source {
        let version = &self.versions[number];
        let read = || Source::new(version.path, decode(&(self.read)(number)));
        version.source.get_or_init(read)
    }

    /// Returns the versions in which `token` stands, in order.
    pub(crate) fn postings(&self, token: &str) -> &[usize] {
        self.postings.get(token).map_or(&[], Vec::as_slice)
    }

    /// Returns the version that `revision` has of the file that `version` is of.
    pub(crate) fn same_file_in(&self, revision: &Revision, version: usize) -> Option<usize> {
        let path = self.versions[version].path;
        let mut namesakes = self.by_name.get(split_path(path).1)?.iter().copied();
        namesakes.find(|&number| revision.has(number) && self.versions[number].path == path)
    }

    pub(crate) fn version_count(&self) -> usize {
        self.versions.len()
    }

    pub(crate) fn configs(&self) -> &[usize] {
        &self.configs
    }

    /// Returns the versions that a note may mean by `path`: those whose paths end with it, lie
    /// under it, or match it as a pattern.
    pub(crate) fn at_path(&self, path: &str) -> Vec<usize> {
        if path.contains('*') {
            return self.matching(path);
        }
        let path = path.trim_end_matches('/');
        let part = format!("/{path}/");
        let named = self.by_name.get(split_path(path).1).into_iter().flatten();
        let is_meant =
            |number: &usize| format!("/{}/", self.versions[*number].path).contains(&part);
        named.copied().filter(is_meant).collect()
    }

    fn matching(&self, pattern: &str) -> Vec<usize> {
        let Ok(glob) = globset::Glob::new(pattern) else {
            return Vec::new();
        };
        let matcher = glob.compile_matcher();
        let numbers = 0..self.versions.len();
        numbers
            .filter(|&number| matcher.is_match(self.versions[number].path))
            .collect()
    }
}

impl Revision {
    /// Returns whether the project had the version with this number.
    pub fn has(&self, version: usize) -> bool {
        self.has.get(version) == Some(&true)
    }

    /// Says whether the project had the version with this number.
    pub fn set(&mut self, version: usize, is_there: bool) {
        if version >= self.has.len() {
            self.has.resize(version + 1, false);
        }
        self.has[version] = is_there;
    }

    /// Returns those of `versions` that the project had.
    pub(crate) fn among(&self, versions: &[usize]) -> Vec<usize> {
        let versions = versions.iter().copied();
        versions.filter(|&number| self.has(number)).collect()
    }
}

impl std::fmt::Debug for Codebase<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Codebase").finish_non_exhaustive()
    }
}
