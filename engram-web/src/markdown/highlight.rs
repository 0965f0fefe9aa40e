//! Colours the code blocks that name their language.

use std::sync::LazyLock;

use comrak::{Node, nodes::NodeValue};
use syntect::{
    html::{ClassStyle, ClassedHTMLGenerator},
    parsing::SyntaxSet,
    util::LinesWithEndings,
};

use super::replace_with_html;

/// What the class of each coloured piece starts with.
pub(super) const CLASS_PREFIX: &str = "hl-";
/// How much code of one text is coloured. Colouring is slow, so the rest stays plain.
const MAX_COLOURED_BYTES: usize = 32 * 1024;
/// A longer line is generated code, on which a grammar can take very long.
const MAX_LINE_BYTES: usize = 500;
/// Names of languages that the built-in grammars lack, each with the nearest that they have.
const NEAREST_LANGUAGES: [(&str, &str); 10] = [
    ("console", "sh"),
    ("csharp", "cs"),
    ("jsonc", "json"),
    ("jsx", "js"),
    ("kotlin", "java"),
    ("shell", "sh"),
    ("toml", "properties"),
    ("ts", "js"),
    ("tsx", "js"),
    ("typescript", "js"),
];

static GRAMMARS: LazyLock<SyntaxSet> = LazyLock::new(SyntaxSet::load_defaults_newlines);

pub(super) fn colour_code(nodes: &[Node<'_>]) {
    let mut coloured_bytes = 0;
    for &node in nodes {
        let html = match &node.data.borrow().value {
            NodeValue::CodeBlock(block)
                if coloured_bytes + block.literal.len() <= MAX_COLOURED_BYTES =>
            {
                coloured_bytes += block.literal.len();
                coloured(&block.literal, &block.info)
            }
            _ => None,
        };
        if let Some(html) = html {
            replace_with_html(node, format!("<pre><code>{html}</code></pre>"));
        }
    }
}

/// Returns `code` as HTML, if the text after its opening fence names a known language.
fn coloured(code: &str, fence_text: &str) -> Option<String> {
    let named = fence_text
        .split([' ', ','])
        .next()
        .filter(|name| !name.is_empty())?;
    let nearest = NEAREST_LANGUAGES
        .iter()
        .find(|(name, _)| name.eq_ignore_ascii_case(named));
    let grammar = GRAMMARS.find_syntax_by_token(nearest.map_or(named, |(_, nearest)| nearest))?;
    let style = ClassStyle::SpacedPrefixed {
        prefix: CLASS_PREFIX,
    };
    let mut generator = ClassedHTMLGenerator::new_with_class_style(grammar, &GRAMMARS, style);
    for line in LinesWithEndings::from(code) {
        if line.len() > MAX_LINE_BYTES {
            return None;
        }
        generator
            .parse_html_for_line_which_includes_newline(line)
            .ok()?;
    }
    Some(generator.finalize())
}
