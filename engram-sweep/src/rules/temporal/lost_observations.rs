//! Flags a retired engram whose observations live on nowhere.

use engram_graph::{Node, Target, converse};
use engram_model::{
    Engram, Observation,
    text::{count, fold, slug},
};
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use crate::{
    context::Context,
    flag::{Flag, quote},
    rule::{DEFAULTS, Family, Rule},
};

pub(in crate::rules) const RULE: Rule = Rule {
    name: "lost-observations",
    family: Family::Temporal,
    summary: "retiring it dropped observations that no live engram carries",
    explanation: "Fires on a retired engram with no successor or split, none of whose \
        observations stands in a live engram, and on a superseded one whose `[lesson]` lives on \
        nowhere. Search fades what is retired and hooks leave it out, so these lines are as good \
        as forgotten. Split off what still holds, or acknowledge the loss.",
    weight: 45,
    check,
    ..DEFAULTS
};

/// An observation rewords a lesson if it has this share of the lesson's words.
const REWORDED_PERCENT: usize = 75;

fn check(context: &Context<'_>) -> Vec<Flag> {
    let mut retired: Vec<Node> = context.settled().collect();
    retired.retain(|&node| {
        context.summary(node).status.is_retired()
            && !context.engram(node).observations().is_empty()
            && !has_lineage_in_closed_domain(context, node)
    });
    if retired.is_empty() {
        return Vec::new();
    }
    let carried = carried_slugs(context, &retired);
    let mut wordings = HashMap::default();
    let mut flags = Vec::new();
    for node in retired {
        let lost = lost_observations(context, node, &carried, &mut wordings);
        let Some(first) = lost.first() else {
            continue;
        };
        let evidence = format!(
            "no live engram carries {} of it, such as {}",
            count(lost.len(), "observation"),
            quote(&first.text)
        );
        let action = "Copy what still holds into a live engram";
        flags.push(Flag::new(node, first.line, evidence, action).with_severity(lost.len()));
    }
    flags
}

/// Returns whether `node` may have an heir that the sweep can't read.
fn has_lineage_in_closed_domain(context: &Context<'_>, node: Node) -> bool {
    let mut links = context.links(node);
    links.any(|(link, target)| *target == Target::External && converse(&link.relation()).is_some())
}

/// Returns the slugs of those observations of `retired` that also stand in a note, of any domain,
/// that is not retired.
fn carried_slugs(context: &Context<'_>, retired: &[Node]) -> HashSet<String> {
    let slugs_of = |&node: &Node| {
        let observations = context.engram(node).observations().iter();
        observations.map(|observation| slug(&observation.text))
    };
    let wanted: HashSet<String> = retired.iter().flat_map(slugs_of).collect();
    let mut carriers: Vec<Node> = context.graph.nodes().collect();
    carriers.retain(|&node| context.is_note(node) && !context.summary(node).status.is_retired());
    let carried: Vec<&String> = carriers
        .par_iter()
        .flat_map_iter(slugs_of)
        .filter_map(|slug| wanted.get(&slug))
        .collect();
    let distinct: HashSet<&String> = carried.into_iter().collect();
    distinct.into_iter().cloned().collect()
}

/// Returns the observations of `node` to report. `wordings` caches those of the heirs.
fn lost_observations<'a>(
    context: &Context<'a>,
    node: Node,
    carried: &HashSet<String>,
    wordings: &mut HashMap<Node, Wording>,
) -> Vec<&'a Observation> {
    let observations = context.engram(node).observations();
    let mut lost: Vec<_> = observations.iter().collect();
    lost.retain(|observation| !carried.contains(&slug(&observation.text)));
    let mut heirs = context.graph.successors(node);
    heirs.extend(context.graph.related(node, "split_into"));
    if heirs.is_empty() && lost.len() == observations.len() {
        return lost;
    }

    // Someone chose what to carry on, so only the lessons of a superseded engram are missed. An
    // heir that is retired in turn still counts, since the lesson is then its to answer for.
    if !context.summary(node).status.is_superseded() {
        return Vec::new();
    }
    lost.retain(|observation| fold(&observation.category) == "lesson");
    lost.retain(|lesson| {
        let words = distinct_words(&lesson.text);
        !heirs.iter().any(|&heir| {
            let wording = wordings
                .entry(heir)
                .or_insert_with(|| Wording::of(context.engram(heir)));
            wording.has_most_of(&words)
        })
    });
    lost
}

/// An inverted index of one engram's observations.
struct Wording {
    /// For each word, the positions of the observations that have it, in order.
    postings: HashMap<String, Vec<usize>>,
}

impl Wording {
    fn of(engram: &Engram) -> Self {
        let mut postings: HashMap<String, Vec<usize>> = HashMap::default();
        for (position, observation) in engram.observations().iter().enumerate() {
            for word in distinct_words(&observation.text) {
                postings.entry(word).or_default().push(position);
            }
        }
        Self { postings }
    }

    /// Returns whether one observation has enough of `words` to count as a rewording.
    fn has_most_of(&self, words: &HashSet<String>) -> bool {
        let needed = (words.len() * REWORDED_PERCENT).div_ceil(100);
        let mut postings: Vec<_> = words
            .iter()
            .filter_map(|word| self.postings.get(word))
            .collect();
        let Some(spare) = postings.len().checked_sub(needed) else {
            return false;
        };
        // A rewording lacks at most `spare` of these words, so it has one of the rarest
        // `spare + 1`, and only the observations with those need a look.
        postings.sort_by_key(|positions| positions.len());
        let mut candidates = postings.iter().take(spare + 1).copied().flatten();
        candidates.any(|candidate| {
            let shared = postings
                .iter()
                .filter(|positions| positions.binary_search(candidate).is_ok());
            shared.count() >= needed
        })
    }
}

fn distinct_words(text: &str) -> HashSet<String> {
    slug(text).split('-').map(str::to_owned).collect()
}
