//! An immutable picture of some domains, from which every read is answered.

use std::sync::{Arc, Mutex, OnceLock};

use engram_graph::Graph;
use engram_index::IndexError;

use crate::{
    Error,
    domain::{Domain, Indexed},
    sync::lock,
};

/// How many views are kept. There is one for each set of domains that someone reads.
const MAX_KEPT_VIEWS: usize = 16;

/// Some domains as their files were at one moment.
///
/// A view holds only domains that its reader may see, so a hidden domain never affects a link. A
/// later view shares the domains that have not changed.
pub(crate) struct View {
    members: Vec<Member>,
    /// The graph, or the cause of the damage that kept it from being built.
    graph: OnceLock<Result<OwnedGraph, String>>,
}

/// One domain of a [`View`].
#[derive(Clone)]
pub(crate) struct Member {
    pub(crate) domain: Arc<Domain>,
    pub(crate) indexed: Arc<Indexed>,
}

self_cell::self_cell! {
    /// A graph beside the snapshots whose summaries it borrows.
    struct OwnedGraph {
        owner: Vec<Member>,
        #[covariant]
        dependent: Graph,
    }
}

/// The latest views, kept so that requests share one graph for as long as no note changes.
#[derive(Default)]
pub(crate) struct Views(Mutex<Vec<Arc<View>>>);

impl View {
    pub(crate) fn members(&self) -> &[Member] {
        &self.members
    }

    /// Returns the graph of the view's domains, which is built when it is first asked for.
    pub(crate) fn graph(&self) -> Result<&Graph<'_>, Error> {
        let build = || OwnedGraph::try_new(self.members.clone(), |members| graph_of(members));
        match self.graph.get_or_init(build) {
            Ok(owned) => Ok(owned.borrow_dependent()),
            Err(cause) => Err(IndexError::Damaged(cause.clone()).into()),
        }
    }

    fn is_of(&self, members: &[Member]) -> bool {
        let mut pairs = self.members.iter().zip(members);
        self.members.len() == members.len()
            && pairs.all(|(kept, wanted)| Arc::ptr_eq(&kept.indexed, &wanted.indexed))
    }

    /// Whether the view has another version of one of `members`.
    fn differs_from(&self, members: &[Member]) -> bool {
        self.members.iter().any(|kept| {
            members.iter().any(|member| {
                kept.domain.id == member.domain.id && !Arc::ptr_eq(&kept.indexed, &member.indexed)
            })
        })
    }
}

impl Views {
    /// Returns the view of exactly `members`, which is a kept one if there is any.
    pub(crate) fn of(&self, members: Vec<Member>) -> Arc<View> {
        let mut views = lock(&self.0);
        if let Some(view) = views.iter().find(|view| view.is_of(&members)) {
            return Arc::clone(view);
        }
        views.retain(|view| !view.differs_from(&members));
        views.truncate(MAX_KEPT_VIEWS - 1);
        let view = Arc::new(View {
            members,
            graph: OnceLock::new(),
        });
        views.insert(0, Arc::clone(&view));
        view
    }
}

fn graph_of(members: &[Member]) -> Result<Graph<'_>, String> {
    let _span = tracing::debug_span!("graph").entered();
    let mut domains = Vec::new();
    for member in members {
        let summaries = member.indexed.snapshot.summaries();
        let summaries = summaries.map_err(|error| match error {
            IndexError::Damaged(cause) => cause,
            other => other.to_string(),
        })?;
        domains.push((member.domain.name.as_str(), summaries));
    }
    Ok(Graph::new(domains))
}
