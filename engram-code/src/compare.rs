//! Decides what the change from one revision to another means for a claim.

use foldhash::HashSet;

use crate::{
    anchor::{Anchor, Place, Reference, code_at},
    claim::Claim,
    codebase::{Codebase, Revision},
    definition::Rank,
    drift::{DriftKind, Suspicion},
    file_kind::Role,
    mention::{Mention, Name},
    terms::{items_of, occurrences, stems},
    wording::{Code, Wording},
};

/// Two revisions of a codebase.
#[derive(Clone, Copy, Debug)]
pub struct Comparison<'a> {
    /// The files of both revisions.
    pub codebase: &'a Codebase<'a>,
    /// The code as it was when the claim was written.
    pub old: &'a Revision,
    /// The code as it is.
    pub new: &'a Revision,
}

/// An anchor, and where it is in the code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Touch {
    /// The anchor, as the engram writes it.
    pub anchor: String,
    /// The number of the file's version.
    pub version: usize,
    /// The line of its definition, from 1, unless it is a path.
    pub line: Option<usize>,
}

/// One claim, as it is held against a [`Comparison`].
struct Trial<'a> {
    comparison: Comparison<'a>,
    claim: &'a Claim,
    /// The versions of the files that the claim names.
    named_files: Vec<usize>,
}

impl<'a> Comparison<'a> {
    /// Returns the signs that `claim` held in the old revision and does not in the new one.
    pub fn suspicions(self, claim: &'a Claim) -> Vec<Suspicion> {
        let trial = Trial::new(self, claim);
        let judge = |mention: &'a Mention| match mention {
            Mention::Path(path) => trial.judge_path(path),
            Mention::Name(name) => trial.judge_name(name),
            Mention::Version(version) => trial.judge_version(version),
        };
        claim.topics().into_iter().filter_map(judge).collect()
    }

    /// Returns the anchors of `claim` whose code differs between the revisions.
    pub fn touches(self, claim: &'a Claim) -> Vec<Touch> {
        let trial = Trial::new(self, claim);
        let mut touches = Vec::new();
        for mention in claim.topics() {
            match mention {
                Mention::Path(path) => touches.extend(trial.touches_of_path(path)),
                Mention::Name(name) => touches.extend(trial.touches_of_name(name)),
                Mention::Version(_) => {}
            }
        }
        touches
    }

    fn differ_at(self, version: usize) -> bool {
        self.old.has(version) != self.new.has(version)
    }

    fn differ_in(self, versions: &[usize]) -> bool {
        versions.iter().any(|&version| self.differ_at(version))
    }
}

impl<'a> Trial<'a> {
    fn new(comparison: Comparison<'a>, claim: &'a Claim) -> Self {
        let codebase = comparison.codebase;
        let mut named_files = Vec::new();
        for mention in claim.topics() {
            if let Mention::Path(path) = mention {
                let is_file = |&version: &usize| codebase.version(version).path.ends_with(path);
                named_files.extend(codebase.at_path(path).into_iter().filter(is_file));
            }
        }
        Self {
            comparison,
            claim,
            named_files,
        }
    }

    /// Finds a path that is gone, or a file that has lost a literal which the claim gives.
    fn judge_path(&self, path: &str) -> Option<Suspicion> {
        let Comparison { codebase, old, new } = self.comparison;
        let versions = codebase.at_path(path);
        let old_versions = old.among(&versions);
        let new_versions = new.among(&versions);
        let &old_version = old_versions.first()?;
        let Some(&new_version) = new_versions.first() else {
            return Some(self.suspicion(path, DriftKind::Gone, old_version));
        };
        let is_one_file = old_versions.len() == 1 && new_versions.len() == 1;
        let is_code = codebase.version(old_version).role != Role::Other;
        if !is_one_file || !is_code || old_version == new_version || self.claim.is_listing {
            return None;
        }
        let old_code = &codebase.source(old_version).code;
        let new_code = &codebase.source(new_version).code;
        let lost = Wording::new(self.claim, path).lost_literals(old_code, new_code);
        let suspicion = self.suspicion(path, DriftKind::Changed, old_version);
        (!lost.is_empty()).then(|| suspicion.with_words(&lost))
    }

    /// Finds a release that the project's settings gave for something that the claim names, and no
    /// longer give.
    fn judge_version(&self, release: &str) -> Option<Suspicion> {
        let Comparison { codebase, old, new } = self.comparison;
        if !self.comparison.differ_in(codebase.configs()) {
            return None;
        }
        let words: HashSet<String> = stems(&self.claim.text).map(|(stem, _)| stem).collect();
        let subject_in = |version: usize| {
            let source = codebase.source(version);
            occurrences(&source.code, release).find_map(|offset| {
                let keys = source
                    .line_before(offset)
                    .split(['"', '\'', ' ', '=', ':', '<', '>']);
                let is_named = |key: &&str| stems(key).any(|(stem, _)| words.contains(&stem));
                Some((version, keys.into_iter().find(is_named)?))
            })
        };
        let find_in = |revision: &Revision| {
            let configs = revision.among(codebase.configs());
            configs.into_iter().find_map(subject_in)
        };
        let (version, subject) = find_in(old)?;
        let suspicion = self.suspicion(subject, DriftKind::Changed, version);
        find_in(new)
            .is_none()
            .then(|| suspicion.with_words(&[release]))
    }

    fn judge_name(&self, name: &'a Name) -> Option<Suspicion> {
        let Comparison { codebase, old, new } = self.comparison;
        let (reference, witness) = self.changed_reference(name, old)?;
        let role = codebase.version(witness).role;
        let old_files = reference.candidates(codebase, old, role);
        let new_files = reference.candidates(codebase, new, role);
        let survives = self.references(name).any(|reference| {
            let witness = reference.witness(codebase, new);
            witness.is_some_and(|version| codebase.version(version).role >= role)
        });
        if survives && old_files == new_files {
            return None;
        }
        let old_anchor =
            old_files.and_then(|files| reference.choose(&reference.places(codebase, &files)));
        let old_rank = old_anchor.as_ref().map_or(Rank::Used, |anchor| anchor.rank);
        // Tests and examples mention much that is not theirs.
        if role != Role::Product && old_rank != Rank::Defined {
            return None;
        }
        let home = old_anchor
            .as_ref()
            .map_or(witness, |anchor| anchor.places[0].version);
        let suspect = |kind| {
            let suspicion = self.suspicion(&name.written, kind, home);
            suspicion.about(reference.name, old_rank)
        };

        if !survives {
            return Some(suspect(DriftKind::Gone));
        }
        let old_anchor = old_anchor?;
        let new_places = reference.places(codebase, &new_files?);
        if old_rank == Rank::Defined {
            let is_heir = |place: &Place<'_>| {
                place.site.rank > Rank::Used
                    && (!old_anchor.is_owned || reference.is_owner_of(place))
            };
            if !new_places.iter().any(is_heir) {
                return Some(suspect(DriftKind::Gone));
            }
        }
        let new_anchor = reference.choose(&new_places)?;
        if old_rank == Rank::Defined && old_anchor.is_in_named_file && !new_anchor.is_in_named_file
        {
            let mut suspicion = suspect(DriftKind::Moved);
            let new_file = codebase.version(new_anchor.places[0].version).path;
            suspicion.drift.now = Some(new_file.to_owned());
            return Some(suspicion);
        }
        let (kind, words) = self.judge_definition(name, &old_anchor, &new_anchor)?;
        Some(suspect(kind).with_words(&words))
    }

    /// Says how the definition has changed under the claim, with the words that show it.
    fn judge_definition(
        &self,
        name: &Name,
        old: &Anchor<'a>,
        new: &Anchor<'a>,
    ) -> Option<(DriftKind, Vec<&'a str>)> {
        let is_deprecated = |place: &Place<'_>| place.site.is_deprecated();
        if old.rank == Rank::Defined
            && new.places.iter().all(is_deprecated)
            && !old.places.iter().any(is_deprecated)
            && !self.claim.text.to_lowercase().contains("deprecat")
        {
            return Some((DriftKind::Deprecated, Vec::new()));
        }
        let old_text = old.code();
        let new_text = new.code();
        if old_text == new_text || self.claim.is_listing {
            return None;
        }

        // What has only moved into a helper or a constant has not left.
        let with_helpers = format!("{new_text} {}", new.helpers_beyond(&old_text));
        let wording = Wording::new(self.claim, &name.written);
        let mut lost = wording.lost_literals(&old_text, &with_helpers);
        if lost.is_empty()
            && let Some(parameter) = self.parameter_left_out(name, old, new)
        {
            return Some((DriftKind::Extended, vec![parameter]));
        }
        // Ordinary words count only where it is clear which definition is meant.
        let is_certain = old.is_owned || (name.owner.is_none() && old.places.len() == 1);
        if !is_certain && old.rank != Rank::Used {
            return (!lost.is_empty()).then_some((DriftKind::Changed, lost));
        }
        let old_code = Code::new(&old_text);
        lost.extend(wording.lost_words(&old_code, &Code::new(&with_helpers)));
        if !lost.is_empty() {
            return Some((DriftKind::Changed, lost));
        }
        let gained = wording.gained_exclusions(&old_code, &Code::new(&new_text));
        (old.rank == Rank::Defined && !gained.is_empty()).then_some((DriftKind::Extended, gained))
    }

    /// Returns a parameter that the function has come to need, if the claim spells out a call that
    /// had enough arguments and now has too few.
    fn parameter_left_out(
        &self,
        name: &Name,
        old: &Anchor<'a>,
        new: &Anchor<'a>,
    ) -> Option<&'a str> {
        let ([old_place], [new_place]) = (&old.places[..], &new.places[..]) else {
            return None;
        };
        let (_, call) = self.claim.text.split_once(&format!("{}(", name.written))?;
        let given = items_of(call)
            .into_iter()
            .filter(|item| !item.is_empty())
            .count();
        let old_parameters = old_place.site.required_parameters();
        let new_parameters = new_place.site.required_parameters();
        let was_complete = old.rank == Rank::Defined && given > 0 && given >= old_parameters.len();
        if !was_complete || given >= new_parameters.len() {
            return None;
        }
        let mut added = new_parameters.into_iter();
        added.rfind(|parameter| !old_parameters.contains(parameter))
    }

    fn touches_of_path(&self, path: &str) -> Vec<Touch> {
        let mut versions = self.comparison.codebase.at_path(path);
        versions.retain(|&version| self.comparison.differ_at(version));
        let touch = |version| Touch {
            anchor: path.to_owned(),
            version,
            line: None,
        };
        versions.into_iter().map(touch).collect()
    }

    fn touches_of_name(&self, name: &Name) -> Vec<Touch> {
        let Comparison { codebase, old, new } = self.comparison;
        let files_in = |revision| {
            let references = self.references(name);
            Vec::from_iter(
                references.map(|reference| reference.candidates(codebase, revision, Role::Support)),
            )
        };
        if files_in(old) == files_in(new) && !files_in(old).contains(&None) {
            return Vec::new();
        }
        let places_in = |revision| {
            let (reference, witness) = self.changed_reference(name, revision)?;
            let files = reference.candidates(codebase, revision, codebase.version(witness).role)?;
            Some(
                reference
                    .choose(&reference.places(codebase, &files))?
                    .all_places(),
            )
        };
        let old_places = places_in(old).unwrap_or_default();
        let new_places = places_in(new).unwrap_or_default();
        if code_at(&old_places) == code_at(&new_places) {
            return Vec::new();
        }
        let places = new_places.iter().chain(&old_places);
        places
            .filter(|place| self.comparison.differ_at(place.version))
            .map(|place| Touch {
                anchor: name.written.clone(),
                version: place.version,
                line: Some(place.site.line + 1),
            })
            .collect()
    }

    /// Returns the first spelling of `name` that `revision` has, and a version that has it. It is
    /// `None` if no file with that name differs between the revisions.
    fn changed_reference<'n>(
        &'n self,
        name: &'n Name,
        revision: &Revision,
    ) -> Option<(Reference<'n>, usize)> {
        let codebase = self.comparison.codebase;
        let mut keys = name.keys();
        if !keys.any(|key| self.comparison.differ_in(codebase.holders(key))) {
            return None;
        }
        self.references(name)
            .find_map(|reference| Some((reference, reference.witness(codebase, revision)?)))
    }

    fn references<'n>(&'n self, name: &'n Name) -> impl Iterator<Item = Reference<'n>> {
        name.spellings.iter().map(|spelling| Reference {
            name: spelling,
            owner: name.owner.as_deref(),
            named_files: &self.named_files,
        })
    }

    fn suspicion(&self, anchor: &str, kind: DriftKind, version: usize) -> Suspicion {
        let file = self.comparison.codebase.version(version).path;
        Suspicion::new(self.claim, anchor, kind, file)
    }
}
