//! What a search asks for, and where it looks.

use engram_model::{Date, Period};
use foldhash::HashMap;

use super::dates::Days;
use crate::{Facet, IndexError, Snapshot, Thresholds, Vectors, hash::hash, text::segment::Note};

/// The longest query, in bytes.
pub const MAX_QUERY_BYTES: usize = 8 << 10;
/// How many hits a query asks for, unless the caller says otherwise.
const DEFAULT_LIMIT: usize = 10;

/// Scores passages against the query, in logits.
pub(super) type Rerank<'a> = &'a (dyn Fn(&[&str]) -> Result<Vec<f32>, IndexError> + Sync);

/// What to look for.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Query<'a> {
    /// Plain words; nothing in it is syntax. Empty lists whatever the filters let through.
    pub text: &'a str,
    /// How many hits to give.
    pub limit: usize,
    /// Whether BM25 counts.
    pub by_text: bool,
    /// The text's embedding, if meaning is to count.
    pub vector: Option<&'a [f32]>,
    /// What the cosines of that model mean.
    pub thresholds: Thresholds,
    /// Leaves out what is not current, and templates and journal entries, instead of fading them.
    pub only_current: bool,
    /// Reads the best passages again, more carefully.
    pub reranker: Option<Rerank<'a>>,
    /// Whether notes that are not valid on any of `days` are left out.
    is_as_of: bool,
    /// The days on which a note has to be valid to count as current.
    days: Days,
}

impl<'a> Query<'a> {
    /// Returns a search by text for the ten best notes, which fades what is not current `today`.
    pub fn new(text: &'a str, today: Date) -> Self {
        Self {
            text,
            limit: DEFAULT_LIMIT,
            by_text: true,
            vector: None,
            thresholds: Thresholds::from_unrelated(0.0),
            only_current: false,
            reranker: None,
            is_as_of: false,
            days: Days::single(today),
        }
    }

    /// Keeps only what was valid on some day of `period`.
    #[must_use]
    pub fn as_of(self, period: Period) -> Self {
        Self {
            is_as_of: true,
            days: Days::of(period),
            ..self
        }
    }

    pub(super) fn has_text(&self) -> bool {
        !self.text.trim().is_empty()
    }

    /// Returns whether the query asks for every note that the filters let through.
    pub(super) fn is_listing(&self) -> bool {
        !self.has_text() && self.vector.is_none()
    }

    /// Returns whether `note` may be a hit, going by its dates and status.
    pub(super) fn admits(&self, note: &Note, source: &Source<'_>) -> bool {
        if self.is_as_of && !self.overlaps(note, source) {
            return false;
        }
        !self.only_current
            || (self.is_current(note, source) && !note.traits.is_template_or_journal())
    }

    /// Returns whether `note` holds on the query's days, as `Summary::is_current` judges it.
    ///
    /// On a past date, a retired note also holds if its window has an end, which says that it was
    /// retired later.
    pub(super) fn is_current(&self, note: &Note, source: &Source<'_>) -> bool {
        let has_end = source.last_day_of(note).is_some();
        let held_then = has_end && (self.is_as_of || note.traits.is_superseded());
        self.overlaps(note, source) && (!note.traits.is_retired() || held_then)
    }

    /// Returns whether `note` is valid on one of the query's days.
    fn overlaps(&self, note: &Note, source: &Source<'_>) -> bool {
        let last_day = source.last_day_of(note);
        note.valid_from.is_none_or(|from| from <= self.days.last)
            && last_day.is_none_or(|to| to >= self.days.first)
    }
}

impl std::fmt::Debug for Query<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Query").finish_non_exhaustive()
    }
}

/// One domain to search.
#[non_exhaustive]
pub struct Source<'a> {
    /// Its notes.
    pub snapshot: &'a Snapshot,
    /// Its vectors.
    pub vectors: Option<&'a Vectors>,
    /// A note must have one facet of each of these lists.
    pub filters: Vec<Vec<Facet>>,
    /// The factor for each note that has one, by the hash of its path.
    pub(super) strengths: HashMap<u64, f32>,
    /// A factor applies only to a note with one of these.
    pub(super) strength_facets: Vec<Facet>,
    /// The last day of each note whose end is told by another, by the hash of its path.
    last_days: HashMap<u64, i32>,
}

impl<'a> Source<'a> {
    /// Returns a source with no vectors and no filters.
    pub fn new(snapshot: &'a Snapshot) -> Self {
        Self {
            snapshot,
            vectors: None,
            filters: Vec::new(),
            strengths: HashMap::default(),
            strength_facets: Vec::new(),
            last_days: HashMap::default(),
        }
    }

    /// Has the note at `path` hold until `last_day`, unless it gives an end itself.
    #[doc(hidden)]
    pub fn end_on(&mut self, path: &str, last_day: Date) {
        self.last_days.insert(hash(path), last_day.day_number());
    }

    fn last_day_of(&self, note: &Note) -> Option<i32> {
        note.valid_to
            .or_else(|| self.last_days.get(&note.key).copied())
    }

    /// Multiplies the score of the note at each path in `factors` by its factor, provided that the
    /// note has one of `facets`. A hit shows it as [`Signals::strength`](crate::Signals::strength).
    pub fn set_strengths(&mut self, factors: Vec<(String, f32)>, facets: Vec<Facet>) {
        self.strengths = factors
            .into_iter()
            .map(|(path, factor)| (hash(path), factor))
            .collect();
        self.strength_facets = facets;
    }
}

impl std::fmt::Debug for Source<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Source").finish_non_exhaustive()
    }
}
