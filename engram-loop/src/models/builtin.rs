//! The models that engram brings, and their download.

use std::{sync::Arc, time::Duration};

use engram_index::{
    Download, Embedder, IndexError, LocalEmbedder, Model, Nli, RemoteEmbedder, Reranker,
};

use super::Fetch;
use crate::{Error, Options, setup::Settings};

pub(crate) struct Builtin {
    options: Options,
    /// The embedder's model, if it is one to download.
    model: Option<Model>,
    reranker: Reranker,
    may_fetch_nli: bool,
}

/// After a failed download, searches answer by text for this long before they try again.
const RETRY_AFTER: Duration = Duration::from_secs(600);

impl Builtin {
    pub(super) fn new(
        options: &Options,
        settings: &Settings,
    ) -> (Self, Result<Arc<dyn Embedder>, String>) {
        let (wanted, models) = (&settings.embedding, &options.home.models);
        let mut model = None;
        let embedder: Result<Arc<dyn Embedder>, _> = match (
            &wanted.url,
            wanted.model.as_deref(),
            wanted.folder(),
        ) {
            (_, Some("none" | "off"), _) => Err("embedding.model is none".to_owned()),
            (Some(_), None, _) => Err(
                "embedding.url is set, and embedding.model is not; name the model that it serves"
                    .to_owned(),
            ),
            (Some(url), Some(name), _) => {
                let key = wanted
                    .api_key_env
                    .as_ref()
                    .and_then(|variable| std::env::var(variable).ok());
                Ok(Arc::new(RemoteEmbedder::new(
                    url,
                    name,
                    key,
                    Duration::from_secs(wanted.timeout.unwrap_or(60).into()),
                )))
            }
            (None, _, Some(folder)) => Ok(Arc::new(LocalEmbedder::from_folder(&folder))),
            (None, name, None) => {
                model = name
                    .map_or(Some(Model::DEFAULT), Model::embedder)
                    .filter(|_| options.embedder.is_none());
                let known = Model::EMBEDDERS
                    .iter()
                    .map(Model::name)
                    .collect::<Vec<_>>()
                    .join(", ");
                let unknown = format!(
                    "embedding.model `{}` is not known; set it to a model folder or one of {known}, or set embedding.url",
                    name.unwrap_or_default()
                );
                model
                    .map(|model| Arc::new(LocalEmbedder::new(&model, models)) as _)
                    .ok_or(unknown)
            }
        };
        (
            Self {
                options: options.clone(),
                model,
                reranker: Reranker::new(models),
                may_fetch_nli: settings.models.contradiction,
            },
            embedder,
        )
    }

    pub(super) fn ensure_embedder(&self, fetch: Fetch) -> Result<(), Error> {
        self.model
            .iter()
            .try_for_each(|model| self.ensure(model, fetch))
    }

    pub(crate) fn ensure_reranker(&self) -> Result<(), Error> {
        self.ensure(&Model::RERANKER, Fetch::IfMissing)
    }

    /// Fetches again whatever is damaged of the further models that are there.
    pub(crate) fn repair(&self) -> Result<(), Error> {
        let mut present = [Model::RERANKER, Model::NLI]
            .into_iter()
            .filter(|model| model.is_present(&self.options.home.models));
        present.try_for_each(|model| self.ensure(&model, Fetch::Always))
    }

    pub(crate) fn rerank(&self, query: &str, passages: &[&str]) -> Result<Vec<f32>, IndexError> {
        self.reranker.score(query, passages)
    }

    pub(crate) fn contradictions(&self, pairs: &[(&str, &str)]) -> Result<Vec<f32>, Error> {
        if !self.may_fetch_nli && !Model::NLI.is_present(&self.options.home.models) {
            return Err(Error::Invalid(
                "it needs a model of 290 MB; allow that with `engram config set models.contradiction true`"
                    .into(),
            ));
        }
        self.ensure(&Model::NLI, Fetch::IfMissing)?;
        Ok(Nli::load(&self.options.home.models)?.contradiction(pairs)?)
    }

    fn ensure(&self, model: &Model, fetch: Fetch) -> Result<(), Error> {
        let models = &self.options.home.models;
        if model.is_present(models) && (fetch != Fetch::Always || self.options.offline) {
            return Ok(());
        }
        let marker = self.options.home.cache.join("download-failed");
        let failed_lately = || {
            marker
                .metadata()
                .and_then(|file| file.modified())
                .is_ok_and(|at| at.elapsed().is_ok_and(|age| age < RETRY_AFTER))
        };
        let why = match fetch {
            _ if self.options.offline => {
                "downloads are off (offline); run `engram sync` where they are on"
            }
            Fetch::IfMissing if failed_lately() => {
                "its download has just failed; run `engram sync` to try again"
            }
            Fetch::Never => "`engram sync` fetches it",
            _ => {
                let task = format!("downloading {}", model.name());
                let download = Download::new(self.options.hub.as_deref());
                let fetched = download.fetch(model, models, &mut |done, total| {
                    self.options.report(&task, done, total, true)
                });
                _ = if fetched.is_ok() {
                    engram_store::disk::remove_if_present(&marker)
                } else {
                    engram_store::disk::replace(&marker, b"")
                };
                return Ok(fetched?);
            }
        };
        Err(Error::Invalid(format!(
            "the model {} is not on this machine, and {why}",
            model.name()
        )))
    }
}
