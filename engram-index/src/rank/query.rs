use engram_model::{
    Date, Period, Status,
    text::{self, fold},
};

use crate::{IndexError, Snapshot, Thresholds, Vectors, text::hash};

/// Scores passages against the query, in logits.
type Rerank<'a> = &'a (dyn Fn(&[&str]) -> Result<Vec<f32>, IndexError> + Sync);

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
    pub(super) as_of: Option<Period>,
    pub(super) days: (i32, i32),
}

impl<'a> Query<'a> {
    /// A search by text for the ten best notes, which fades what is not current `today`.
    pub fn new(text: &'a str, today: Date) -> Self {
        Self {
            text,
            limit: 10,
            by_text: true,
            vector: None,
            thresholds: Thresholds::from_unrelated(0.0),
            only_current: false,
            reranker: None,
            as_of: None,
            days: (today.day_number(), today.day_number()),
        }
    }

    /// Keeps only what was valid on some day of `period`.
    #[must_use]
    pub fn as_of(self, period: Period) -> Self {
        Self {
            as_of: Some(period),
            days: (period.first().day_number(), period.last().day_number()),
            ..self
        }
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
    /// By the hash of a path.
    pub(super) strengths: foldhash::HashMap<u64, f32>,
    pub(super) strengths_for: Vec<Facet>,
}

impl<'a> Source<'a> {
    /// A source with no vectors and no filters.
    pub fn new(snapshot: &'a Snapshot) -> Self {
        Self {
            snapshot,
            vectors: None,
            filters: Vec::new(),
            strengths: Default::default(),
            strengths_for: Vec::new(),
        }
    }

    /// Multiplies the score of the note at each path by its factor, provided that it has one of `facets`.
    #[doc(hidden)]
    pub fn set_strengths(&mut self, factors: Vec<(String, f32)>, facets: Vec<Facet>) {
        self.strengths = factors
            .into_iter()
            .map(|(path, factor)| (hash(path), factor))
            .collect();
        self.strengths_for = facets;
    }
}

/// Something that a note has. All are compared without case.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Facet {
    /// Its status.
    Status(String),
    /// Its `type`.
    Type(String),
    /// A tag of its frontmatter or an observation, or a parent of one: `paint` for `paint/blue`.
    Tag(String),
    /// The category of an observation.
    Category(String),
    /// A frontmatter key and its value, or an item of its list.
    Field(String, String),
    /// Its permalink.
    Permalink(String),
}

impl Facet {
    pub(crate) fn term(&self) -> String {
        let term = match self {
            Self::Status(status) => format!("status:{}", Status::new(status)),
            Self::Type(kind) => format!("type:{}", fold(kind)),
            Self::Tag(tag) => format!("tag:{}", fold(tag.trim_start_matches('#'))),
            Self::Category(category) => format!("category:{}", fold(category)),
            Self::Field(key, value) => {
                format!(
                    "field:{}={}",
                    text::key(key),
                    fold(value).trim_matches(['[', ']'])
                )
            }
            Self::Permalink(permalink) => format!("permalink:{}", fold(permalink)),
        };
        if term.len() > 120 {
            format!("long:{:x}", hash(term))
        } else {
            term
        }
    }
}
