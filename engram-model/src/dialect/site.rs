//! Documentation sites: a page has an address of its own, and links are markdown links to that
//! address or to the page's file.

use super::{
    Dialect,
    conventions::{Settings, Surroundings},
};
use crate::{date::Date, frontmatter::Frontmatter, text::split_path};

/// The folders in which a site keeps its pages. Any other folder beside its marker is no part of it.
const PAGE_FOLDERS: [&str; 4] = ["docs", "content", "blog", "versioned_docs"];
/// The file names that stand for their folder.
const INDEX_NAMES: [&str; 3] = ["index", "_index", "readme"];

pub(super) fn detect(dialect: Dialect, folder: &impl Surroundings) -> Option<Settings> {
    let has_any = |stem: &str, extensions: &[&str]| {
        extensions
            .iter()
            .any(|extension| folder.has(&format!("{stem}.{extension}")))
    };
    // Both Hugo and Zola may call their settings `config.toml`, and each spells this key its own way.
    let config_has =
        |key: &str| folder.has("content") && folder.text_of("config.toml").contains(key);
    let way = folder.way_to_domain();
    let holds_domain = PAGE_FOLDERS
        .iter()
        .any(|pages| way.split('/').next() == Some(pages));
    let is_marked = (way.is_empty() || holds_domain)
        && match dialect {
            Dialect::Docusaurus => ["docusaurus.config", "website/docusaurus.config"]
                .iter()
                .any(|stem| has_any(stem, &["js", "ts", "mjs", "cjs"])),
            Dialect::Hugo => {
                has_any("hugo", &["toml", "yaml", "json"])
                    || folder.has("config/_default")
                    || config_has("baseURL")
            }
            Dialect::Zola => folder.has("zola.toml") || config_has("base_url"),
            Dialect::MkDocs => has_any("mkdocs", &["yml", "yaml"]),
            _ => false,
        };
    is_marked.then(|| {
        let mut page_folders = PAGE_FOLDERS
            .iter()
            .filter(|pages| way.is_empty() && folder.has(pages));
        Settings {
            note_folders: Vec::from_iter(page_folders.next().map(ToString::to_string)),
            template_folders: match dialect {
                Dialect::Hugo if way.is_empty() => vec!["archetypes".into(), "themes".into()],
                _ => Vec::new(),
            },
            ..Settings::default()
        }
    })
}

/// Returns the address of the page at `bare_path`, if its fields or the numbers that order its path
/// make that differ from the path.
pub(crate) fn route_of(
    bare_path: &str,
    frontmatter: &Frontmatter,
    dialect: Dialect,
) -> Option<String> {
    let text_of = |key: &str| {
        frontmatter
            .get(key)?
            .value
            .as_str()
            .filter(|text| !text.is_empty())
    };
    let path = without_index(bare_path);
    let own_name = text_of("slug").or(text_of("id"));
    if let Some(whole) = text_of("url")
        .into_iter()
        .chain(own_name)
        .find(|name| name.starts_with('/'))
    {
        return Some(whole.trim_matches('/').to_owned());
    }
    let without_order = match dialect {
        Dialect::Zola => without_date,
        _ => without_number,
    };
    let mut parts: Vec<&str> = path.split('/').map(without_order).collect();
    // An `id` does not rename a page that stands for its folder.
    if let Some(name) = own_name.filter(|_| path == bare_path || text_of("slug").is_some()) {
        parts.pop();
        parts.push(name.trim_matches('/'));
    }
    let mut route = parts.join("/");
    if matches!(dialect, Dialect::Hugo | Dialect::Zola) {
        route = route.to_lowercase().replace(' ', "-");
    }
    (route != path).then_some(route)
}

/// Returns the folder of a page that stands for its folder, and else its path.
pub(super) fn without_index(bare_path: &str) -> &str {
    let (folder, name) = split_path(bare_path);
    if INDEX_NAMES
        .iter()
        .any(|index| name.eq_ignore_ascii_case(index))
    {
        folder
    } else {
        bare_path
    }
}

/// Drops the `02-` by which Docusaurus orders a file or folder. A date stays.
fn without_number(name: &str) -> &str {
    let rest = name.trim_start_matches(|character: char| character.is_ascii_digit());
    let bare = rest.trim_start_matches(['-', '_', '.', ' ']);
    if rest != name && bare != rest && bare.starts_with(char::is_alphabetic) {
        bare
    } else {
        name
    }
}

/// Drops the `2024-01-02-` by which Zola dates a page.
fn without_date(name: &str) -> &str {
    match name.split_at_checked("yyyy-mm-dd".len()) {
        Some((day, rest)) if day.parse::<Date>().is_ok() && rest.starts_with(['-', '_']) => {
            &rest[1..]
        }
        _ => name,
    }
}

/// Whether a block of an MDX page is JavaScript.
pub(crate) fn is_script(block: &str) -> bool {
    block.starts_with("import ") || block.starts_with("export ")
}
