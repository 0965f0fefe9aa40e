//! The models that engram brings, and their download.

use std::{path::PathBuf, sync::Arc, time::Duration};

use engram_index::{
    Download, Embedder, IndexError, LocalEmbedder, Model, Nli, RemoteEmbedder, Reranker,
};
use engram_store::plumbing::disk;

use super::{fetch::Fetch, history};
use crate::{Error, Home, Options, Progress, setup::Settings};

/// After a failed download, searches answer by text for this long before they try again.
const RETRY_AFTER: Duration = Duration::from_secs(600);

/// The reranker and the contradiction model, and the means to fetch these and the embedder.
pub(crate) struct Builtin {
    options: Options,
    /// The embedder's model, if it is one to download.
    embedding_model: Option<Model>,
    /// Whether that model is in use only because the home has its vectors.
    is_outdated: bool,
    reranker: Reranker,
    may_fetch_contradiction_model: bool,
}

impl Builtin {
    /// Also returns the embedder that `settings` name, or why they name none.
    pub(super) fn new(
        options: &Options,
        settings: &Settings,
    ) -> (Self, Result<Arc<dyn Embedder>, String>) {
        let mut builtin = Self {
            options: options.clone(),
            embedding_model: None,
            is_outdated: false,
            reranker: Reranker::new(&options.home.models),
            may_fetch_contradiction_model: settings.models.contradiction,
        };
        let embedder = builtin.choose_embedder(settings);
        (builtin, embedder)
    }

    /// Returns the name of the model that `home` uses while its config names none.
    pub(crate) fn usual_model_name(home: &Home) -> &'static str {
        history::usual_model(home).name()
    }

    pub(super) fn ensure_embedder(&self, fetch: Fetch) -> Result<(), Error> {
        match &self.embedding_model {
            Some(model) => self.ensure(model, fetch),
            None => Ok(()),
        }
    }

    /// Like [`ensure_embedder`](Self::ensure_embedder), except that a switch of models leaves the
    /// download to `sync`. Search then goes on answering by text.
    pub(super) fn ensure_embedder_for_a_request(&self, fetch: Fetch) -> Result<(), Error> {
        let home = &self.options.home;
        match &self.embedding_model {
            Some(model)
                if fetch == Fetch::IfMissing
                    && !model.is_present(&home.models)
                    && history::is_switching_to(home, model.name()) =>
            {
                self.ensure(model, Fetch::Never)
            }
            _ => self.ensure_embedder(fetch),
        }
    }

    /// Says, once for each home, that it keeps an older model than it need.
    pub(crate) fn advice(&self) -> Option<String> {
        self.is_outdated
            .then(|| history::mention_better_model(&self.options.home))?
    }

    /// A program that serves requests does not have one wait for a download.
    pub(crate) fn ensure_reranker(&self) -> Result<(), Error> {
        let may_not_download = self.options.watch || self.options.offline;
        if may_not_download && !Model::RERANKER.is_present(&self.options.home.models) {
            return Err(Error::model_unavailable(
                "the reranker is not on this machine; `engram search --rerank` there fetches it, \
                 unless downloads are off (offline)",
            ));
        }
        self.ensure(&Model::RERANKER, Fetch::IfMissing)
    }

    /// Fetches again whatever is damaged of the further models that are there.
    pub(crate) fn repair(&self) -> Result<(), Error> {
        for model in [Model::RERANKER, Model::NLI] {
            if model.is_present(&self.options.home.models) {
                self.ensure(&model, Fetch::Always)?;
            }
        }
        Ok(())
    }

    pub(crate) fn rerank(&self, query: &str, passages: &[&str]) -> Result<Vec<f32>, IndexError> {
        self.reranker.score(query, passages)
    }

    /// Returns, for each pair, the probability that its second text contradicts its first.
    pub(crate) fn contradictions(&self, pairs: &[(&str, &str)]) -> Result<Vec<f32>, Error> {
        let models = &self.options.home.models;
        if !self.may_fetch_contradiction_model && !Model::NLI.is_present(models) {
            return Err(Error::model_unavailable(
                "it needs a model of 290 MB; allow that with `engram config set \
                 models.contradiction true`",
            ));
        }
        self.ensure(&Model::NLI, Fetch::IfMissing)?;
        Ok(Nli::load(models)?.contradiction(pairs)?)
    }

    fn choose_embedder(&mut self, settings: &Settings) -> Result<Arc<dyn Embedder>, String> {
        let wanted = &settings.embedding;
        let name = wanted.model.as_deref();
        if matches!(name, Some("none" | "off")) {
            return Err("embedding.model is none".into());
        }
        let query_prefix = wanted.query_prefix.as_deref();
        let passage_prefix = wanted.passage_prefix.as_deref();
        let models = &self.options.home.models;
        if let Some(url) = &wanted.url {
            let name = name.ok_or(
                "embedding.url is set, and embedding.model is not; name the model that it serves",
            )?;
            let variable = wanted.api_key_env.as_ref();
            let key = variable.and_then(|variable| std::env::var(variable).ok());
            let timeout = Duration::from_secs(wanted.timeout_seconds.into());
            let embedder = RemoteEmbedder::new(url, name, key, timeout);
            return Ok(Arc::new(
                embedder.with_prefixes(query_prefix, passage_prefix),
            ));
        }
        if let Some(folder) = wanted.folder() {
            let embedder = LocalEmbedder::from_folder(&folder).cached_under(models);
            return Ok(Arc::new(
                embedder.with_prefixes(query_prefix, passage_prefix),
            ));
        }
        let model = match name {
            Some(name) => Model::embedder(name).ok_or_else(|| unknown_model(name))?,
            None => history::usual_model(&self.options.home),
        };
        // A program that brings its own embedder needs no download.
        if self.options.embedder.is_none() {
            self.embedding_model = Some(model);
            self.is_outdated = name.is_none() && model.name() != Model::DEFAULT.name();
        }
        let embedder = LocalEmbedder::new(&model, models);
        Ok(Arc::new(
            embedder.with_prefixes(query_prefix, passage_prefix),
        ))
    }

    /// Makes sure that `model` is on this machine, downloading it if `fetch` allows.
    fn ensure(&self, model: &Model, fetch: Fetch) -> Result<(), Error> {
        let needs_no_check = fetch != Fetch::Always || self.options.offline;
        if needs_no_check && model.is_present(&self.options.home.models) {
            return Ok(());
        }
        let obstacle = if self.options.offline {
            "downloads are off (offline); run `engram sync` where they are on"
        } else if fetch == Fetch::Never {
            "`engram sync` fetches it"
        } else if fetch == Fetch::IfMissing && self.download_failed_lately() {
            "its download has just failed; run `engram sync` to try again"
        } else {
            return self.download(model);
        };
        Err(Error::model_unavailable(format!(
            "the model {} is not on this machine, and {obstacle}",
            model.name()
        )))
    }

    fn download(&self, model: &Model) -> Result<(), Error> {
        let _span = tracing::info_span!("download", model = model.name()).entered();
        let task = format!("downloading {}", model.name());
        let mut report = |done, total| {
            self.options.report(Progress {
                task: &task,
                done,
                total,
                in_bytes: true,
            });
        };
        let download = Download::new(self.options.hub.as_deref())
            .with_token(self.options.hub_token.as_deref());
        let fetched = download.fetch(model, &self.options.home.models, &mut report);
        let marked = match fetched {
            Ok(()) => disk::remove_if_present(&self.failure_marker()),
            Err(_) => disk::replace(&self.failure_marker(), b""),
        };
        if let Err(error) = marked {
            tracing::debug!(%error, "the outcome of a download was not noted");
        }
        Ok(fetched?)
    }

    fn download_failed_lately(&self) -> bool {
        let failed_at = self
            .failure_marker()
            .metadata()
            .and_then(|marker| marker.modified());
        failed_at.is_ok_and(|time| time.elapsed().is_ok_and(|age| age < RETRY_AFTER))
    }

    fn failure_marker(&self) -> PathBuf {
        self.options.home.cache.join("download-failed")
    }
}

fn unknown_model(name: &str) -> String {
    let known: Vec<_> = Model::EMBEDDERS.iter().map(Model::name).collect();
    format!(
        "embedding.model `{name}` is not known; set it to a model folder or one of {}, or set \
         embedding.url",
        known.join(", ")
    )
}
