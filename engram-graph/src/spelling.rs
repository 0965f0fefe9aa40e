//! How to write a link so that it resolves to the engram that is meant.

use engram_model::{
    Address, Link, LinkForm,
    text::{fold, slug, strip_md},
};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use crate::{Graph, Node, Target, paths::relative};

const IN_URL: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'(')
    .add(b')')
    .add(b'<')
    .add(b'>')
    .add(b'#')
    .add(b'%')
    .add(b'"');

impl Graph<'_> {
    /// A link from `from` to `to`: by title where that is unambiguous, else by path or address.
    pub fn link_text(&self, from: Node, to: Node) -> String {
        let summary = self.summary(to);
        match self.wiki_target(from, to, &[&summary.title, summary.bare_path()]) {
            Some(target) => format!("[[{target}]]"),
            None => encode(&self.address(to).to_string()),
        }
    }

    /// The first of `names` that leads from `from` to `to`, with a domain before it where needed.
    pub(crate) fn wiki_target(&self, from: Node, to: Node, names: &[&str]) -> Option<String> {
        let prefix = if self.domain(from) == self.domain(to) {
            String::new()
        } else {
            format!("{}:", self.domain(to))
        };
        let mut written = names.iter().map(|name| format!("{prefix}{name}"));
        written.find(|target| {
            let probe = engram_model::Engram::parse("", format!("[[{target}]]").as_bytes());
            matches!(&probe.summary().links[..], [link]
                if link.label.is_none() && self.resolve(from, link) == Target::Engram(to))
        })
    }

    /// A new target for `link`, in the form in which it was written. `was` is the engram that it
    /// pointed at before a change, and `from` and `to` are the two ends in this graph, after it.
    pub(crate) fn respell(
        &self,
        link: &Link,
        was: &engram_model::Summary,
        from: Node,
        to: Node,
    ) -> String {
        let now = self.summary(to);
        let address = self.address(to).to_string();
        let is_wiki = matches!(link.form, LinkForm::Wiki | LinkForm::Embed);
        if Address::parse(&link.target).is_some() {
            let scheme = link.target.split("://").next().unwrap_or("engram");
            let address = address.replacen("engram", scheme, 1);
            return if is_wiki { address } else { encode(&address) };
        }
        let same_domain = self.domain(from) == self.domain(to);
        let dotted = |path: String| {
            if link.target.starts_with("./") && !path.starts_with("..") {
                format!("./{path}")
            } else {
                path
            }
        };
        let beside = dotted(relative(self.summary(from).folder(), &now.path));
        if !is_wiki {
            return encode(&match link.target.starts_with('/') {
                _ if !same_domain => address,
                true => format!("/{}", now.path),
                false => beside,
            });
        }
        let name = match link.target.split_once(':') {
            Some((domain, name)) if self.domain_named(domain).is_some() => name.trim(),
            _ => &link.target,
        };
        let extension = if strip_md(name).is_some() { ".md" } else { "" };
        let bare = fold(strip_md(name).unwrap_or(name));
        let path = format!("{}{extension}", now.bare_path());
        let preferred = if name == was.title
            || (bare == fold(&was.title) && name != was.stem() && extension.is_empty())
        {
            now.title.clone()
        } else if was.aliases.iter().any(|alias| fold(alias) == bare) {
            name.to_owned()
        } else if name.starts_with('.') && same_domain {
            let bare = strip_md(&beside).unwrap_or(&beside);
            format!(
                "{}{bare}{extension}",
                if bare.starts_with('.') { "" } else { "./" }
            )
        } else if bare == fold(was.stem()) {
            format!("{}{extension}", now.stem())
        } else if bare == fold(&was.permalink) && extension.is_empty() {
            now.permalink.clone()
        } else if bare.contains('/') && slug(&bare) != slug(&was.title) {
            path.clone()
        } else {
            now.title.clone()
        };
        // Beside an anchor, a `#` in the name would be read as the start of that anchor.
        let names = [&*preferred, &path, &now.path];
        let skipped = usize::from(link.anchor.is_some() && preferred.contains('#'));
        self.wiki_target(from, to, &names[skipped..])
            .unwrap_or(address)
    }
}

/// Escapes what would end a markdown link's target. Letters of every script stay readable.
pub(crate) fn encode(target: &str) -> String {
    let piece = |c: char| {
        if c.is_ascii() {
            utf8_percent_encode(c.encode_utf8(&mut [0; 4]), IN_URL).to_string()
        } else {
            c.into()
        }
    };
    target.chars().map(piece).collect()
}
