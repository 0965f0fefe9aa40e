pub(super) mod conflict_copy;
pub(super) mod duplicate_title;
pub(super) mod near_duplicate;
pub(super) mod overlap;
pub(super) mod tag_drift;

use engram_model::text::fold;

/// What is left of a name without case, separators and a plural ending. Separators between digits
/// stay, since 1.10 is not 11.0.
fn spelling_key(name: &str) -> String {
    let mut key = String::new();
    for word in fold(name)
        .split([' ', '-', '_', '.', '/', ':', ','])
        .filter(|word| !word.is_empty())
    {
        if key.ends_with(char::is_numeric) && word.starts_with(char::is_numeric) {
            key.push('-');
        }
        key.push_str(word);
    }
    if let Some(stem) = key.strip_suffix("ies").filter(|stem| stem.len() > 2) {
        return format!("{stem}y");
    }
    let is_plural = key.len() > 3
        && key.ends_with('s')
        && !["ss", "us", "https", "news"]
            .iter()
            .any(|end| key.ends_with(end));
    let singular = if is_plural {
        &key[..key.len() - 1]
    } else {
        &key
    };
    // `caches` and `patches` meet their singulars only once both have lost the `e`.
    let hisses = |stem: &&str| {
        ["ch", "sh", "x", "ss"]
            .iter()
            .any(|end| stem.ends_with(end))
    };
    singular
        .strip_suffix('e')
        .filter(hisses)
        .unwrap_or(singular)
        .to_owned()
}
