//! Finds the engram that a person or a command names.

use engram_model::{
    Address,
    text::{excerpt, fold, slug, strip_md},
};
use percent_encoding::percent_decode_str;

use crate::{
    graph::{Domain, Graph},
    names::Reach,
    node::Node,
    paths::file_name,
    resolve::addressed,
};

/// A title is suggested only if its Sørensen–Dice coefficient with the given name is above this.
const MIN_SIMILARITY: f64 = 0.45;
/// Only this many characters of a name are compared with the titles.
const MAX_COMPARED_CHARS: usize = 200;

impl<'a> Graph<'a> {
    /// Returns the engrams that `id` names: an address, a permalink, a path or a title. If there
    /// are several, they fit equally well.
    pub fn find(&self, id: &str) -> Vec<Node> {
        self.find_within(id, &[])
    }

    /// Like [`find`](Self::find), among the named domains. No names means all.
    pub fn find_within(&self, id: &str, domains: &[String]) -> Vec<Node> {
        let id = strip_brackets(id.trim());
        if let Some(address) = Address::parse(id) {
            return self.find_address(&address, domains);
        }
        let id = id.strip_prefix("./").unwrap_or(id);
        let mut found = self.find_in_best_tier(id, domains);
        if found.is_empty() {
            found = self.find_prefixed(id, domains).unwrap_or_default();
        }
        // `Plan` is the path of plan.md only if case is ignored, and then it is as much a title.
        if let [only] = found[..]
            && self.is_only_title_of(id, only)
        {
            found.clear();
            for domain in self.selected_domains(domains) {
                found.extend_from_slice(&domain.names.titled(id).nodes);
            }
        }
        found
    }

    /// Returns the engram that `name` means to a reader in `domain`.
    ///
    /// It looks in `domain` first, then reads the name as `other:name`, and then looks in every
    /// domain. Of several engrams that fit equally well, it returns the first.
    pub fn find_from(&self, domain: &str, name: &str) -> Option<Node> {
        let first_within = |domain: &str, name: &str| {
            let found = self.find_within(name, &[domain.to_owned()]);
            found.first().copied()
        };
        if let Some(node) = first_within(domain, name) {
            return Some(node);
        }
        if let Some((other_domain, rest)) = name.split_once(':')
            && let Some(node) = first_within(other_domain, rest)
        {
            return Some(node);
        }
        self.find(name).first().copied()
    }

    /// Returns the engrams of `domain` that have this title in any letter case, by path.
    pub fn titled(&self, domain: &str, title: &str) -> Vec<Node> {
        match self.names_in(domain) {
            Some(names) => names.titled(title).nodes.into_owned(),
            None => Vec::new(),
        }
    }

    /// Returns the engrams whose titles are most like `id`, for a message that says it was not
    /// found.
    pub fn suggest(&self, id: &str, limit: usize) -> Vec<Node> {
        let stem = file_name(strip_md(id).unwrap_or(id));
        let wanted = slug(&excerpt(stem, MAX_COMPARED_CHARS));
        let mut similar = Vec::new();
        for node in self.nodes() {
            let similarity = strsim::sorensen_dice(&wanted, &slug(&self.summary(node).title));
            if similarity > MIN_SIMILARITY {
                similar.push((similarity, node));
            }
        }
        similar.sort_by(|(left, _), (right, _)| right.total_cmp(left));
        similar.truncate(limit);
        similar.into_iter().map(|(_, node)| node).collect()
    }

    fn find_address(&self, address: &Address, selection: &[String]) -> Vec<Node> {
        let Some(domain) = self.selected_domain(address.domain(), selection) else {
            return Vec::new();
        };
        let name = address.permalink();
        let mut matches = addressed(&domain.names, name);
        let decoded = percent_decode_str(name).decode_utf8_lossy();
        if matches.is_empty() && decoded != name {
            matches = addressed(&domain.names, &decoded);
        }
        matches.nodes.into_owned()
    }

    /// Looks `name` up in each selected domain, and keeps the matches of the best tier.
    fn find_in_best_tier(&self, name: &str, selection: &[String]) -> Vec<Node> {
        let per_domain: Vec<_> = self
            .selected_domains(selection)
            .filter_map(|domain| domain.names.lookup(name, Reach::Careful))
            .collect();
        let best_tier = per_domain.iter().map(|found| found.tier).min();
        let mut nodes = Vec::new();
        for found in per_domain {
            if Some(found.tier) == best_tier {
                nodes.extend_from_slice(&found.matches.nodes);
            }
        }
        nodes
    }

    /// Reads `id` as `domain:name`.
    fn find_prefixed(&self, id: &str, selection: &[String]) -> Option<Vec<Node>> {
        let (domain, name) = id.split_once(':')?;
        let domain = self.selected_domain(domain, selection)?;
        let found = domain.names.lookup(name.trim(), Reach::Careful)?;
        Some(found.matches.nodes.into_owned())
    }

    /// Returns whether `id` is the title of `node`, and not exactly its path or permalink.
    fn is_only_title_of(&self, id: &str, node: Node) -> bool {
        let summary = self.summary(node);
        fold(&summary.title) == fold(id) && id != summary.bare_path() && id != summary.permalink
    }

    fn selected_domains(&self, selection: &[String]) -> impl Iterator<Item = &Domain<'a>> {
        let domains = self.domains.iter();
        domains.filter(|domain| is_selected(domain, selection))
    }

    fn selected_domain(&self, name: &str, selection: &[String]) -> Option<&Domain<'a>> {
        let domain = self.domain_named(name)?;
        is_selected(domain, selection).then_some(domain)
    }
}

/// Returns whether `selection` names `domain`. An empty selection stands for all domains.
fn is_selected(domain: &Domain<'_>, selection: &[String]) -> bool {
    selection.is_empty() || selection.iter().any(|name| fold(name) == fold(domain.name))
}

/// Returns what stands between `[[` and `]]`, or else all of `id`.
fn strip_brackets(id: &str) -> &str {
    let inner = id.strip_prefix("[[").and_then(|id| id.strip_suffix("]]"));
    inner.unwrap_or(id)
}
