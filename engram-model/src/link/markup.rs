//! Reads the links that are written as HTML attributes, and as Hugo's shortcodes.

use std::ops::Range;

/// The attributes whose value is a link. `to` is that of Docusaurus's `<Link>`.
const ATTRIBUTES: [&str; 3] = ["href", "src", "to"];
const SHORTCODES: [&str; 2] = ["relref", "ref"];

/// Returns the span of the value in `<tag href="value">`, whose `=` is at `equals`. `before` is the
/// text from some way back up to that, and `after` what follows it.
pub(super) fn attribute_value(before: &str, equals: usize, after: &str) -> Option<Range<usize>> {
    let lead = ATTRIBUTES
        .iter()
        .find_map(|name| before.strip_suffix(name))?;
    let is_in_tag = lead.rfind('<') > lead.rfind('>');
    let quote = after
        .chars()
        .next()
        .filter(|first| matches!(first, '"' | '\''))?;
    let (value, _) = after[1..].split_once(quote)?;
    let start = equals + "=\"".len();
    (is_in_tag && lead.ends_with(char::is_whitespace) && !value.contains(['{', '\n']))
        .then_some(start..start + value.len())
}

/// Reads `{{< relref "path" >}}` at the start of `text`. Returns the span of the path, and the
/// length of the whole.
pub(super) fn shortcode(text: &str) -> Option<(Range<usize>, usize)> {
    let call = text
        .strip_prefix("{{")?
        .strip_prefix(['<', '%'])?
        .trim_start();
    let argument = SHORTCODES.iter().find_map(|name| call.strip_prefix(name))?;
    let quoted = argument
        .trim_start()
        .trim_start_matches("path=")
        .strip_prefix('"')?;
    let (path, rest) = quoted.split_once('"')?;
    let (_, after) = rest.split_once("}}")?;
    let start = text.len() - quoted.len();
    Some((start..start + path.len(), text.len() - after.len()))
}
