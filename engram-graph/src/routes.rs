//! Links that give a page's address on a site, and not its file: `./setup`, `../setup/`,
//! `/docs/setup` and Zola's `@/docs/setup.md`.

use engram_model::{
    Dialect, Link, Summary,
    text::{fold, split_path, strip_md},
};

use crate::{
    names::{Names, Tier},
    node::Target,
    paths::{join, relative},
    spelling::encode,
};

/// The folders that hold a site's pages, and that its addresses may leave out.
const PAGE_FOLDERS: [&str; 2] = ["content", "docs"];
/// How many parts an address may have before the path that the domain knows, as in `/en/docs/`.
const MAX_PARTS_OF_BASE: usize = 2;
const ZOLA_ROOT: &str = "@/";

/// Returns the page at the address that `link` gives, when it stands in `holder`.
pub(crate) fn resolve(names: &Names<'_>, holder: &Summary, link: &Link) -> Option<Target> {
    let path = strip_md(&link.target).unwrap_or(&link.target);
    let candidates: Vec<String> = match from_root(path) {
        Some(whole) => {
            let tails = whole
                .match_indices('/')
                .map(|(slash, _)| &whole[slash + 1..]);
            std::iter::once(whole)
                .chain(tails.take(MAX_PARTS_OF_BASE))
                .map(str::to_owned)
                .collect()
        }
        None if strip_md(&link.target).is_some() => return None,
        None => bases(holder)
            .iter()
            .filter_map(|base| join(base, path))
            .collect(),
    };
    let mut found = candidates
        .iter()
        .map(|route| names.get(Tier::Route, &key(route)));
    let matches = found.find(|matches| !matches.is_empty())?;
    Some(names.nearest(holder.folder(), &matches))
}

/// Whether an address that no page has should have been one of this domain's pages. On a site, it
/// may as well lead to a part that is made from other sources.
pub(crate) fn is_meant_for_a_page(names: &Names<'_>, holder: &Summary, link: &Link) -> bool {
    let is_inside = |path: &str| {
        let (folder, _) = split_path(path);
        PAGE_FOLDERS.contains(&folder) || !names.get(Tier::Parent, &fold(folder)).is_empty()
    };
    holder.traits.dialect.is_site() && from_root(&link.target).is_none_or(is_inside)
}

/// Returns a target for `link` that leads from `holder` to `new` in the way in which it led from
/// `old_holder` to `old`. Returns `None` for a relative path to a file, which is no address.
pub(crate) fn respell(
    link: &Link,
    [old_holder, old]: [&Summary; 2],
    [holder, new]: [&Summary; 2],
) -> Option<String> {
    let written = strip_md(&link.target).unwrap_or(&link.target);
    let has_extension = written != link.target;
    let routes = routes(old)
        .into_iter()
        .zip(routes(new))
        .filter(|_| !has_extension);
    let ends: Vec<(&str, &str)> = routes
        .chain(paths(old).into_iter().zip(paths(new)))
        .collect();
    let mut target = if let Some(whole) = from_root(written) {
        let (old_end, new_end) = ends
            .iter()
            .find(|(old_end, _)| key(whole).ends_with(&key(old_end)))?;
        let path = written.trim_end_matches('/');
        let base = path.get(..path.len().checked_sub(old_end.len())?)?;
        format!("{base}{new_end}")
    } else if has_extension {
        return None;
    } else {
        let path =
            bases(old_holder)
                .into_iter()
                .zip(bases(holder))
                .find_map(|(old_base, base)| {
                    let reached = key(&join(old_base, written)?);
                    let (_, new_end) = ends.iter().find(|(old_end, _)| key(old_end) == reached)?;
                    Some(relative(base, new_end))
                })?;
        let needs_dot = link.target.starts_with('.') && !path.starts_with("..");
        if needs_dot { format!("./{path}") } else { path }
    };
    if has_extension {
        target += &new.path[new.bare_path().len()..];
    } else if link.target.ends_with('/') && !target.ends_with('/') {
        target.push('/');
    }
    Some(target)
}

/// Returns the target by which the site's builder finds the file of `page` from `holder`.
pub(crate) fn target_for(holder: &Summary, page: &Summary) -> String {
    let path = encode(&relative(holder.folder(), &page.path));
    match holder.traits.dialect {
        Dialect::Zola => format!("{ZOLA_ROOT}{}", encode(below_page_folder(&page.path))),
        Dialect::Hugo => format!("{{{{< relref \"{path}\" >}}}}"),
        _ => path,
    }
}

/// Returns the address of `page`, with and without the folder that holds the pages.
pub(crate) fn routes(page: &Summary) -> [&str; 2] {
    [page.route(), below_page_folder(page.route())]
}

/// Returns the path of `page` without its extension, with and without that folder.
pub(crate) fn paths(page: &Summary) -> [&str; 2] {
    [page.bare_path(), below_page_folder(page.bare_path())]
}

/// Returns the key of a route in a table. The top page has one too.
pub(crate) fn key(route: &str) -> String {
    format!("/{}", fold(route))
}

/// Whether the site's pages are folders to a browser, so that an address goes on from the page.
pub(crate) fn has_folder_addresses(dialect: Dialect) -> bool {
    matches!(dialect, Dialect::Hugo | Dialect::Zola | Dialect::MkDocs)
}

/// Returns what follows the `/` or `@/` of a target that starts at the top.
pub(crate) fn from_root(target: &str) -> Option<&str> {
    let path = target
        .strip_prefix(ZOLA_ROOT)
        .or(target.strip_prefix('/'))?;
    Some(path.trim_end_matches('/'))
}

/// Returns where a relative address may start, the likeliest first: beside the page, at the page
/// itself, or in the folder of its file.
fn bases(holder: &Summary) -> [&str; 3] {
    let route = holder.route();
    let stands_for_folder =
        route.matches('/').count() < holder.path.matches('/').count() || route.is_empty();
    let beside = if stands_for_folder {
        route
    } else {
        split_path(route).0
    };
    if has_folder_addresses(holder.traits.dialect) {
        [route, beside, holder.folder()]
    } else {
        [beside, holder.folder(), route]
    }
}

fn below_page_folder(path: &str) -> &str {
    let mut offset = 0;
    for part in path.split('/') {
        offset += part.len() + 1;
        if PAGE_FOLDERS.contains(&part) {
            return path.get(offset..).unwrap_or_default();
        }
    }
    path
}
