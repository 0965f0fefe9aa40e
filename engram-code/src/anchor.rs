//! Finds what a name refers to in one revision of the code.

use engram_model::text::squeeze;
use foldhash::HashSet;

use crate::{
    codebase::{Codebase, Revision},
    definition::{Rank, Site, sites},
    file_kind::Role,
    mention::key_of,
    source::Source,
    terms::{has_phrase, tokens},
};

/// A name that stands in more files is followed only into those that the claim points at.
pub(crate) const MAX_FILES: usize = 150;
/// A name with more definitions could mean any of them.
const MAX_DEFINITIONS: usize = 4;
/// A name that is defined nowhere is judged by the statements that use it, if they are this few.
const MAX_USES: usize = 6;
/// How many of the names that are new in a definition are looked up.
const MAX_HELPERS: usize = 100;

/// One spelling of a name, and what a claim tells about where it is.
#[derive(Clone, Copy)]
pub(crate) struct Reference<'a> {
    pub(crate) name: &'a str,
    pub(crate) owner: Option<&'a str>,
    /// The versions of the files that the claim names.
    pub(crate) named_files: &'a [usize],
}

/// A site, and the version of the file that it is in.
#[derive(Clone, Copy)]
pub(crate) struct Place<'a> {
    pub(crate) version: usize,
    pub(crate) site: Site<'a>,
}

/// The places that say what a name is.
pub(crate) struct Definition<'a> {
    pub(crate) places: Vec<Place<'a>>,
    /// The blocks that add methods, if it is a type.
    extensions: Vec<Place<'a>>,
    pub(crate) rank: Rank,
    /// Whether they were picked for belonging to the name's owner.
    pub(crate) is_owned: bool,
    /// Whether they were picked for being in a file that the claim names.
    pub(crate) is_in_named_file: bool,
}

impl<'a> Reference<'a> {
    /// Returns the versions of `revision` with this `role` or a greater, in which the name may stand.
    fn postings(
        self,
        codebase: &'a Codebase<'_>,
        revision: &'a Revision,
        role: Role,
    ) -> impl Iterator<Item = usize> {
        let postings = codebase.postings(key_of(self.name)).iter().copied();
        postings
            .filter(move |&version| revision.has(version) && codebase.version(version).role >= role)
    }

    /// Returns a version whose code has the name. The product's code is preferred to tests.
    pub(crate) fn witness(self, codebase: &Codebase<'_>, revision: &Revision) -> Option<usize> {
        [Role::Product, Role::Support].into_iter().find_map(|role| {
            let mut postings = self.postings(codebase, revision, role);
            postings.find(|&version| has_phrase(&codebase.source(version).code, self.name))
        })
    }

    /// Returns the versions with this `role` in which to look for the name's definition, or `None`
    /// if the name is too common to look at them all.
    pub(crate) fn candidates(
        self,
        codebase: &Codebase<'_>,
        revision: &Revision,
        role: Role,
    ) -> Option<Vec<usize>> {
        let all: Vec<usize> = self
            .postings(codebase, revision, role)
            .take(MAX_FILES + 1)
            .collect();
        if all.len() <= MAX_FILES {
            return Some(all);
        }
        let with_name = codebase.postings(key_of(self.name));
        let with_owner = self.owner.map_or(&[][..], |owner| codebase.postings(owner));
        let pointed_at = self.named_files.iter().chain(with_owner).copied();
        let mut candidates: Vec<usize> = pointed_at
            .filter(|&version| revision.has(version) && codebase.version(version).role >= role)
            .filter(|version| with_name.binary_search(version).is_ok())
            .take(MAX_FILES + 1)
            .collect();
        candidates.sort_unstable();
        candidates.dedup();
        (1..=MAX_FILES)
            .contains(&candidates.len())
            .then_some(candidates)
    }

    /// Returns every place of the name in these versions.
    pub(crate) fn places(self, codebase: &'a Codebase<'_>, versions: &[usize]) -> Vec<Place<'a>> {
        let mut places = Vec::new();
        for &version in versions {
            let sites = sites(codebase.source(version), self.name);
            places.extend(sites.map(|site| Place { version, site }));
        }
        places
    }

    /// Picks those of `places` that the claim most likely means, or `None` if it is too vague.
    pub(crate) fn choose(self, places: &[Place<'a>]) -> Option<Definition<'a>> {
        let mut extensions = places.to_vec();
        extensions.retain(|place| place.site.extends_type());
        let mut places = places.to_vec();
        let is_declared = |place: &Place<'_>| place.site.rank > Rank::Used;
        let is_owned = narrow(&mut places, |place| {
            is_declared(place) && self.is_owner_of(place)
        });
        let is_in_named_file = narrow(&mut places, |place| {
            is_declared(place) && self.named_files.contains(&place.version)
        });
        let rank = places.iter().map(|place| place.site.rank).max()?;
        places.retain(|place| place.site.rank == rank);
        places.dedup_by_key(|place| (place.version, place.site.line));

        let limit = match rank {
            Rank::Used | Rank::Assigned => MAX_USES,
            Rank::Defined => MAX_DEFINITIONS,
        };
        (places.len() <= limit).then_some(Definition {
            places,
            extensions,
            rank,
            is_owned,
            is_in_named_file,
        })
    }

    pub(crate) fn is_owner_of(self, place: &Place<'_>) -> bool {
        self.owner.is_some_and(|owner| place.site.belongs_to(owner))
    }
}

impl<'a> Definition<'a> {
    pub(crate) fn all_places(&self) -> Vec<Place<'a>> {
        [&self.places[..], &self.extensions].concat()
    }

    pub(crate) fn code(&self) -> String {
        code_at(&self.all_places())
    }

    /// Returns the code of the helpers that the definition uses from its own file, and of the
    /// constants that it uses from that or from `other_files`, unless `old_code` used them too.
    pub(crate) fn helpers_beyond(
        &self,
        old_code: &str,
        other_files: &dyn Fn() -> Vec<&'a Source>,
    ) -> String {
        let mut seen: HashSet<&str> = tokens(old_code).collect();
        let mut helpers = Vec::new();
        for place in &self.places {
            let names = tokens(place.site.body()).filter(|name| seen.insert(name));
            for name in names.take(MAX_HELPERS) {
                let is_constant =
                    !name.contains(char::is_lowercase) && name.contains(char::is_uppercase);
                let least_rank = if is_constant {
                    Rank::Assigned
                } else {
                    Rank::Defined
                };
                let others = is_constant.then(other_files).into_iter().flatten();
                let sites = others
                    .chain([place.site.source])
                    .flat_map(|source| sites(source, name));
                helpers.extend(sites.filter(|site| site.rank >= least_rank).map(Site::body));
            }
        }
        helpers.join(
            "
",
        )
    }
}

/// Keeps the places that are `wanted` if there are any, and returns whether there are.
fn narrow(places: &mut Vec<Place<'_>>, wanted: impl Fn(&Place<'_>) -> bool) -> bool {
    let has_any = places.iter().any(&wanted);
    if has_any {
        places.retain(wanted);
    }
    has_any
}

/// Returns the code at all of `places`, with single spaces.
pub(crate) fn code_at(places: &[Place<'_>]) -> String {
    let mut bodies: Vec<&str> = places.iter().map(|place| place.site.body()).collect();
    bodies.sort_unstable();
    squeeze(&bodies.join("\n"))
}
