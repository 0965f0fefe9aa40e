//! Obsidian: a vault has the folder `.obsidian`, and a wikilink names a file, never a title.
//!
//! Its comments, Dataview fields and canvases are read in a folder with no marker too, since a vault
//! is often shared without its settings. They are in `body` and `canvas.rs`.

use super::conventions::{Settings, Surroundings, within_domain};

/// The files in which Obsidian and its plugin Templater name their folders, each with its key.
const TEMPLATE_SETTINGS: [(&str, &str); 2] = [
    (".obsidian/templates.json", "folder"),
    (
        ".obsidian/plugins/templater-obsidian/data.json",
        "templates_folder",
    ),
];

pub(super) fn detect(folder: &impl Surroundings) -> Option<Settings> {
    if !folder.has(".obsidian") {
        return None;
    }
    let template_folders = TEMPLATE_SETTINGS.iter().filter_map(|(file, key)| {
        let settings: serde_json::Value = serde_json::from_str(&folder.text_of(file)).ok()?;
        within_domain(folder, settings[key].as_str()?).filter(|path| !path.is_empty())
    });
    Some(Settings {
        template_folders: template_folders.collect(),
        way_from_vault: folder.way_to_domain().to_owned(),
        ..Settings::default()
    })
}
