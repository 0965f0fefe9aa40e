//! Writes a link so that it resolves to the engram that is meant.

use engram_model::{
    Address, Engram, Link, LinkForm, Summary, Wikilinks,
    text::{fold, slug, strip_md},
};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use crate::{
    graph::Graph,
    node::{Node, Target},
    paths::relative,
    portable::names_file,
    resolve::without_vault,
    routes,
};

/// The characters that would end a markdown link's target or change its meaning.
const ESCAPED_IN_URL: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'(')
    .add(b')')
    .add(b'<')
    .add(b'>')
    .add(b'#')
    .add(b'%')
    .add(b'"');

impl Graph<'_> {
    /// Returns a new target for `link`, in the form in which it was written.
    ///
    /// `old_ends` are the link's holder and its target before a change. `from` and `to` are those
    /// two in this graph, which shows the state after the change.
    pub(crate) fn respell(
        &self,
        link: &Link,
        old_ends: [&Summary; 2],
        from: Node,
        to: Node,
    ) -> String {
        let [_, old] = old_ends;
        let new = self.summary(to);
        let address = self.address(to).to_string();
        let is_wiki = matches!(link.form, LinkForm::Wiki | LinkForm::Embed | LinkForm::Tag);
        if Address::parse(&link.target).is_some() {
            let scheme = link.target.split("://").next().unwrap_or("engram");
            let address = address.replacen("engram", scheme, 1);
            return if is_wiki { address } else { encode(&address) };
        }
        if is_wiki {
            self.respell_wikilink(link, old, from, to)
                .unwrap_or(address)
        } else if self.domain(from) != self.domain(to) {
            encode(&address)
        } else if link.form == LinkForm::Canvas {
            new.path.replace('\\', "\\\\").replace('"', "\\\"")
        } else if let Some(target) = routes::respell(link, old_ends, [self.summary(from), new]) {
            encode(&target)
        } else if link.target.starts_with('/') {
            encode(&format!("/{}", new.path))
        } else {
            encode(&self.relative_target(link, from, to))
        }
    }

    /// Returns a target that names `to` by the kind of name that the wikilink used for `old`, or
    /// by path if that name would lead elsewhere.
    fn respell_wikilink(&self, link: &Link, old: &Summary, from: Node, to: Node) -> Option<String> {
        let new = self.summary(to);
        let style = self.summary(from).traits.dialect.wikilinks();
        if style == Wikilinks::LabelFirst
            && names_file(&link.target, old)
            && self.domain(from) == self.domain(to)
        {
            let vault = &link.target[..link.target.len() - without_vault(&link.target).len()];
            return Some(format!("{vault}{}", self.file_name_for(to)?));
        }
        let name = match link.target.split_once(':') {
            Some((domain, name)) if self.domain_named(domain).is_some() => name.trim(),
            _ => &link.target,
        };
        let extension = strip_md(name).map_or("", |_| &new.path[new.bare_path().len()..]);
        let folded = fold(strip_md(name).unwrap_or(name));
        let path = format!("{}{extension}", new.bare_path());
        let is_title = name == old.title
            || (folded == fold(&old.title) && name != old.stem() && extension.is_empty());

        // A link that gave both the title and the file's name must go on giving the file's name.
        let needs_file_name = style == Wikilinks::ByFile
            && self.domain(from) == self.domain(to)
            && folded == fold(old.stem())
            && fold(new.stem()) != fold(&new.title);
        if is_title
            && needs_file_name
            && let Some(target) = self.file_name_for(to)
        {
            let shows_target =
                link.form == LinkForm::Wiki && link.label.is_none() && link.anchor.is_none();
            let can_be_label = !new.title.contains(['[', ']', '|']);
            return Some(if shows_target && can_be_label {
                format!("{target}|{}", new.title)
            } else {
                target.to_owned()
            });
        }

        let is_alias = old.aliases.iter().any(|alias| fold(alias) == folded);
        let preferred = if is_title || (style == Wikilinks::ByPageName && !is_alias) {
            new.title.clone()
        } else if is_alias && !names_file(name, old) {
            name.to_owned()
        } else if name.starts_with('.') && self.domain(from) == self.domain(to) {
            let relative = self.relative_target(link, from, to);
            let relative = strip_md(&relative).unwrap_or(&relative);
            let dot = if relative.starts_with('.') { "" } else { "./" };
            format!("{dot}{relative}{extension}")
        } else if folded == fold(old.stem()) {
            format!("{}{extension}", new.stem())
        } else if folded == fold(&old.permalink) && extension.is_empty() {
            new.permalink.clone()
        } else if folded.contains('/') && slug(&folded) != slug(&old.title) {
            path.clone()
        } else {
            new.title.clone()
        };

        // Beside an anchor, a `#` in the name would be read as the start of that anchor.
        if link.anchor.is_some() && preferred.contains('#') {
            self.wiki_target(from, to, &[&path, &new.path])
        } else {
            self.wiki_target(from, to, &[&preferred, &path, &new.path])
        }
    }

    /// Returns the path from `from` to `to`, with a leading `./` if `link` has one.
    fn relative_target(&self, link: &Link, from: Node, to: Node) -> String {
        let path = relative(self.summary(from).folder(), &self.summary(to).path);
        let needs_dot = link.target.starts_with("./") || link.form == LinkForm::Import;
        if needs_dot && !path.starts_with("..") {
            format!("./{path}")
        } else {
            path
        }
    }

    /// Returns the first of `names` that leads from `from` to `to` as a wikilink's target, with a
    /// domain before it where needed.
    pub(crate) fn wiki_target(&self, from: Node, to: Node, names: &[&str]) -> Option<String> {
        for &name in names {
            let target = if self.domain(from) == self.domain(to) {
                name.to_owned()
            } else {
                format!("{}:{name}", self.domain(to))
            };
            // A name may hold `|`, `#` or `]]`, so only the parser can say how it would be read.
            let conventions = self.summary(from).traits.dialect.into();
            let probe = Engram::parse_as("", format!("[[{target}]]").as_bytes(), &conventions);
            if let [link] = &probe.summary().links[..]
                && link.label.is_none()
                && self.resolve(from, link) == Target::Engram(to)
            {
                return Some(target);
            }
        }
        None
    }
}

/// Escapes what would end a markdown link's target. Letters of every script stay readable.
pub(crate) fn encode(target: &str) -> String {
    let mut encoded = String::with_capacity(target.len());
    let mut buffer = [0; 4];
    for character in target.chars() {
        if character.is_ascii() {
            let text = character.encode_utf8(&mut buffer);
            encoded.extend(utf8_percent_encode(text, ESCAPED_IN_URL));
        } else {
            encoded.push(character);
        }
    }
    encoded
}
