//! What is relevant to a text: BM25 over notes and passages, embeddings, and their blend.
//!
//! An [`Index`] is the cache of one domain. [`Index::refresh`] brings it in step with the files
//! and gives a [`Snapshot`], which [`search`] ranks. A program that knows which files changed can
//! call [`Index::update`] instead, which works in memory. A [`VectorStore`] holds the embeddings of
//! a snapshot's passages. Local and remote models sit behind the default feature `models`.
//!
//! ```
//! use engram_index::{File, Index, Language, Query, Source, search};
//!
//! # let cache = tempfile::tempdir()?;
//! let index = Index::new(cache.path());
//! let files = [File::new("kiln.md", 1, 0)];
//! let read = |_path: &str| Some(b"Vent the kiln".to_vec());
//! let snapshot = index.refresh(&files, 0, Language::default(), &read)?;
//! let hits = search(&[Source::new(&snapshot)], &Query::new("vents", "2026-06-01".parse()?))?;
//! assert_eq!(hits[0].summary.path, "kiln.md");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod embedder;
mod error;
mod hash;
mod lock;
#[cfg(feature = "models")]
mod models;
mod rank;
mod text;
mod vectors;

pub use embedder::{Embedder, Role, Thresholds};
pub use error::IndexError;
#[cfg(feature = "models")]
pub use models::{Download, Instructions, LocalEmbedder, Model, Nli, RemoteEmbedder, Reranker};
pub use rank::{MAX_QUERY_BYTES, Query, Ranked, Signals, Source, search};
pub use text::{Facet, File, Index, Language, Snapshot};
pub use vectors::{Backlog, SimilarPair, VectorStore, Vectors};
