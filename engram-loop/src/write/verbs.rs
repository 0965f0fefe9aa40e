//! The verbs that change engrams.

use engram_graph::{Destination, NewEngram, Part, Plan};
use engram_model::{
    Date, Engram, Status, Value,
    text::{count, excerpt, fold},
};
use engram_sweep::{Finding, Rule};

use super::{Writer, Written, commit::Planned};
use crate::{Error, Evolve, Verb};

/// One edit in place.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Edit {
    /// Adds lines at the end.
    Append(String),
    /// Adds lines, the second text, at the end of the section that the first names.
    AppendToSection(String, String),
    /// Replaces the first text, which must stand exactly once, by the second.
    Replace(String, String),
    /// Replaces what stands under a heading.
    ReplaceSection(String, String),
    /// Sets a frontmatter field.
    Set(String, Value),
    /// Removes a frontmatter field.
    Unset(String),
    /// Adds a tag.
    AddTag(String),
}

/// What takes the place of a superseded engram.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Successor {
    /// An engram to be written.
    New(NewEngram),
    /// The engram with this id.
    Existing(String),
}

impl Edit {
    fn apply(&self, engram: &mut Engram) -> Result<(), Error> {
        Ok(match self {
            Self::Append(text) => engram.append(text),
            Self::AppendToSection(heading, text) => engram.append_to_section(heading, text),
            Self::Replace(old, new) => engram.replace(old, new),
            Self::ReplaceSection(heading, text) => engram.replace_section(heading, text),
            Self::Set(key, value) if key == "tags" => engram.set(
                key,
                Value::List(value.tags().into_iter().map(Value::Text).collect()),
            ),
            Self::Set(key, value) => engram.set(key, value.clone()),
            Self::Unset(key) => engram.unset(key),
            Self::AddTag(tags) => Value::from(tags.as_str())
                .tags()
                .iter()
                .try_for_each(|tag| engram.add_tag(tag)),
        }?)
    }
}

impl Writer<'_> {
    /// Writes a new engram, and names the existing ones that are most like it.
    pub fn write(&self, domain: &str, new: &NewEngram) -> Result<Written, Error> {
        let domain = &self.memory.domain(domain)?.name;
        let mut written = self.plan(Verb::Write, |plan| {
            Ok((
                Some(plan.create(domain, new)?),
                format!("write {}", excerpt(&new.title, 100)),
            ))
        })?;
        match self.memory.similar_to(new, &written) {
            Ok(similar) => written.similar = similar,
            Err(error) => written
                .warnings
                .push(format!("similar engrams were not looked for: {error}")),
        }
        Ok(written)
    }

    /// Edits an engram in place. This is how to correct what was never true.
    pub fn edit(&self, id: &str, edits: &[Edit]) -> Result<Written, Error> {
        self.change(Verb::Edit, "edit", id, |plan, node| {
            let engram = plan.edit(node)?;
            edits.iter().try_for_each(|edit| edit.apply(engram))?;
            let graph = plan.graph();
            let (old, new) = (graph.summary(node), plan.edit(node)?.summary());
            let claims = |other| other != node && fold(&graph.summary(other).permalink) == fold(&new.permalink);
            if old.permalink != new.permalink && graph.nodes_in(graph.domain(node)).any(claims) {
                return Err(Error::Invalid(format!("another engram has the permalink `{}`; choose another", new.permalink)));
            }
            if (&old.title, &old.permalink) != (&new.title, &new.permalink) && !plan.graph().inbound(node).is_empty() {
                plan.warn("its title or permalink changed, which can break links to it; `move` retitles and repairs them");
            }
            Ok(None)
        })
    }

    /// Records that an engram was checked today and still holds.
    pub fn verify(&self, id: &str) -> Result<Written, Error> {
        let mut written = self.change(Verb::Edit, "verify", id, |plan, node| {
            let stamp = plan.signature().stamp();
            let engram = plan.edit(node)?;
            let has_entries = engram
                .field("verified")
                .is_some_and(|field| matches!(field.value, Value::Map(_) | Value::List(_)));
            if has_entries {
                engram.push("verified", stamp)
            } else {
                engram.set("verified", stamp)
            }?;
            Ok(None)
        })?;
        if let Some((address, path)) = written
            .address
            .as_ref()
            .zip(written.path.clone())
            .filter(|_| !self.dry_run)
        {
            let noted = self
                .memory
                .note_verified(address.domain(), path, written.change.clone());
            written.warnings.extend(
                noted
                    .err()
                    .map(|why| format!("reports against it still stand: {why}")),
            );
        }
        Ok(written)
    }

    /// Gives an engram a retired status. With `on`, its window closes the day before.
    pub fn retire(&self, id: &str, status: &str, on: Option<Date>) -> Result<Written, Error> {
        let status = Status::new(status);
        if !status.is_retired() {
            return Err(Error::Invalid(format!(
                "`{status}` retires nothing; use one of {}",
                Status::RETIRED.join(", ")
            )));
        }
        self.change(Verb::Edit, "retire", id, |plan, node| {
            if status.is_superseded() && plan.graph().successors(node).is_empty() {
                plan.warn("no successor is linked; `supersede` does both in one step");
            }
            plan.retire(node, &status, on)?;
            Ok(None)
        })
    }

    /// Silences one finding until its evidence changes. `which` is its line or scope, where the engram
    /// has several of that rule.
    pub fn ack(
        &self,
        id: &str,
        rule: &'static Rule,
        which: Option<&str>,
        note: Option<&str>,
    ) -> Result<Written, Error> {
        let address = self
            .memory
            .with_graph(|graph| Ok(graph.address(self.memory.find(graph, id, &self.domains)?)))?;
        let evolve = Evolve {
            domains: vec![address.domain().to_owned()],
            rules: vec![rule],
            ..Evolve::default()
        };
        let mut findings = self.memory.evolve(&evolve)?.report.findings;
        findings.retain(|f| {
            f.address == address
                && which.is_none_or(|which| which == f.scope || which == f.line.to_string())
        });
        let scope = match &findings[..] {
            [finding] => finding.scope.as_str(),
            [] => {
                return Err(Error::Invalid(format!(
                    "{address} has no such open {} finding; the sweep lists those that it has",
                    rule.name
                )));
            }
            several => {
                let each =
                    |f: &Finding| format!("\n  line {}, scope {}: {}", f.line, f.scope, f.evidence);
                let list: String = several.iter().take(20).map(each).collect();
                return Err(Error::Invalid(format!(
                    "{address} has several {} findings; name one by its line or scope:{list}",
                    rule.name
                )));
            }
        };
        self.change(
            Verb::Edit,
            &format!("acknowledge {} on", rule.name),
            id,
            |plan, node| {
                let (by, at) = (plan.signature().actor.as_str(), plan.signature().today);
                let entry = [("rule", rule.name.into()), ("scope", scope.into())]
                    .into_iter()
                    .chain(note.map(|note| ("note", note.into())));
                plan.edit(node)?.push(
                    "evolve_ack",
                    Value::map(entry.chain([("by", by.into()), ("at", at.into())])),
                )?;
                Ok(None)
            },
        )
    }

    /// Replaces a fact that once held and no longer does, from the day `on` (today if absent).
    pub fn supersede(
        &self,
        id: &str,
        by: &Successor,
        on: Option<Date>,
        keep: &[Part],
    ) -> Result<Written, Error> {
        self.change(Verb::Supersede, "supersede", id, |plan, node| {
            let successor = match by {
                Successor::New(new) => engram_graph::Successor::New(new.clone()),
                Successor::Existing(id) => engram_graph::Successor::Existing(
                    self.memory
                        .find(plan.graph(), id, &self.domains)
                        .or_else(|_| self.memory.find(plan.graph(), id, &[]))?,
                ),
            };
            Ok(Some(plan.supersede(
                node,
                &successor,
                on.unwrap_or(plan.signature().today),
                keep,
            )?))
        })
    }

    /// Moves bullets or sections into a new engram.
    pub fn split(&self, id: &str, title: &str, parts: &[Part]) -> Result<Written, Error> {
        self.change(Verb::Split, "split", id, |plan, node| {
            Ok(Some(plan.split(node, title, parts)?))
        })
    }

    /// Retitles or relocates an engram, and repairs every link to it.
    pub fn relocate(&self, id: &str, to: &Destination) -> Result<Written, Error> {
        let mut to = to.clone();
        to.domain = to
            .domain
            .map(|name| self.memory.domain(&name).map(|domain| domain.name.clone()))
            .transpose()?;
        self.change(Verb::Relocate, "move", id, |plan, node| {
            Ok(Some(plan.relocate(node, &to)?))
        })
    }

    /// Deletes an engram, and names the links that this breaks. With `purge`, its text also leaves the
    /// history and the index, and the deletion can't be undone.
    pub fn delete(&self, id: &str, purge: bool) -> Result<Written, Error> {
        if purge && self.memory.scope.is_agent {
            return Err(Error::Forbidden(
                "a purge can't be undone, so it is a person's to run".into(),
            ));
        }
        let mut written = self.change(Verb::Delete, "delete", id, |plan, node| {
            let (graph, inbound) = (plan.graph(), plan.graph().inbound(node));
            for edge in inbound.iter().take(50) {
                plan.warn(format!(
                    "this breaks the link in {}/{}:{}",
                    graph.domain(edge.from),
                    graph.summary(edge.from).path,
                    edge.link.line
                ));
            }
            if inbound.len() > 50 {
                plan.warn(format!(
                    "this breaks {} more",
                    count(inbound.len() - 50, "link")
                ));
            }
            plan.delete(node)?;
            Ok(None)
        })?;
        if let (true, Some(address), Some(path)) =
            (purge && !self.dry_run, &written.address, &written.path)
        {
            let domain = self.memory.domain(address.domain())?;
            self.memory
                .shared
                .history
                .purge(domain.folder.root(), path)?;
            domain.index.reset()?;
            domain.vectors.purge(&domain.refresh()?.snapshot)?;
            written.diff.clear();
            written.warnings.push(
                "the text is gone from engram's history and index; git and backups keep their own copies"
                    .into(),
            );
        }
        Ok(written)
    }

    /// Applies the mechanical findings until none is left, as one change. It needs no model or index.
    pub fn fix(&self, evolve: &Evolve) -> Result<Written, Error> {
        let memory = self.memory;
        let mut sweep = memory.sweep(evolve)?;
        if sweep
            .domains
            .iter()
            .any(|domain| memory.scope.writes(domain))
        {
            sweep.domains.retain(|domain| memory.scope.writes(domain));
        }
        sweep.max_fixes = evolve.limit;
        sweep.unfixed = memory
            .run
            .iter()
            .flat_map(|run| run.protected.clone())
            .collect();
        self.commit(Verb::Fix, || {
            let (mut corpora, warnings) = memory.corpora(&sweep.domains)?;
            let fixed = sweep.fix_beside(&mut corpora, &memory.scope.actor, &|domain, path| {
                memory.holds(domain, path)
            });
            Ok(Planned {
                changes: fixed.changes,
                written: Written {
                    fixed: fixed.findings,
                    warnings,
                    ..Written::default()
                },
                undoes: None,
            })
        })
    }

    /// A change that starts from one engram. `make` gives an address if the result is about another.
    fn change(
        &self,
        verb: Verb,
        action: &str,
        id: &str,
        make: impl Fn(&mut Plan<'_>, engram_graph::Node) -> Result<Option<engram_model::Address>, Error>,
    ) -> Result<Written, Error> {
        self.plan(verb, |plan| {
            let (graph, node) = (plan.graph(), self.target(plan, id)?);
            let address = make(plan, node)?.unwrap_or_else(|| graph.address(node));
            Ok((
                Some(address),
                format!("{action} {}", excerpt(&graph.summary(node).title, 100)),
            ))
        })
    }
}
