//! Reduces the spellings of one title or tag to one key.

use engram_model::text::fold;

const SEPARATORS: [char; 7] = [' ', '-', '_', '.', '/', ':', ','];
/// A word that ends in one of these is no plural, although it ends in `s`.
const SINGULAR_ENDINGS: [&str; 4] = ["ss", "us", "https", "news"];
/// A word that ends in one of these takes `es` in the plural.
const SIBILANTS: [&str; 4] = ["ch", "sh", "x", "ss"];
/// A plural ending is dropped only if this many bytes are left.
const MIN_STEM_BYTES: usize = 3;

/// Returns what is left of `name` without case, separators and a plural ending. A separator
/// between digits stays, since 1.10 is not 11.0.
pub(super) fn spelling_key(name: &str) -> String {
    let mut key = String::with_capacity(name.len());
    for word in fold(name).split(SEPARATORS) {
        if key.ends_with(char::is_numeric) && word.starts_with(char::is_numeric) {
            key.push('-');
        }
        key.push_str(word);
    }
    drop_plural_ending(&mut key);
    key
}

fn drop_plural_ending(key: &mut String) {
    if let Some(stem) = key.strip_suffix("ies")
        && stem.len() >= MIN_STEM_BYTES
    {
        *key = format!("{stem}y");
        return;
    }
    if let Some(stem) = key.strip_suffix('s')
        && stem.len() >= MIN_STEM_BYTES
        && !ends_with_any(key, &SINGULAR_ENDINGS)
    {
        key.pop();
    }
    // `caches` and `patches` meet their singulars only once both have lost the `e`.
    if let Some(stem) = key.strip_suffix('e')
        && ends_with_any(stem, &SIBILANTS)
    {
        key.pop();
    }
}

fn ends_with_any(text: &str, endings: &[&str]) -> bool {
    endings.iter().any(|ending| text.ends_with(ending))
}

#[cfg(test)]
mod tests {
    use super::spelling_key;

    #[test]
    fn a_plural_has_the_key_of_its_singular() {
        assert_eq!(spelling_key("Policies"), spelling_key("policy"));
        assert_eq!(spelling_key("caches"), spelling_key("cache"));
        assert_eq!(spelling_key("patches"), spelling_key("patch"));
    }

    #[test]
    fn separators_between_digits_count() {
        assert_ne!(spelling_key("1.10"), spelling_key("11.0"));
    }
}
