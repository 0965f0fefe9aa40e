//! Reads the links that are written as HTML attributes, as Hugo's shortcodes, and as MDX's imports.

use std::ops::Range;

use super::types::{Link, LinkForm};
use crate::{dialect::is_script, text::Lines};

/// The attributes whose value is a link. `to` is that of Docusaurus's `<Link>`.
const ATTRIBUTES: [&str; 3] = ["href", "src", "to"];
const SHORTCODES: [&str; 2] = ["relref", "ref"];

/// Adds the relative paths that `text[block]` takes in by `import` or `require` to `links`.
pub(crate) fn find_imports(text: &str, block: Range<usize>, lines: &Lines, links: &mut Vec<Link>) {
    let source = &text[block.clone()];
    let leads: &[&str] = if is_script(source) {
        &["from ", "import ", "require("]
    } else {
        &["{require("]
    };
    for (offset, quote) in source.match_indices(['"', '\'']) {
        let rest = &source[offset + quote.len()..];
        if (rest.starts_with("./") || rest.starts_with("../"))
            && leads.iter().any(|lead| source[..offset].ends_with(lead))
            && let Some((path, _)) = rest.split_once(quote)
        {
            let start = block.end - rest.len();
            let mut link = Link::new(LinkForm::Import, path.to_owned(), start..start + path.len());
            link.line = lines.line_of(start);
            links.push(link);
        }
    }
}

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
