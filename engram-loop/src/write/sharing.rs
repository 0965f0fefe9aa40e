//! Shares domains through git, and settles the conflicts that this leaves.

use engram_model::{Conflict, Keep};
use engram_store::plumbing::Repository;

use super::writer::{Writer, Written};
use crate::{Action, Error, Exchanged, Verb, share};

impl Writer<'_> {
    /// Takes in the team's changes to the notes of the writer's domains, and sends out those made
    /// here. With no domain named, it shares each one that a repository with a remote tracks,
    /// unless its `autopush` is false.
    ///
    /// A domain that fails does not stop the others, and has a [`failure`](Exchanged::failure).
    pub fn share(&self) -> Result<Vec<Exchanged>, Error> {
        self.caller.operate("share", || {
            share::share(self.caller, &self.domains, self.dry_run, self.force)
        })
    }

    /// Settles the oldest conflict that a merge has left in an engram.
    pub fn settle_conflict(&self, id: &str, keep: Keep) -> Result<Written, Error> {
        self.change(
            Verb::Edit,
            "settle a conflict in",
            id,
            |plan, node| match plan.edit(node)?.settle_conflict(keep)? {
                None => Err(Error::invalid(format!("`{id}` lists no conflict"))),
                Some(Conflict::Deletion) if keep != Keep::AsIs => Err(Error::invalid(
                    "one side deleted this engram; keep it with `--keep as-is`, or delete it",
                )),
                Some(_) => Ok(None),
            },
        )
    }

    /// Has git merge the markdown files of the writer's domains with `command`, in this clone.
    /// Returns the names of the domains that lie in a repository.
    pub fn use_merge_driver(&self, command: &str) -> Result<Vec<String>, Error> {
        let mut names = Vec::new();
        for domain in self.caller.select(&self.domains)? {
            self.caller.access.permit(Action::Exchange, domain)?;
            if let Some(repository) = Repository::find(domain.folder.root())? {
                if !self.dry_run {
                    repository.use_merge_driver(command)?;
                }
                names.push(domain.name.clone());
            }
        }
        if names.is_empty() {
            return Err(Error::invalid(
                "no domain lies in a git repository; run `git init` first",
            ));
        }
        Ok(names)
    }
}
