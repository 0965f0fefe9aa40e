//! The models that run on this machine, their download, and an embedder behind HTTP.

mod bert;
mod catalog;
mod download;
mod encoder;
mod files;
mod http;
mod local;
mod nli;
mod remote;
mod reranker;

pub use catalog::Model;
pub use download::Download;
pub use local::LocalEmbedder;
pub use nli::Nli;
pub use remote::RemoteEmbedder;
pub use reranker::Reranker;
