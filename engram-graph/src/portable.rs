//! Writes links that work both in engram and in the tool that owns the domain.
//!
//! engram follows a wikilink by title too. Obsidian, Foam and Dendron follow it only by file name,
//! and a site follows none.

use engram_model::{
    Dialect, Link, LinkForm, Summary, Wikilinks,
    text::{fold, strip_md},
};

use crate::{
    graph::Graph, names::Tier, node::Node, paths::is_dotted, resolve::without_vault, routes,
    spelling::encode,
};

/// The characters that a wikilink's target can't hold.
pub(crate) const RESERVED_IN_TARGETS: [char; 5] = ['#', '^', '|', '[', ']'];

impl Graph<'_> {
    /// Returns a link from `from` to `to` that shows its title, and that the domain's own tool
    /// follows too.
    pub fn link_text(&self, from: Node, to: Node) -> String {
        let summary = self.summary(to);
        let is_by_name = self.summary(from).traits.dialect == Dialect::Logseq;
        if self.domain(from) == self.domain(to) && !is_by_name {
            return self.link_showing(self.title(to), from, to, None);
        }
        match self.wiki_target(from, to, &[&summary.title, summary.bare_path()]) {
            Some(target) => format!("[[{target}]]"),
            None => encode(&self.address(to).to_string()),
        }
    }

    /// Returns what is to stand in place of a wikilink in `from` that leads to `to` only in engram,
    /// or `None` if the domain's tool follows it too. The new link shows the same text.
    #[doc(hidden)]
    pub fn portable_link(&self, from: Node, link: &Link, to: Node) -> Option<String> {
        let dialect = self.summary(from).traits.dialect;
        let is_followed = match dialect.wikilinks() {
            Wikilinks::ByFile | Wikilinks::LabelFirst => names_file(&link.target, self.summary(to)),
            Wikilinks::ByPageName => true,
            Wikilinks::Unknown => link.form == LinkForm::Embed,
        };
        let is_wikilink = matches!(link.form, LinkForm::Wiki | LinkForm::Embed);
        if is_followed || !is_wikilink || self.domain(from) != self.domain(to) {
            return None;
        }
        self.redirected_link(from, link, to)
    }

    /// Returns a link from `from` to `to` that shows what the wikilink `link` shows.
    #[doc(hidden)]
    pub fn redirected_link(&self, from: Node, link: &Link, to: Node) -> Option<String> {
        let is_whole_title = link
            .unsplit
            .as_ref()
            .is_some_and(|whole| *whole == self.summary(to).title);
        let anchor = link.anchor.as_deref().filter(|_| !is_whole_title);
        if link.form == LinkForm::Embed {
            let anchor = anchor
                .map(|anchor| format!("#{anchor}"))
                .unwrap_or_default();
            let size = link
                .label
                .as_ref()
                .map(|label| format!("|{label}"))
                .unwrap_or_default();
            return Some(format!("[[{}{anchor}{size}]]", self.file_name_for(to)?));
        }
        let shown = link
            .label
            .as_ref()
            .or(link.unsplit.as_ref())
            .unwrap_or(&link.target);
        let is_by_name = self.summary(from).traits.dialect == Dialect::Logseq;
        (!is_by_name).then(|| self.link_showing(shown, from, to, anchor))
    }

    /// Returns a link within one domain that shows `text`.
    fn link_showing(&self, text: &str, from: Node, to: Node, anchor: Option<&str>) -> String {
        let holder = self.summary(from);
        let style = holder.traits.dialect.wikilinks();
        let anchor = anchor
            .map(|anchor| format!("#{anchor}"))
            .unwrap_or_default();
        let is_read_on_a_code_host =
            holder.traits.is_decision && holder.traits.dialect == Dialect::Markdown;
        let takes_wikilinks = style != Wikilinks::Unknown
            && !is_read_on_a_code_host
            && !self.home(from).names.has_mostly_markdown_links();
        let name = self
            .file_name_for(to)
            .filter(|_| takes_wikilinks && !text.contains(['[', ']', '|']));
        match name {
            Some(name)
                if anchor.is_empty() && style == Wikilinks::ByFile && fold(name) == fold(text) =>
            {
                format!("[[{text}]]")
            }
            Some(name) if style == Wikilinks::LabelFirst => format!("[[{text}|{name}{anchor}]]"),
            Some(name) => format!("[[{name}{anchor}|{text}]]"),
            None => {
                let label = text
                    .replace('\\', "\\\\")
                    .replace('[', "\\[")
                    .replace(']', "\\]");
                let target = routes::target_for(holder, self.summary(to));
                format!("[{label}]({target}{})", anchor.replace(' ', "%20"))
            }
        }
    }

    /// Returns the name of the file of `node` if no other note has it, and else its path. Returns
    /// `None` if that can't stand in a wikilink.
    pub(crate) fn file_name_for(&self, node: Node) -> Option<&str> {
        let summary = self.summary(node);
        let namesakes = self.home(node).names.get(Tier::Stem, &fold(summary.stem()));
        let is_enough = namesakes.nodes.len() == 1 || summary.traits.dialect == Dialect::Dendron;
        let name = if is_enough {
            summary.stem()
        } else {
            summary.bare_path()
        };
        (!name.contains(RESERVED_IN_TARGETS) && name.trim() == name).then_some(name)
    }
}

/// Whether the target of a wikilink gives the name or the path of the file of `note`.
pub(crate) fn names_file(target: &str, note: &Summary) -> bool {
    let target = without_vault(target);
    let name = fold(strip_md(target).unwrap_or(target).trim_start_matches('/'));
    is_dotted(target) || format!("/{}", fold(note.bare_path())).ends_with(&format!("/{name}"))
}
