//! The models that run on this machine, their download, and an embedder behind HTTP.

mod candle_model;
mod catalog;
mod download;
mod encoder;
mod files;
mod http;
mod local;
mod merges;
mod network;
mod nli;
mod prepared;
mod recipe;
mod remote;
mod reranker;
mod tensors;
mod tokenizer;

pub use catalog::Model;
pub use download::Download;
pub use local::LocalEmbedder;
pub use network::Instructions;
pub use nli::Nli;
pub use remote::RemoteEmbedder;
pub use reranker::Reranker;
