//! Judges one claim against one change of the code, anchor by anchor.

use foldhash::HashSet;

use crate::{
    anchor::{Definition, Place, Reference, code_at},
    claim::Claim,
    codebase::Revision,
    compare::{Comparison, Touch},
    definition::Rank,
    drift::{DriftKind, Suspicion},
    file_kind::{Role, is_config},
    files::Files,
    mention::{Mention, Name},
    source::Source,
    terms::{has_phrase, items_of, occurrences, stems},
    wording::{Code, Wording},
};

/// In no more changed files than this is a new constant looked for.
const MAX_CHANGED_FILES: usize = 50;

/// One claim, as it is held against a [`Comparison`].
pub(crate) struct Trial<'a> {
    comparison: Comparison<'a>,
    claim: &'a Claim,
    /// The versions of the files that the claim names.
    named_files: Vec<usize>,
}

impl<'a> Trial<'a> {
    pub(crate) fn new(comparison: Comparison<'a>, claim: &'a Claim) -> Self {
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
    pub(crate) fn judge_path(&self, path: &str) -> Option<Suspicion> {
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
    pub(crate) fn judge_version(&self, release: &str) -> Option<Suspicion> {
        let Comparison { codebase, old, new } = self.comparison;
        if !self.comparison.differ_in(codebase.configs()) {
            return None;
        }
        let words: HashSet<String> = stems(&self.claim.text).map(|(stem, _)| stem).collect();
        let text = self.claim.text.to_lowercase();
        let subject_in = |version: usize| {
            let source = codebase.source(version);
            occurrences(&source.code, release).find_map(|offset| {
                let keys = source
                    .line_before(offset)
                    .split(['"', '\'', ' ', '=', ':', '<', '>']);
                let is_named = |key: &&str| {
                    stems(key).any(|(stem, _)| words.contains(&stem))
                        || (!key.is_empty() && has_phrase(&text, &format!("{key} {release}")))
                };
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

    /// Finds a name that is gone or has changed. One that the old code lacks is no anchor.
    pub(crate) fn judge_name(&self, name: &'a Name) -> Option<Suspicion> {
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
        let new_places = reference.places(codebase, &new_files?);
        self.judge_survivor(name, reference, &old_anchor?, &new_places, suspect)
    }

    /// Judges a name that the new code still has at `new_places`.
    fn judge_survivor<'n>(
        &'n self,
        name: &Name,
        reference: Reference<'n>,
        old: &Definition<'n>,
        new_places: &[Place<'n>],
        suspect: impl Fn(DriftKind) -> Suspicion,
    ) -> Option<Suspicion> {
        let was_defined = old.rank == Rank::Defined;
        let old_code = old.code();
        let path_of = |place: &Place<'_>| self.comparison.codebase.version(place.version).path;
        let home = path_of(&old.places[0]);
        // A method that has moved to a base class in another file is still the same.
        let is_same = |place: &Place<'_>| path_of(place) != home && code_at(&[*place]) == old_code;
        let defines_it = |place: &Place<'_>| {
            place.site.rank > Rank::Used
                && (!old.is_owned || reference.is_owner_of(place) || is_same(place))
        };
        let was_declared = was_defined || (old.is_owned && is_config(home));
        if was_declared
            && !new_places.iter().any(defines_it)
            && Files::of(self.comparison, &old.places).have_fewer(reference.name)
        {
            return Some(suspect(DriftKind::Gone));
        }
        let new = reference.choose(new_places)?;
        if was_defined && old.is_in_named_file && !new.is_in_named_file {
            let mut suspicion = suspect(DriftKind::Moved);
            let new_file = self.comparison.codebase.version(new.places[0].version).path;
            suspicion.drift.now = Some(new_file.to_owned());
            return Some(suspicion);
        }
        let (kind, words) = self.judge_definition(name, old, &new)?;
        Some(suspect(kind).with_words(&words))
    }

    /// Says how the definition has changed under the claim, with the words that show it.
    fn judge_definition<'n>(
        &'n self,
        name: &Name,
        old: &Definition<'n>,
        new: &Definition<'n>,
    ) -> Option<(DriftKind, Vec<String>)> {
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
        let files = Files::of(
            self.comparison,
            &[old.all_places(), new.all_places()].concat(),
        );
        if files.are_only_reformatted() {
            return None;
        }

        // What has only moved into a helper or a constant has not left.
        let helpers = new.helpers_beyond(&old_text, &|| self.changed_files());
        let with_helpers = format!("{new_text} {helpers}");
        let wording = Wording::new(self.claim, &name.written);
        let mut lost = wording.lost_literals(&old_text, &with_helpers);
        // The bounds of a mere statement are less sure than those of a block.
        if old.rank != Rank::Defined {
            lost.retain(|literal| files.have_fewer(literal));
        }
        if lost.is_empty()
            && let Some(parameter) = self.parameter_left_out(name, old, new)
        {
            return Some((DriftKind::Extended, vec![parameter.to_owned()]));
        }

        // Ordinary words count only where it is clear which definition is meant.
        let is_alone = name.owner.is_none() && old.places.len() == 1;
        let is_certain = old.rank != Rank::Used && (old.is_owned || is_alone);
        let old_code = Code::new(&old_text);
        let lost_words = wording.lost_words(&old_code, &Code::new(&with_helpers));
        lost.extend(
            lost_words
                .into_iter()
                .filter(|word| is_certain || (old_code.quotes(word) && files.have_fewer(word))),
        );
        if !lost.is_empty() {
            return Some((
                DriftKind::Changed,
                lost.into_iter().map(str::to_owned).collect(),
            ));
        }
        let gained = wording.gained_exclusions(&old_code, &Code::new(&new_text));
        let is_extended = is_certain && old.rank == Rank::Defined && !gained.is_empty();
        is_extended.then_some((DriftKind::Extended, gained))
    }

    /// Returns the new versions of the product's files, unless very many have changed.
    fn changed_files(&self) -> Vec<&'a Source> {
        let Comparison { codebase, old, new } = self.comparison;
        let is_changed = |&version: &usize| {
            new.has(version) && !old.has(version) && codebase.version(version).role == Role::Product
        };
        let changed: Vec<usize> = (0..codebase.version_count())
            .filter(is_changed)
            .take(MAX_CHANGED_FILES + 1)
            .collect();
        if changed.len() > MAX_CHANGED_FILES {
            return Vec::new();
        }
        changed
            .into_iter()
            .map(|version| codebase.source(version))
            .collect()
    }

    /// Returns a parameter that the function has come to need, if the claim spells out a call that
    /// had enough arguments and now has too few.
    fn parameter_left_out<'n>(
        &self,
        name: &Name,
        old: &Definition<'n>,
        new: &Definition<'n>,
    ) -> Option<&'n str> {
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

    pub(crate) fn touches_of_path(&self, path: &str) -> Vec<Touch> {
        let mut versions = self.comparison.codebase.at_path(path);
        versions.retain(|&version| self.comparison.differ_at(version));
        let touch = |version| Touch {
            anchor: path.to_owned(),
            version,
            line: None,
        };
        versions.into_iter().map(touch).collect()
    }

    pub(crate) fn touches_of_name(&self, name: &Name) -> Vec<Touch> {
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
        if !keys.any(|key| self.comparison.differ_in(codebase.postings(key))) {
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
