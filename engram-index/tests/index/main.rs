//! Tests the index, the models, their download and the remote embedder through the public API.

#[cfg(feature = "models")]
mod http;
#[cfg(feature = "models")]
mod models;
mod refreshes;
mod updates;
mod vectors;
mod world;
