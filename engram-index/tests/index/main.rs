//! The models, their download and the remote embedder. Ranking is tested through `Memory`.
#![cfg(feature = "models")]

mod http;
mod models;
