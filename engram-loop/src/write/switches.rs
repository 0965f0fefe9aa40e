//! The changes of a manifest: those that switch a process on, and its replacement.

use engram_learn::plumbing::{BOOKS_PATH, Books, STARTER_STATE, STATE_PATH, starter_types};
use engram_model::{Manifest, Value};
use engram_reflect::{PACT, STARTER_PACT};

use super::{
    commit::Subject,
    guard::Purpose,
    writer::{Writer, Written},
};
use crate::{Error, Verb, domain::Domain};

impl Writer<'_> {
    /// Switches Reflection on, and writes a starter pact if there is none. In a team domain this
    /// machine becomes the loop's home.
    pub fn start_reflection(&self, domain: Option<&str>) -> Result<Written, Error> {
        let domain = self.caller.named_or_only(domain)?;
        self.plan(Verb::Configure, Some(domain), |plan| {
            let manifest = plan.edit_file(&domain.name, Manifest::PATH)?;
            manifest.set("reflection", switched_on())?;
            if crate::share::is_team_domain(domain)? && manifest.field("reflection_home").is_none()
            {
                let Some(url) = &self.caller.shared.config.settings.public_url else {
                    return Err(Error::invalid(
                        "a team domain's pages live in one place; name this one with `engram \
                         config set public_url URL`",
                    ));
                };
                manifest.set("reflection_home", url.as_str())?;
            }
            let pact = plan.edit_file(&domain.name, PACT)?;
            if pact.text().is_empty() {
                pact.append(STARTER_PACT)?;
            }
            Ok(Subject::new(None, "switch Reflection on"))
        })
    }

    /// Switches the handover on, and makes the state and the ledger if there are none. With
    /// `is_required`, each session must leave a journal entry.
    pub fn start_handover(
        &self,
        domain: Option<&str>,
        is_required: bool,
    ) -> Result<Written, Error> {
        let domain = self.caller.named_or_only(domain)?;
        self.plan(Verb::Configure, Some(domain), |plan| {
            let manifest = plan.edit_file(&domain.name, Manifest::PATH)?;
            if is_required {
                manifest.set("journal", "required")?;
            } else if !domain.manifest().is_on("journal") {
                manifest.set("journal", switched_on())?;
            }
            let state = plan.edit_file(&domain.name, STATE_PATH)?;
            if state.text().is_empty() {
                state.append(STARTER_STATE)?;
            }
            Books::start(plan.edit_file(&domain.name, BOOKS_PATH)?)?;
            Ok(Subject::new(None, "switch the handover on"))
        })
    }

    /// Switches all four learning processes on. Unless the manifest chooses the types that take
    /// feedback, it lists the usual ones, with those that `write` and consolidation give.
    pub fn start_learning(&self, domain: Option<&str>) -> Result<Written, Error> {
        let domain = self.caller.named_or_only(domain)?;
        self.plan(Verb::Configure, Some(domain), |plan| {
            let manifest = plan.edit_file(&domain.name, Manifest::PATH)?;
            manifest.set("learn", switched_on())?;
            if manifest.field("learn_types").is_none() {
                let types = starter_types().map(Value::from).collect();
                manifest.set("learn_types", Value::List(types))?;
            }
            Ok(Subject::new(None, "switch learning on"))
        })
    }

    /// Replaces the whole manifest by `text`. This is the way to change one that is in a database.
    pub fn replace_manifest(&self, domain: Option<&str>, text: &str) -> Result<Written, Error> {
        let domain = self.caller.named_or_only(domain)?;
        if text.trim().is_empty() {
            return Err(Error::invalid(
                "the new manifest is empty; give its whole text",
            ));
        }
        self.plan(Verb::Configure, Some(domain), |plan| {
            plan.edit_file(&domain.name, Manifest::PATH)?
                .replace_all(text)?;
            Ok(Subject::new(None, "replace the manifest"))
        })
    }

    /// Names `url` as the place where the evolve loop of `domain` runs.
    pub(crate) fn propose_home(&self, domain: &Domain, url: &str) -> Result<Written, Error> {
        self.plan(Purpose::ProposeHome, Some(domain), |plan| {
            let manifest = plan.edit_file(&domain.name, Manifest::PATH)?;
            manifest.set("evolve_home", url)?;
            Ok(Subject::new(None, "propose a home for the evolve loop"))
        })
    }
}

fn switched_on() -> Value {
    Value::Literal("on".into())
}
