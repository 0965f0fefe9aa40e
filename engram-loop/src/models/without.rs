//! Takes the place of the built-in models in a build without the `models` feature.

use std::sync::Arc;

use engram_index::{Embedder, IndexError};

use super::fetch::Fetch;
use crate::{Error, Home, Options, setup::Settings};

const MISSING: &str = "this build has no models; enable the `models` feature";

pub(crate) struct Builtin;

impl Builtin {
    pub(super) fn new(_: &Options, _: &Settings) -> (Self, Result<Arc<dyn Embedder>, String>) {
        (Self, Err(MISSING.into()))
    }

    pub(crate) fn usual_model_name(_: &Home) -> &'static str {
        "none"
    }

    pub(super) fn ensure_embedder(&self, _: Fetch) -> Result<(), Error> {
        Ok(())
    }

    pub(super) fn ensure_embedder_for_a_request(&self, _: Fetch) -> Result<(), Error> {
        Ok(())
    }

    pub(crate) fn advice(&self) -> Option<String> {
        None
    }

    pub(crate) fn ensure_reranker(&self) -> Result<(), Error> {
        Err(Error::model_unavailable(MISSING))
    }

    pub(crate) fn repair(&self) -> Result<(), Error> {
        Ok(())
    }

    pub(crate) fn rerank(&self, _: &str, _: &[&str]) -> Result<Vec<f32>, IndexError> {
        Err(IndexError::model("reranker", MISSING))
    }

    pub(crate) fn contradictions(&self, _: &[(&str, &str)]) -> Result<Vec<f32>, Error> {
        Err(Error::model_unavailable(MISSING))
    }
}
