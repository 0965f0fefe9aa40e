//! What a sweep reads: the notes of a domain, and the facts that others have gathered on them.

use engram_code::Drift;
use engram_model::{Date, Engram, Manifest};

/// One domain, as the sweep reads it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Corpus {
    /// The domain's name.
    pub name: String,
    /// The domain's settings.
    pub manifest: Manifest,
    /// The domain's notes.
    pub engrams: Vec<Engram>,
    /// The paths of a file-sync tool's conflict copies.
    pub conflict_copies: Vec<String>,
    /// The path of each file that could not be read, and why.
    pub unread: Vec<(String, String)>,
    /// Pairs of notes whose vectors are nearly the same.
    pub twins: Vec<NotePair>,
    /// Pairs of observations, with a model's probability that they contradict each other.
    pub contradictions: Vec<LinePair>,
    /// Paths, each with the number of sessions that reported it as contradicted.
    pub contradicted: Vec<(String, usize)>,
    /// Paths, each with the day of a review that left a miss standing.
    pub missed_reviews: Vec<(String, Date)>,
    /// Paths, each with a sign that the code has changed under that note. The surest come first.
    pub drifts: Vec<(String, Drift)>,
}

/// Two notes of one domain, and how alike they are.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct NotePair {
    /// The paths of the two notes.
    pub paths: [String; 2],
    /// The cosine similarity of their vectors.
    pub cosine: f32,
}

/// Two observations of one domain.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LinePair {
    /// The path and line of each.
    pub places: [(String, usize); 2],
    /// The text of each.
    pub texts: [String; 2],
    /// The probability of a contradiction, read in each order.
    pub scores: [f32; 2],
}

impl Corpus {
    /// Makes a domain with nothing but its notes.
    pub fn new(name: impl Into<String>, manifest: Manifest, engrams: Vec<Engram>) -> Self {
        Self {
            name: name.into(),
            manifest,
            engrams,
            ..Self::default()
        }
    }
}

impl NotePair {
    /// Pairs the notes at these paths.
    pub fn new(paths: [String; 2], cosine: f32) -> Self {
        Self { paths, cosine }
    }
}

impl LinePair {
    /// Pairs the observations at these places.
    pub fn new(places: [(String, usize); 2], texts: [String; 2], scores: [f32; 2]) -> Self {
        Self {
            places,
            texts,
            scores,
        }
    }
}
