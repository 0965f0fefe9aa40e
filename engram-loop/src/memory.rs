use std::{path::Path, sync::Arc};

use engram_graph::{Graph, Node, Signature};
use engram_index::IndexError;
use engram_model::{
    Date,
    text::{excerpt, fold},
};
use engram_store::{Folder, History};

use crate::{
    Config, Error, Home, Options, Scope,
    domain::{self, Domain, Fresh},
    models::Models,
    setup::DomainSettings,
};

/// A set of domains, as one actor may see and change them. Clones share their caches.
#[derive(Clone)]
pub struct Memory {
    pub(crate) shared: Arc<Shared>,
    pub(crate) domains: Vec<Arc<Domain>>,
    pub(crate) scope: Scope,
    /// The unattended run that this memory belongs to.
    pub(crate) run: Option<Arc<crate::heartbeat::Active>>,
}

pub(crate) struct Shared {
    pub(crate) options: Options,
    pub(crate) config: Config,
    pub(crate) models: Models,
    pub(crate) history: History,
    /// The name of each registered domain that could not be opened, and why.
    pub(crate) unavailable: Vec<(String, String)>,
}

impl Memory {
    /// Opens the domains for a person. It reads only the config and the manifests, so it is quick.
    pub fn open(options: Options) -> Result<Self, Error> {
        let config = Config::load(&options.home)?;
        let models = Models::new(&options, &config.settings);
        let registered = config
            .settings
            .domains
            .iter()
            .map(|(name, settings)| (name, Folder::open(settings.root()), settings));
        let (mut found, mut unavailable) = (Vec::new(), Vec::new());
        for (name, folder, settings) in registered {
            match folder {
                Ok(folder) => found.push((folder, Some(name.as_str()), settings.clone())),
                Err(_) if !options.roots.is_empty() => {}
                Err(_) => unavailable.push((
                    name.clone(),
                    format!(
                        "its folder {} is not there; restore it, or run `engram domain remove {name}`",
                        settings.root().display()
                    ),
                )),
            }
        }
        if !options.roots.is_empty() {
            let folders = options
                .roots
                .iter()
                .map(Folder::open)
                .collect::<Result<Vec<_>, _>>()?;
            let known = |folder: Folder| {
                found
                    .iter()
                    .find(|(own, ..)| *own == folder)
                    .cloned()
                    .unwrap_or((folder, None, DomainSettings::default()))
            };
            found = folders.into_iter().map(known).collect();
        }
        let mut domains: Vec<Arc<Domain>> = Vec::new();
        for (folder, registered, settings) in found {
            if domains.iter().all(|other| other.folder != folder) {
                let name = domain::name_of(&folder, registered);
                domains.iter().try_for_each(|other| {
                    domain::refuse_clash((&other.name, other.folder.root()), (&name, folder.root()))
                })?;
                domains.push(Arc::new(Domain::new(
                    name,
                    folder,
                    settings,
                    &options.home,
                    models.id(),
                    options.patience,
                )));
            }
        }
        let (scope, history) = (
            Scope::person(options.actor(&config)),
            options.home.history(),
        );
        let read = (!options.domains.is_empty()).then(|| options.domains.clone());
        let all = Self {
            shared: Arc::new(Shared {
                options,
                config,
                models,
                history,
                unavailable,
            }),
            domains,
            scope,
            run: None,
        };
        read.iter()
            .flatten()
            .try_for_each(|name| all.domain(name).map(drop))?;
        Ok(all.scoped(Scope {
            read,
            ..all.scope.clone()
        }))
    }

    /// The same memory under `scope`. Domains that this one can't read stay out of reach.
    #[must_use]
    pub fn scoped(&self, scope: Scope) -> Self {
        let domains = self
            .domains
            .iter()
            .filter(|domain| scope.reads(&domain.name))
            .cloned()
            .collect();
        Self {
            shared: self.shared.clone(),
            domains,
            scope,
            run: self.run.clone(),
        }
    }

    /// The same memory without the domains that are tied to project folders other than those above `dir`.
    #[must_use]
    pub fn for_project(&self, dir: &Path) -> Self {
        let dir = dunce::canonicalize(dir).unwrap_or_else(|_| dir.to_owned());
        let is_offered = |domain: &&Arc<Domain>| {
            domain.settings.projects().next().is_none()
                || domain
                    .settings
                    .projects()
                    .any(|project| dir.starts_with(project))
        };
        let offered = self
            .domains
            .iter()
            .filter(is_offered)
            .map(|domain| domain.name.clone());
        self.scoped(Scope {
            read: Some(offered.collect()),
            ..self.scope.clone()
        })
    }

    /// Who acts, and what they may do.
    pub fn scope(&self) -> &Scope {
        &self.scope
    }

    /// Where config, history and cache are.
    pub fn home(&self) -> &Home {
        &self.shared.options.home
    }

    /// The day that it reasons from.
    pub fn today(&self) -> Date {
        self.shared.options.today.unwrap_or_else(|| {
            let day = jiff::ZonedDateTime::now().date();
            Date::new(day.year(), day.month(), day.day()).expect("the clock gives a real day")
        })
    }

    /// The name and folder of each domain.
    pub fn roots(&self) -> impl Iterator<Item = (&str, &Path)> {
        self.domains
            .iter()
            .map(|domain| (domain.name.as_str(), domain.folder.root()))
    }

    /// The folder of the domain `name`.
    pub fn root(&self, name: &str) -> Result<&Path, Error> {
        Ok(self.domain(name)?.folder.root())
    }

    /// Whether it belongs to an unattended run.
    #[doc(hidden)]
    pub fn is_run(&self) -> bool {
        self.run.is_some()
    }

    pub(crate) fn signature(&self) -> Signature {
        let now = jiff::Timestamp::now();
        let now = match self.shared.options.today {
            Some(today) => format!("{today}T{}Z", now.strftime("%H:%M:%S")),
            None => format!("{now:.0}"),
        };
        Signature::new(&self.scope.actor, self.today(), now)
    }

    pub(crate) fn domain(&self, name: &str) -> Result<&Domain, Error> {
        let found = self
            .domains
            .iter()
            .find(|domain| fold(&domain.name) == fold(name));
        found.map(|domain| &**domain).ok_or_else(|| {
            match self.unavailable().find(|(own, _)| fold(own) == fold(name)) {
                Some((name, why)) => {
                    Error::Invalid(format!("the domain `{name}` is unavailable: {why}"))
                }
                None => Error::UnknownDomain {
                    name: excerpt(name, 100),
                    known: self.roots().map(|(name, _)| name.to_owned()).collect(),
                },
            }
        })
    }

    pub(crate) fn named_or_only(&self, name: Option<&str>) -> Result<&Domain, Error> {
        match self.select(&Vec::from_iter(name.map(str::to_owned)))?[..] {
            [only] => Ok(only),
            _ => Err(Error::Invalid(
                "this works on one domain; name it with --domain".into(),
            )),
        }
    }

    fn unavailable(&self) -> impl Iterator<Item = &(String, String)> {
        self.shared
            .unavailable
            .iter()
            .filter(|(name, _)| self.scope.reads(name))
    }

    pub(crate) fn setup_notices(&self) -> Vec<String> {
        self.unavailable()
            .map(|(name, why)| format!("the domain `{name}` is left out: {why}"))
            .collect()
    }

    /// The named domains, or all if there are no names.
    pub(crate) fn select(&self, names: &[String]) -> Result<Vec<&Domain>, Error> {
        let named = names
            .iter()
            .map(|name| self.domain(name))
            .collect::<Result<Vec<_>, _>>()?;
        if self.domains.is_empty() {
            return Err(self
                .setup_notices()
                .pop()
                .map_or(Error::NoDomains, Error::Invalid));
        }
        let is_named = |domain: &&Domain| {
            names.is_empty() || named.iter().any(|other| other.name == domain.name)
        };
        Ok(self
            .domains
            .iter()
            .map(|domain| &**domain)
            .filter(is_named)
            .collect())
    }

    /// Runs `work` on the named domains as they are now. An index that turns out damaged is rebuilt.
    pub(crate) fn with_fresh<T>(
        &self,
        names: &[String],
        mut work: impl FnMut(&[Fresh<'_>]) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let domains = self.select(names)?;
        let mut attempt = || {
            work(
                &domains
                    .iter()
                    .map(|domain| domain.refresh())
                    .collect::<Result<Vec<_>, _>>()?,
            )
        };
        // tantivy may panic on bytes that are not what it wrote.
        match std::panic::catch_unwind(std::panic::AssertUnwindSafe(&mut attempt)) {
            Ok(Err(Error::Index(IndexError::Damaged(_)))) | Err(_) => {
                domains.iter().try_for_each(|domain| domain.index.reset())?;
                attempt()
            }
            Ok(result) => result,
        }
    }

    /// Runs `work` on the graph of every open domain, built from the index.
    pub(crate) fn with_graph<T>(
        &self,
        mut work: impl FnMut(&Graph<'_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.with_fresh(&[], |fresh| work(&graph_of(fresh)?))
    }

    /// The engram that each link target names, looked for in `domain` first.
    #[doc(hidden)]
    pub fn locate(
        &self,
        domain: &str,
        targets: &[String],
    ) -> Result<Vec<Option<engram_model::Address>>, Error> {
        self.with_graph(|graph| {
            let within = |domain: &str, id: &str| {
                graph.find_within(id, &[domain.to_owned()]).first().copied()
            };
            let find = |id: &String| {
                within(domain, id)
                    .or_else(|| {
                        id.split_once(':')
                            .and_then(|(domain, id)| within(domain, id))
                    })
                    .or_else(|| graph.find(id).first().copied())
            };
            Ok(targets
                .iter()
                .map(|id| find(id).map(|node| graph.address(node)))
                .collect())
        })
    }

    /// The one engram that `id` names within `domains`. A path on disk will do too.
    pub(crate) fn find(
        &self,
        graph: &Graph<'_>,
        id: &str,
        domains: &[String],
    ) -> Result<Node, Error> {
        let selected = self.select(domains)?;
        let mut found = graph.find_within(id, domains);
        if let Some(file) = found
            .is_empty()
            .then(|| dunce::canonicalize(id).ok())
            .flatten()
        {
            let inside = |domain: &&Domain| {
                graph.at(
                    &domain.name,
                    &file
                        .strip_prefix(domain.folder.root())
                        .ok()?
                        .to_str()?
                        .replace('\\', "/"),
                )
            };
            found.extend(selected.iter().find_map(inside));
        }
        let id = excerpt(id, 200);
        match found[..] {
            [node] => Ok(node),
            [] if id.eq_ignore_ascii_case(engram_model::Manifest::PATH) => Err(Error::Invalid(
                "a manifest is no engram; open the file in an editor".into(),
            )),
            [] => Err(Error::NotFound {
                nearest: graph
                    .suggest(&id, 3)
                    .into_iter()
                    .map(|node| graph.address(node).to_string())
                    .collect(),
                id,
            }),
            _ => {
                let rival = |&node: &Node| {
                    format!("{} ({})", graph.address(node), graph.summary(node).path)
                };
                Err(Error::Ambiguous {
                    id,
                    rivals: found.iter().take(20).map(rival).collect(),
                })
            }
        }
    }
}

pub(crate) fn graph_of<'a>(fresh: &'a [Fresh<'_>]) -> Result<Graph<'a>, Error> {
    let domains = fresh
        .iter()
        .map(|fresh| Ok((fresh.domain.name.as_str(), fresh.snapshot.summaries()?)));
    Ok(Graph::new(domains.collect::<Result<Vec<_>, Error>>()?))
}
