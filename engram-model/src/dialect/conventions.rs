//! A domain's dialect with the settings of its tool, and how both are found.

use std::sync::Arc;

use super::{Dialect, dendron, logseq, obsidian, site};
use crate::{engram::Engram, text::file_stem, value::Value};

/// How the notes of one domain are read and written. A clone shares its data.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Conventions {
    dialect: Dialect,
    settings: Option<Arc<Settings>>,
}

/// What a tool's own files say. Folders are paths within the domain.
#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Settings {
    pub(super) template_folders: Vec<String>,
    /// The folders that hold notes, if the tool looks in no others. New notes go in the first.
    pub(super) note_folders: Vec<String>,
    /// The path from the top of an Obsidian vault to the domain, with a final `/` unless it is empty.
    pub(super) way_from_vault: String,
    pub(super) journal_folder: Option<String>,
    /// The pattern by which a journal's page is named after its day.
    pub(super) date_format: Option<String>,
}

/// The files of a domain's folder, or of a folder above it.
#[doc(hidden)]
pub trait Surroundings {
    /// Whether there is a file or folder at `path`.
    fn has(&self, path: &str) -> bool;
    /// Returns the text of the file at `path`, which is empty if it can't be read.
    fn text_of(&self, path: &str) -> String;
    /// Returns the path from this folder down to the domain, with a final `/` unless it is empty.
    fn way_to_domain(&self) -> &str;
}

impl Conventions {
    /// Finds the conventions by the marker that a tool has left in one of `folders`, which are the
    /// domain's and those above it. If a dialect is `chosen`, only its own marker counts.
    #[doc(hidden)]
    pub fn detect(chosen: Option<Dialect>, folders: &[impl Surroundings]) -> Self {
        let candidates = chosen.as_ref().map_or(Dialect::ALL, std::slice::from_ref);
        for folder in folders {
            for &dialect in candidates {
                let settings = match dialect {
                    Dialect::Obsidian => obsidian::detect(folder),
                    Dialect::Foam => folder.has(".foam").then(Settings::default),
                    Dialect::Logseq => logseq::detect(folder),
                    Dialect::Dendron => dendron::detect(folder),
                    _ => site::detect(dialect, folder),
                };
                if let Some(settings) = settings {
                    let settings = Some(Arc::new(settings));
                    return Self { dialect, settings };
                }
            }
        }
        chosen.unwrap_or_default().into()
    }

    /// Returns the dialect.
    pub fn dialect(&self) -> Dialect {
        self.dialect
    }

    /// Returns the folder of a new note, and its file name without the extension. `folder` is the
    /// one that the writer asked for.
    #[doc(hidden)]
    pub fn place_for(&self, folder: Option<&str>, title: &str) -> (String, String) {
        let note_folders = self
            .settings()
            .map_or(&[][..], |settings| &settings.note_folders);
        let usual_folder = note_folders.first().map_or("", String::as_str);
        let stem = match self.dialect {
            Dialect::Logseq => logseq::file_stem(title),
            _ => file_stem(title),
        };
        match folder {
            Some(folder)
                if self.dialect == Dialect::Dendron
                    && self.settings.is_some()
                    && !note_folders.iter().any(|known| known == folder) =>
            {
                (usual_folder.to_owned(), dendron::stem_under(folder, &stem))
            }
            _ => (folder.unwrap_or(usual_folder).to_owned(), stem),
        }
    }

    /// Returns the text from which a new note starts, which decides the kind of its frontmatter.
    #[doc(hidden)]
    pub fn empty_note(&self) -> &'static str {
        match self.dialect {
            Dialect::Zola => "+++\n+++\n",
            _ => "",
        }
    }

    /// Returns the fields that the tool wants every note to have, for a new one. `unique` is a text
    /// that no other note was made with.
    #[doc(hidden)]
    pub fn required_fields(&self, unique: &str, today: crate::Date) -> Vec<(&'static str, Value)> {
        match self.dialect {
            Dialect::Dendron => dendron::required_fields(unique, today),
            _ => Vec::new(),
        }
    }

    /// Adds to the summary of a parsed `note` what only its dialect knows.
    pub(crate) fn complete(&self, note: &mut Engram) {
        match self.dialect {
            Dialect::Logseq => logseq::complete(note, self.settings()),
            Dialect::Dendron => dendron::complete(note),
            _ => {}
        }
    }

    /// Returns the folders that the tool's settings name as those of templates.
    pub(crate) fn template_folders(&self) -> &[String] {
        self.settings()
            .map_or(&[], |settings| &settings.template_folders)
    }

    pub(crate) fn way_from_vault(&self) -> &str {
        self.settings()
            .map_or("", |settings| &settings.way_from_vault)
    }

    fn settings(&self) -> Option<&Settings> {
        self.settings.as_deref()
    }
}

impl From<Dialect> for Conventions {
    fn from(dialect: Dialect) -> Self {
        Self {
            dialect,
            settings: None,
        }
    }
}

/// Returns the path within the domain of a `path` that a tool's settings in `folder` give, unless
/// it lies outside.
pub(super) fn within_domain(folder: &impl Surroundings, path: &str) -> Option<String> {
    let path = format!("{}/", path.trim_start_matches("./").trim_matches('/'));
    let inside = match path.as_str() {
        "./" | "/" => folder.way_to_domain().is_empty().then_some(""),
        path => path.strip_prefix(folder.way_to_domain()),
    };
    Some(inside?.trim_end_matches('/').to_owned())
}
