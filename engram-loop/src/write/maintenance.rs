//! The verbs that settle what the sweep finds: fix, acknowledge, and merge tags.

use engram_model::{
    Address, ChangeSet, FileChange, Level, Manifest, Value,
    text::{fold, is_word_char},
};
use engram_sweep::{Finding, Rule};

use super::{
    commit::{Planned, Subject},
    writer::{Writer, Written},
};
use crate::{
    Action, Error, Evolve, Verb,
    domain::Domain,
    ops::{
        evolve::{evolve, holds, plan_sweep, read_corpora},
        find::find,
    },
};

/// How many findings an error lists, when it is unclear which one is to be acknowledged.
const MAX_FINDINGS_SHOWN: usize = 20;
/// The field that holds the acknowledged findings.
const ACK_FIELD: &str = "evolve_ack";

impl Writer<'_> {
    /// Applies the mechanical findings until none is left, as one change. It needs no model or
    /// index.
    pub fn fix(&self, evolve: &Evolve) -> Result<Written, Error> {
        let caller = self.caller;
        let mut sweep = plan_sweep(caller, evolve)?;
        let fixable: Vec<String> = caller
            .domains_for(Action::Use(Verb::Fix))
            .map(|domain| domain.name.clone())
            .filter(|name| sweep.domains.contains(name))
            .collect();
        if fixable.is_empty() {
            // The actor is told why, whether or not there is anything to fix.
            for domain in caller.select(&evolve.domains)? {
                caller.access.require(Verb::Fix, Some(domain))?;
            }
        }
        sweep.domains = fixable;
        sweep.max_fixes = evolve.limit;
        if let Some(run) = caller.access.run() {
            sweep.protected_paths = run.protected.clone();
        }
        self.commit(Verb::Fix, None, || {
            let (mut corpora, warnings) = read_corpora(caller, &sweep.domains)?;
            // Even a mechanical fix would take a pinned text out of force.
            let mut sweep = sweep.clone();
            let engrams = corpora.iter().flat_map(|corpus| &corpus.engrams);
            let pinned = engrams.filter(|engram| super::pins::has_seal(engram));
            sweep
                .protected_paths
                .extend(pinned.map(|engram| engram.summary().path.clone()));
            let exists = |domain: &str, path: &str| holds(caller, domain, path);
            let fixed = sweep.fix_beside(&mut corpora, &caller.scope().actor, &exists);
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

    /// Silences one finding until its evidence changes. `which` is its line or scope, where the
    /// engram has several findings of that rule. A finding on a file that is no engram is
    /// acknowledged in the manifest.
    pub fn ack(
        &self,
        id: &str,
        rule: &'static Rule,
        which: Option<&str>,
        note: Option<&str>,
    ) -> Result<Written, Error> {
        let finding = self.open_finding(id, rule, which)?;
        let signature = self.caller.signature();
        let mut entry = vec![
            ("rule", rule.name.into()),
            ("scope", finding.scope.as_str().into()),
        ];
        if let Some(note) = note {
            entry.push(("note", note.into()));
        }
        entry.push(("by", signature.actor.as_str().into()));
        entry.push(("at", signature.today.into()));
        let entry = Value::map(entry);

        let action = format!("acknowledge {} on", rule.name);
        if finding.is_acknowledged_in_manifest {
            return self.plan(Verb::Configure, None, |plan| {
                let manifest = plan.edit_file(finding.address.domain(), Manifest::PATH)?;
                manifest.push(ACK_FIELD, entry.clone())?;
                Ok(Subject::new(None, format!("{action} {}", finding.path)))
            });
        }
        self.change(Verb::Edit, &action, id, |plan, node| {
            if finding.count > 1 {
                plan.warn(format!("this dismisses all {} cases", finding.count));
            }
            plan.edit(node)?.push(ACK_FIELD, entry.clone())?;
            Ok(None)
        })
    }

    /// Respells `old` as `new` everywhere, and records the alias in the manifest of each domain
    /// that had it.
    pub fn merge_tags(&self, old: &str, new: &str) -> Result<Written, Error> {
        let old = old.trim().trim_start_matches('#');
        let new = new.trim().trim_start_matches('#');
        if old == new || !is_tag(new) {
            return Err(Error::Invalid(format!(
                "`{new}` can't replace `{old}`; give another tag, of letters, digits, `-`, `_` and \
                 `/`"
            )));
        }
        let domains = self.caller.select(&self.domains)?;
        self.commit(Verb::MergeTags, None, || {
            let reason = format!("merge the tag {old} into {new}");
            let mut planned = Planned {
                changes: ChangeSet::new(reason, &self.caller.scope().actor),
                ..Planned::default()
            };
            for domain in &domains {
                self.plan_tag_merge(domain, old, new, &mut planned)?;
            }
            if planned.changes.is_empty() && planned.written.warnings.is_empty() {
                return Err(Error::Invalid(format!(
                    "no engram has the tag `{old}`; `engram tags list` shows the tags"
                )));
            }
            Ok(planned)
        })
    }

    /// Returns the one open finding of `rule` on the engram or file `id` that `which` picks.
    fn open_finding(
        &self,
        id: &str,
        rule: &'static Rule,
        which: Option<&str>,
    ) -> Result<Finding, Error> {
        let caller = self.caller.unpinned().pinned();
        let engram =
            caller.with_graph(|graph| Ok(graph.address(find(&caller, graph, id, &self.domains)?)));
        let domains = match &engram {
            Ok(address) => vec![address.domain().to_owned()],
            Err(_) => self.domains.clone(),
        };
        let is_on_it = |finding: &Finding| match &engram {
            Ok(address) => finding.address == *address,
            Err(_) => {
                let is_named = finding.path == id || finding.address.to_string() == id;
                is_named && finding.is_acknowledged_in_manifest
            }
        };
        let is_picked = |finding: &Finding| {
            which.is_none_or(|which| which == finding.scope || which == finding.line.to_string())
        };

        // The queue may show many findings as one, and the rule's own list shows each of them.
        let mut findings = Vec::new();
        for gathers_causes in [true, false] {
            let request = Evolve {
                domains: domains.clone(),
                rules: vec![rule],
                gathers_causes,
                ..Evolve::default()
            };
            findings = evolve(&caller, &request)?.report.findings;
            findings.retain(|finding| is_on_it(finding) && is_picked(finding));
            // A check lists errors one by one, so only their scope names many of them at once.
            findings.retain(|finding| {
                finding.count == 1 || finding.level != Level::Error || which == Some(&finding.scope)
            });
            if !findings.is_empty() {
                break;
            }
        }
        if findings.len() > 1 {
            return Err(several_findings(&findings[0].address, rule, &findings));
        }
        match findings.pop() {
            Some(finding) => Ok(finding),
            None => Err(Error::Invalid(format!(
                "{} has no such open {} finding; the sweep lists those that it has",
                engram?, rule.name
            ))),
        }
    }

    fn plan_tag_merge(
        &self,
        domain: &Domain,
        old: &str,
        new: &str,
        planned: &mut Planned,
    ) -> Result<(), Error> {
        let folded = fold(old);
        let mut has_changes = false;
        for engram in self.caller.engrams(domain)?.iter() {
            if !engram.all_tags().iter().any(|tag| fold(tag) == folded) {
                continue;
            }
            let mut edited = engram.clone();
            match edited.rename_tag(old, new) {
                Ok(()) => {
                    planned
                        .changes
                        .push(FileChange::update(&domain.name, engram, &edited));
                    has_changes = true;
                }
                Err(error) => {
                    let warning = format!("{} keeps the old tag: {error}", engram.summary().path);
                    planned.written.warnings.push(warning);
                }
            }
        }
        if has_changes {
            let before = domain.folder.read(Manifest::PATH)?;
            let manifest = Manifest::parse(before.as_deref().unwrap_or_default());
            let after = manifest.with_tag_alias(old, new)?.to_bytes();
            let file = FileChange::new(&domain.name, Manifest::PATH, before, Some(after));
            planned.changes.push(file);
        }
        Ok(())
    }
}

fn is_tag(text: &str) -> bool {
    let is_allowed = |character| is_word_char(character) || "-_/".contains(character);
    text.contains(char::is_alphabetic) && text.chars().all(is_allowed)
}

fn several_findings(address: &Address, rule: &Rule, findings: &[Finding]) -> Error {
    let mut message = format!(
        "{address} has several {} findings; name one by its line or scope:",
        rule.name
    );
    for Finding {
        line,
        scope,
        evidence,
        ..
    } in findings.iter().take(MAX_FINDINGS_SHOWN)
    {
        message += &format!("\n  line {line}, scope {scope}: {evidence}");
    }
    Error::Invalid(message)
}
