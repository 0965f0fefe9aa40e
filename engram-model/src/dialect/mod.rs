//! The ways in which tools write and read a folder of markdown. Each has a file of its own here.

mod conventions;
mod dendron;
mod logseq;
mod obsidian;
mod site;

use std::{fmt, str::FromStr};

pub use conventions::{Conventions, Surroundings};
pub(crate) use logseq::find_references as find_logseq_references;
use serde::{Deserialize, Serialize};
pub(crate) use site::{is_script, route_of};

use crate::{summary::Summary, text::slug};

/// The tool whose rules a domain follows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Dialect {
    /// No tool in particular.
    #[default]
    Markdown,
    /// An Obsidian vault.
    Obsidian,
    /// A Foam workspace.
    Foam,
    /// A Logseq graph.
    Logseq,
    /// A Dendron workspace.
    Dendron,
    /// A site that Docusaurus builds.
    Docusaurus,
    /// A site that Hugo builds.
    Hugo,
    /// A site that Zola builds.
    Zola,
    /// A site that MkDocs builds.
    MkDocs,
    /// A documentation site that some other tool builds.
    Site,
}

/// How a tool follows a wikilink.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wikilinks {
    /// `[[target|label]]`, where the target is a file's name or path.
    ByFile,
    /// `[[label|target]]`, where the target is a file's name.
    LabelFirst,
    /// `[[name]]`, where the name is a page's title or alias, and need have no file.
    ByPageName,
    /// It does not.
    Unknown,
}

impl Dialect {
    /// Every dialect, in the order in which their markers are looked for. A site comes before an
    /// editor, since the site's links work in both.
    pub const ALL: &[Self] = &[
        Self::Logseq,
        Self::Dendron,
        Self::Docusaurus,
        Self::Hugo,
        Self::Zola,
        Self::MkDocs,
        Self::Obsidian,
        Self::Foam,
        Self::Site,
        Self::Markdown,
    ];

    /// Returns how the tool follows a wikilink.
    #[doc(hidden)]
    pub fn wikilinks(self) -> Wikilinks {
        match self {
            Self::Markdown | Self::Obsidian | Self::Foam => Wikilinks::ByFile,
            Self::Dendron => Wikilinks::LabelFirst,
            Self::Logseq => Wikilinks::ByPageName,
            Self::Docusaurus | Self::Hugo | Self::Zola | Self::MkDocs | Self::Site => {
                Wikilinks::Unknown
            }
        }
    }

    /// Whether the notes are the pages of a documentation site.
    #[doc(hidden)]
    pub fn is_site(self) -> bool {
        self.wikilinks() == Wikilinks::Unknown
    }

    /// Whether `%%` starts a comment and `key:: value` is a Dataview field, as in Obsidian.
    #[doc(hidden)]
    pub fn has_obsidian_syntax(self) -> bool {
        matches!(self, Self::Markdown | Self::Obsidian)
    }
}

impl Summary {
    /// Returns the name of the note above this one, in a dialect whose names form a hierarchy.
    #[doc(hidden)]
    pub fn parent_name(&self) -> Option<&str> {
        match self.traits.dialect {
            Dialect::Dendron => dendron::parent_of(self.stem()),
            Dialect::Logseq => logseq::parent_of(&self.title),
            _ => None,
        }
    }

    /// Returns the address of the note as a page of a site, without a `/` at either end.
    #[doc(hidden)]
    pub fn route(&self) -> &str {
        self.traits
            .route
            .as_deref()
            .unwrap_or_else(|| site::without_index(self.bare_path()))
    }
}

impl fmt::Display for Dialect {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&format!("{self:?}").to_lowercase())
    }
}

impl FromStr for Dialect {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let mut all = Self::ALL.iter().copied();
        all.find(|dialect| dialect.to_string() == slug(name))
            .ok_or_else(|| {
                let names: Vec<String> = Self::ALL.iter().map(ToString::to_string).collect();
                format!("the dialects are {}", names.join(", "))
            })
    }
}
