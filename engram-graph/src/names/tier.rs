//! The kinds of name that an engram has.

use engram_model::{
    Dialect, Summary,
    text::{fold, slug},
};

use crate::routes;

/// A kind of name. The variants are in the order in which a lookup tries them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Tier {
    /// The whole path, without `.md`.
    Path,
    Permalink,
    Title,
    /// The file name, without `.md`.
    Stem,
    Alias,
    /// The file name with some, but not all, of the folders above it.
    Suffix,
    /// The slug of any other name.
    Slug,
    /// An id of the note or of one of its blocks, or its number as a decision record.
    Id,
    /// An address on a site.
    Route,
    /// The name of anything above the note: a folder of its address, or a parent in a hierarchy.
    Parent,
}

impl Tier {
    pub(super) const COUNT: usize = Self::Parent as usize + 1;

    /// The tiers to try for a name that is no path or permalink.
    pub(super) const LOOSE_NAMES: [Self; 5] = [
        Self::Title,
        Self::Stem,
        Self::Alias,
        Self::Suffix,
        Self::Slug,
    ];

    /// The same for a wikilink, which means a file before it means a title, as in Obsidian and Foam.
    pub(super) const LOOSE_LINK_NAMES: [Self; 5] = [
        Self::Stem,
        Self::Suffix,
        Self::Title,
        Self::Alias,
        Self::Slug,
    ];

    /// The tiers to try for a file name that is no whole path.
    pub(super) const LOOSE_FILE_NAMES: [Self; 2] = [Self::Stem, Self::Suffix];

    /// Calls `visit` with each key that `summary` has in this tier. A key may come twice.
    pub(super) fn for_each_key(self, summary: &Summary, mut visit: impl FnMut(&str)) {
        match self {
            Self::Path => visit(&fold(summary.bare_path())),
            Self::Permalink => visit(&fold(&summary.permalink)),
            Self::Title => visit(&fold(&summary.title)),
            Self::Stem => visit(&fold(summary.stem())),
            Self::Alias => {
                for alias in &summary.aliases {
                    visit(&fold(alias));
                }
            }
            Self::Suffix => {
                for suffix in suffixes(summary.bare_path()) {
                    if suffix.contains('/') {
                        visit(&fold(suffix));
                    }
                }
            }
            Self::Id => {
                for id in &summary.traits.other_names {
                    visit(&fold(id));
                }
            }
            Self::Route => {
                for route in routes::routes(summary)
                    .into_iter()
                    .chain(routes::paths(summary))
                {
                    visit(&routes::key(route));
                }
            }
            Self::Parent => {
                let (names, separator) = match summary.traits.dialect {
                    Dialect::Dendron => ([summary.stem(), ""], '.'),
                    _ => (routes::routes(summary), '/'),
                };
                for name in names {
                    for (end, _) in name.match_indices(separator) {
                        visit(&fold(&name[..end]));
                    }
                }
            }
            Self::Slug => {
                let path = summary.bare_path();
                visit(&slug(path));
                if summary.permalink != path {
                    visit(&slug(&summary.permalink));
                }
                visit(&slug(&summary.title));
                let aliases = summary.aliases.iter().map(String::as_str);
                for name in aliases.chain(suffixes(path)) {
                    visit(&slug(name));
                }
            }
        }
    }
}

/// Returns what follows each `/` of `path`.
fn suffixes(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(slash, _)| &path[slash + 1..])
}
