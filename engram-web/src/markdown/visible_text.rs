//! Tells whether a quoted passage is part of what a reader sees.

/// The entities that the renderer writes. None stands for a letter or a digit.
const ENTITIES: [&str; 5] = ["&nbsp;", "&quot;", "&amp;", "&lt;", "&gt;"];

/// The letters and digits of rendered markdown. Spaces and punctuation are left out, because a
/// browser's selection does not keep them as they are in the HTML.
pub(crate) struct VisibleText {
    letters: String,
}

impl VisibleText {
    /// Takes the text out of `html`, which must come from the renderer: there a `<` always
    /// starts a tag.
    pub(crate) fn of(html: &str) -> Self {
        let mut text = String::new();
        for piece in html.split('<') {
            match piece.split_once('>') {
                Some((_tag, after_tag)) => text.push_str(after_tag),
                None => text.push_str(piece),
            }
        }
        for entity in ENTITIES {
            text = text.replace(entity, "");
        }
        Self {
            letters: letters_of(&text.replace(super::PLACEHOLDER, "")),
        }
    }

    pub(crate) fn contains(&self, passage: &str) -> bool {
        self.letters.contains(&letters_of(passage))
    }
}

fn letters_of(text: &str) -> String {
    text.chars()
        .filter(|character| character.is_alphanumeric())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::VisibleText;

    #[test]
    fn a_passage_is_found_across_tags_but_not_inside_one() {
        let text = VisibleText::of("<p>Salt &amp; <a href=\"/plum\">soda</a> firing</p>");
        assert!(text.contains("Salt & soda"));
        assert!(!text.contains("plum"));
    }
}
