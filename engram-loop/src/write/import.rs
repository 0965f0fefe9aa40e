//! Makes engrams of what a user has written for other tools, as one change that adds nothing twice.

use std::collections::{BTreeMap, HashMap, HashSet, hash_map::Entry};

use engram_graph::{NewEngram, Plan};
use engram_model::{
    Address, Checksum, Engram, Value,
    text::{count, fold, squeeze},
};
use serde::Serialize;

use super::{
    commit::Subject,
    pins::has_seal,
    writer::{Writer, Written},
};
use crate::{Error, Verb, credentials, domain::Domain, share::is_published};

/// The folder of a domain that takes imported engrams.
const IMPORTED_NOTES_FOLDER: &str = "imported";
/// The field that names where an engram's text comes from.
pub(super) const SOURCE_FIELD: &str = "source";
/// The field that holds the checksum of the text as it was imported.
const CHECKSUM_FIELD: &str = "imported";

/// A text that is to become one engram.
#[derive(Clone, Debug)]
pub struct Passage {
    /// Where it comes from, such as `CLAUDE.md#Testing`. It stays the same when the text changes.
    pub source: String,
    /// The engram, without the fields that record the import.
    pub engram: NewEngram,
    /// The name of the project that it is about. A text with none is about the user's work anywhere.
    pub project: Option<String>,
    /// Whether only the user could read it until now.
    pub is_private: bool,
}

/// What an import did, or would do.
#[derive(Clone, Debug, Serialize)]
pub struct Imported {
    /// What became of each passage.
    pub engrams: Vec<ImportedEngram>,
    /// The change.
    #[serde(flatten)]
    pub written: Written,
}

/// What became of one passage.
#[derive(Clone, Debug, Serialize)]
pub struct ImportedEngram {
    /// Where it comes from.
    pub source: String,
    /// Its title.
    pub title: String,
    /// What the import did with it.
    pub outcome: ImportOutcome,
    /// The engram that holds its text, if one does.
    pub address: Option<Address>,
}

/// What an import does with a passage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ImportOutcome {
    /// It becomes an engram.
    New,
    /// Its source has changed, and its engram follows.
    Updated,
    /// The domain has its text already.
    Known,
    /// Both its source and its engram have changed, so the engram is left as it is.
    Diverged,
    /// An earlier import made the engram, and its source no longer has the text.
    Orphaned,
    /// No domain is clearly the right one for it.
    NoDomain,
}

/// What one domain holds already, and what this import has added to it.
#[derive(Default)]
struct Holdings {
    by_text: HashMap<Checksum, Address>,
    by_source: BTreeMap<String, Engram>,
    new_titles: HashSet<String>,
    /// The engrams whose text or source some passage has.
    matched: HashSet<Address>,
}

impl Writer<'_> {
    /// Imports `passages`. They go into the domain that the writer is narrowed to. Else a project's
    /// go into its own domain, and the rest into the only domain that is tied to no project.
    #[doc(hidden)]
    pub fn import(&self, passages: &[Passage]) -> Result<Imported, Error> {
        let outcomes = std::cell::RefCell::default();
        let written = self.plan(Verb::Write, None, |plan| {
            let mut holdings: HashMap<&str, Holdings> = HashMap::new();
            let mut engrams = Vec::new();
            for passage in passages {
                let mut imported = ImportedEngram {
                    source: passage.source.clone(),
                    title: passage.engram.title.clone(),
                    outcome: ImportOutcome::NoDomain,
                    address: None,
                };
                let domain = self.import_domain(passage.project.is_some())?;
                if let Some(domain) = domain.filter(|domain| !self.would_publish(passage, domain)) {
                    let holdings = match holdings.entry(&domain.name) {
                        Entry::Occupied(known) => known.into_mut(),
                        Entry::Vacant(free) => {
                            free.insert(Holdings::of(domain, &self.caller.engrams(domain)?))
                        }
                    };
                    let (outcome, address) = holdings.take_in(plan, domain, passage)?;
                    holdings.matched.insert(address.clone());
                    imported.outcome = outcome;
                    imported.address = Some(address);
                }
                engrams.push(imported);
            }
            for (domain, holdings) in &holdings {
                engrams.extend(holdings.orphans(domain, passages));
            }
            let changed = engrams.iter().filter(|engram| engram.outcome.writes());
            let reason = format!("import {}", count(changed.count(), "engram"));
            outcomes.replace(engrams);
            Ok(Subject::new(None, reason))
        })?;
        Ok(Imported {
            engrams: outcomes.into_inner(),
            written,
        })
    }

    /// Whether the import would at once push a private text, to a domain that nobody has named.
    fn would_publish(&self, passage: &Passage, domain: &Domain) -> bool {
        let autopush = domain
            .settings
            .autopush
            .unwrap_or(self.caller.shared.config.settings.autopush);
        passage.is_private && autopush && self.domains.is_empty() && is_published(domain)
    }

    /// Returns the domain for what is about the project, or for what is not.
    pub(crate) fn import_domain(&self, is_of_project: bool) -> Result<Option<&Domain>, Error> {
        let selected = self.caller.select(&self.domains)?;
        if let ([only], [_]) = (&selected[..], &self.domains[..]) {
            return Ok(Some(only));
        }
        let folder = self.caller.shared.options.project.as_deref();
        let (tied, general): (Vec<_>, Vec<_>) =
            selected.into_iter().partition(|domain| domain.is_tied());
        let mut own = tied;
        own.retain(|domain| {
            is_of_project && folder.is_some_and(|folder| domain.is_offered_in(folder))
        });
        own.sort_by_key(|domain| !domain.manifest().is_of_project());
        Ok(match (&own[..], &general[..]) {
            ([first, ..], _) | ([], [first]) => Some(first),
            _ => None,
        })
    }
}

impl ImportOutcome {
    /// Whether a file is written for it.
    pub fn writes(self) -> bool {
        matches!(self, Self::New | Self::Updated)
    }
}

impl Holdings {
    fn of(domain: &Domain, engrams: &[Engram]) -> Self {
        let mut holdings = Self::default();
        for engram in engrams {
            let address = Address::new(&domain.name, &engram.summary().permalink);
            if let Some(imported) = imported_checksum(engram) {
                holdings.by_text.insert(imported, address.clone());
                if let Some(source) = text_of(engram, SOURCE_FIELD) {
                    holdings.by_source.insert(source.to_owned(), engram.clone());
                }
            }
            holdings.by_text.insert(checksum_of(engram.body()), address);
        }
        holdings
    }

    fn take_in(
        &mut self,
        plan: &mut Plan<'_>,
        domain: &Domain,
        passage: &Passage,
    ) -> Result<(ImportOutcome, Address), Error> {
        let content = credentials::redacted(&passage.engram.content);
        let checksum = checksum_of(&content);
        if let Some(address) = self.by_text.get(&checksum) {
            return Ok((ImportOutcome::Known, address.clone()));
        }
        let is_own_project = domain.manifest().is_of_project();
        let source = match &passage.project {
            Some(project) if !is_own_project => format!("{project}: {}", passage.source),
            _ => passage.source.clone(),
        };
        let earlier = self.by_source.get(&source);
        if let Some(earlier) = earlier.filter(|earlier| !may_follow_source(earlier)) {
            let address = Address::new(&domain.name, &earlier.summary().permalink);
            return Ok((ImportOutcome::Diverged, address));
        }
        if content != passage.engram.content {
            plan.warn(format!(
                "what looks like a credential in {source} was left out"
            ));
        }
        if passage.is_private && is_own_project {
            plan.warn(format!(
                "{source} was private, and reaches the team once you commit it"
            ));
        }

        let (outcome, address) = if let Some(earlier) = earlier {
            let engram = plan.edit_file(&domain.name, &earlier.summary().path)?;
            let body = engram.text().len() - engram.body().len()..engram.text().len();
            engram.splice(vec![(body, String::new())])?;
            engram.append(&format!("\n{content}"))?;
            engram.set(CHECKSUM_FIELD, checksum.to_string().as_str())?;
            let address = Address::new(&domain.name, &earlier.summary().permalink);
            (ImportOutcome::Updated, address)
        } else {
            let mut new = passage.engram.clone();
            new.title = self.free_title(plan, domain, passage);
            new.content = content;
            new.folder = Some(IMPORTED_NOTES_FOLDER.into());
            new.fields.push((SOURCE_FIELD.into(), Value::Text(source)));
            new.fields
                .push((CHECKSUM_FIELD.into(), Value::Text(checksum.to_string())));
            (ImportOutcome::New, plan.create(&domain.name, &new)?)
        };
        self.by_text.insert(checksum, address.clone());
        Ok((outcome, address))
    }

    /// Returns the engrams that came from a file which `passages` cover, and that match none of them.
    fn orphans(&self, domain: &str, passages: &[Passage]) -> Vec<ImportedEngram> {
        let file_of = |source: &str| source.split('#').next().unwrap_or_default().to_owned();
        let mut files = HashSet::new();
        for passage in passages {
            files.insert(file_of(&passage.source));
            files.extend(
                passage
                    .project
                    .iter()
                    .map(|project| format!("{project}: {}", file_of(&passage.source))),
            );
        }
        let mut orphans = Vec::new();
        for (source, engram) in &self.by_source {
            let summary = engram.summary();
            let address = Address::new(domain, &summary.permalink);
            if files.contains(&file_of(source))
                && !self.matched.contains(&address)
                && !summary.status.is_retired()
            {
                orphans.push(ImportedEngram {
                    source: source.clone(),
                    title: summary.title.clone(),
                    outcome: ImportOutcome::Orphaned,
                    address: Some(address),
                });
            }
        }
        orphans
    }

    /// Returns the passage's title, with the name of its file or a number added if that is taken.
    fn free_title(&mut self, plan: &Plan<'_>, domain: &Domain, passage: &Passage) -> String {
        let wanted = credentials::redacted(&passage.engram.title);
        let file = passage.source.split('#').next().unwrap_or_default();
        let mut title = wanted.clone();
        let mut number = 0;
        while !plan.graph().titled(&domain.name, &title).is_empty()
            || !self.new_titles.insert(fold(&title))
        {
            number += 1;
            title = match number {
                1 => format!("{wanted} ({file})"),
                _ => format!("{wanted} ({file}, {number})"),
            };
        }
        title
    }
}

/// Returns the file from which `engram` was imported, if it was.
pub(crate) fn imported_from(engram: &Engram) -> Option<&str> {
    imported_checksum(engram)?;
    let file = text_of(engram, SOURCE_FIELD)?.split('#').next()?;
    Some(
        file.split_once(": ")
            .map_or(file, |(_, within_project)| within_project),
    )
}

/// Whether nobody has edited, pinned or retired `engram` since it was imported.
fn may_follow_source(engram: &Engram) -> bool {
    imported_checksum(engram) == Some(checksum_of(engram.body()))
        && !has_seal(engram)
        && !engram.summary().status.is_retired()
}

fn imported_checksum(engram: &Engram) -> Option<Checksum> {
    Checksum::parse(text_of(engram, CHECKSUM_FIELD)?)
}

fn text_of<'a>(engram: &'a Engram, key: &str) -> Option<&'a str> {
    engram.field(key)?.value.as_str()
}

fn checksum_of(text: &str) -> Checksum {
    Checksum::of(squeeze(text))
}
