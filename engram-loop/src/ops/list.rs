//! Lists engrams by what they are, for someone who wants to look around.

use std::{cmp::Reverse, collections::BTreeMap, fmt, str::FromStr};

use engram_graph::{Graph, Node};
use engram_model::{Address, Date, Period, Status, Summary, text::fold};
use jiff::{Timestamp, tz::TimeZone};
use serde::Serialize;

use super::query::Search;
use crate::{Error, caller::Caller, ledgers::usage::Doubts, view::Member};

const DEFAULT_LIMIT: usize = 50;
/// How many subfolders a listing names.
const MAX_FOLDERS: usize = 50;

/// Which engrams to list. Within one filter any value will do, except that every tag must be there.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct List {
    /// The domains to list; all if empty.
    pub domains: Vec<String>,
    /// Keeps what lies in this folder or below it.
    pub folder: Option<String>,
    /// Filters by tag.
    pub tags: Vec<String>,
    /// Filters by `type`.
    pub types: Vec<String>,
    /// Filters by status.
    pub statuses: Vec<String>,
    /// Keeps the engrams whose [`date`](Listed::date) is in this period or later.
    pub since: Option<Period>,
    /// Keeps the engrams whose title holds this text, in any case.
    pub title: Option<String>,
    /// Whether the listing has its [`facets`](Listing::facets).
    pub with_facets: bool,
    /// The order.
    pub order: Order,
    /// How many engrams to give.
    pub limit: usize,
    /// How many to pass over before the first that is given.
    pub offset: usize,
}

/// The order of a [`Listing`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Order {
    /// By domain and path.
    #[default]
    Path,
    /// By [`date`](Listed::date), the latest first.
    Recent,
    /// By the time at which the file was last saved, the latest first.
    Modified,
}

/// One page of engrams.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Listing {
    /// The engrams of this page.
    pub engrams: Vec<Listed>,
    /// How many there are on all pages.
    pub total: usize,
    /// The offset of the next page, if there is one.
    pub next_offset: Option<usize>,
    /// The folders one level down, each with how many of the `total` lie in it or below it.
    pub folders: BTreeMap<String, usize>,
    /// How the `total` divides, if that was asked for.
    #[serde(skip)]
    pub facets: Facets,
    /// What the reader should know, such as which files were not read.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notices: Vec<String>,
}

/// How many engrams of a [`Listing`] have each value, the most frequent first.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Facets {
    /// The tags in their frontmatter.
    pub tags: Vec<(String, usize)>,
    /// Their types.
    pub types: Vec<(String, usize)>,
    /// Their statuses.
    pub statuses: Vec<(String, usize)>,
}

/// An engram in a [`Listing`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Listed {
    /// The engram's address.
    pub address: Address,
    /// The engram's file, relative to its domain.
    pub path: String,
    /// The engram's title.
    pub title: String,
    /// The engram's `type`.
    #[serde(rename = "type")]
    pub kind: Option<String>,
    /// The engram's status.
    pub status: Status,
    /// Whether a session has reported it as wrong since it was last verified.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_contradicted: bool,
    /// The tags in its frontmatter.
    pub tags: Vec<String>,
    /// The last day on which it says that it was recorded or updated, or else the day on which its
    /// file was saved.
    pub date: Option<Date>,
}

/// An engram that passes the filters.
#[derive(Clone, Copy)]
struct Entry<'a> {
    node: Node,
    summary: &'a Summary,
    member: &'a Member,
}

pub(crate) fn list(caller: &Caller, request: &List) -> Result<Listing, Error> {
    caller.with_view(&request.domains, |view| {
        let graph = view.graph()?;
        let mut entries = Vec::new();
        let mut notices = caller.setup_notices();
        for member in view.members() {
            if request.order != Order::Path {
                note_saved_times(member)?;
            }
            entries.extend(entries_of(member, graph, request)?);
            notices.extend(member.indexed.notices.iter().cloned());
        }
        if let Some(since) = request.since {
            entries.retain(|entry| entry.date() >= Some(since.first()));
        }
        if let Some(wanted) = request.title.as_deref().map(fold) {
            entries.retain(|entry| fold(graph.title(entry.node)).contains(&wanted));
        }
        entries.sort_by_key(|entry| entry.node);
        match request.order {
            Order::Path => {}
            Order::Recent => {
                entries.sort_by_cached_key(|entry| Reverse((entry.date(), entry.saved_at())));
            }
            Order::Modified => entries.sort_by_cached_key(|entry| Reverse(entry.saved_at())),
        }
        let page = entries.iter().skip(request.offset).take(request.limit);
        let doubts = Doubts::new(caller);
        let end = request.offset.saturating_add(request.limit);
        Ok(Listing {
            engrams: page.map(|entry| entry.describe(graph, &doubts)).collect(),
            total: entries.len(),
            next_offset: (end < entries.len()).then_some(end),
            folders: subfolders(&entries, request.folder.as_deref().unwrap_or_default()),
            facets: if request.with_facets {
                Facets::of(&entries)
            } else {
                Facets::default()
            },
            notices,
        })
    })
}

fn entries_of<'a>(
    member: &'a Member,
    graph: &Graph<'_>,
    request: &List,
) -> Result<Vec<Entry<'a>>, Error> {
    let search = Search {
        folder: request.folder.clone(),
        tags: request.tags.clone(),
        types: request.types.clone(),
        statuses: request.statuses.clone(),
        ..Search::new("")
    };
    let filters = search.filters(&member.indexed.manifest);
    let summaries = member.indexed.snapshot.summaries_with(&filters)?;
    let entries = summaries.into_iter().filter_map(|summary| {
        Some(Entry {
            node: graph.at(&member.domain.name, &summary.path)?,
            summary,
            member,
        })
    });
    Ok(entries.collect())
}

/// Asks the file system when each note was saved. A server does so once for each state of a domain.
fn note_saved_times(member: &Member) -> Result<(), Error> {
    let summaries = member.indexed.snapshot.summaries()?;
    member.indexed.saved_times.get_or_init(|| {
        let paths = summaries.iter().map(|summary| &summary.path);
        paths
            .filter_map(|path| Some((path.clone(), saved_time(member, path)?)))
            .collect()
    });
    Ok(())
}

fn saved_time(member: &Member, path: &str) -> Option<Timestamp> {
    let file = member.domain.folder.root().join(path);
    file.metadata().ok()?.modified().ok()?.try_into().ok()
}

/// Counts `entries` by the folder, one level below `top`, in which they lie.
fn subfolders(entries: &[Entry<'_>], top: &str) -> BTreeMap<String, usize> {
    let parts = top.split(['/', '\\']);
    let depth = parts.filter(|part| !matches!(*part, "" | ".")).count();
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    for entry in entries {
        let path = &entry.summary.path;
        if let Some((end, _)) = path.match_indices('/').nth(depth) {
            *counts.entry(&path[..end]).or_default() += 1;
        }
    }
    let first = counts.into_iter().take(MAX_FOLDERS);
    first
        .map(|(folder, count)| (folder.to_owned(), count))
        .collect()
}

impl Facets {
    fn of(entries: &[Entry<'_>]) -> Self {
        let summaries = || entries.iter().map(|entry| entry.summary);
        Self {
            tags: tally(
                summaries()
                    .flat_map(|summary| &summary.tags)
                    .map(String::as_str),
            ),
            types: tally(summaries().filter_map(|summary| summary.kind.as_deref())),
            statuses: tally(summaries().map(|summary| summary.status.as_str())),
        }
    }
}

/// Counts each of `values`, the most frequent first.
fn tally<'a>(values: impl Iterator<Item = &'a str>) -> Vec<(String, usize)> {
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    for value in values {
        *counts.entry(value).or_default() += 1;
    }
    let mut tally = Vec::from_iter(
        counts
            .into_iter()
            .map(|(value, count)| (value.to_owned(), count)),
    );
    tally.sort_by_key(|&(_, count)| Reverse(count));
    tally
}

impl Entry<'_> {
    fn saved_at(&self) -> Option<Timestamp> {
        match self.member.indexed.saved_times.get() {
            Some(times) => times.get(&self.summary.path).copied(),
            None => saved_time(self.member, &self.summary.path),
        }
    }

    fn date(&self) -> Option<Date> {
        let stated = self.summary.traits.updated.max(self.summary.recorded_at);
        stated.or_else(|| {
            let day = TimeZone::system().to_datetime(self.saved_at()?).date();
            day.to_string().parse().ok()
        })
    }

    fn describe(&self, graph: &Graph<'_>, doubts: &Doubts<'_>) -> Listed {
        Listed {
            address: graph.address(self.node),
            path: self.summary.path.clone(),
            title: graph.title(self.node).to_owned(),
            kind: self.summary.kind.clone(),
            status: self.summary.status.clone(),
            is_contradicted: doubts.is_contradicted(&self.member.domain.name, &self.summary.path),
            tags: self.summary.tags.clone(),
            date: self.date(),
        }
    }
}

impl Default for List {
    fn default() -> Self {
        Self {
            domains: Vec::new(),
            folder: None,
            tags: Vec::new(),
            types: Vec::new(),
            statuses: Vec::new(),
            since: None,
            title: None,
            with_facets: false,
            order: Order::default(),
            limit: DEFAULT_LIMIT,
            offset: 0,
        }
    }
}

impl fmt::Display for Order {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Path => "path",
            Self::Recent => "recent",
            Self::Modified => "modified",
        })
    }
}

impl FromStr for Order {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        [Self::Path, Self::Recent, Self::Modified]
            .into_iter()
            .find(|order| order.to_string().eq_ignore_ascii_case(text))
            .ok_or("it is path, recent or modified")
    }
}
