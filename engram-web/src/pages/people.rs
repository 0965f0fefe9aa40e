//! The page on which a domain's administrator gives and takes rights.

use std::{collections::HashMap, path::Path};

use askama::Template;
use axum::response::Response;
use engram_loop::Action;

use super::visit::{Answer, Visit};
use crate::{
    accounts::{AccountEvent, Accounts, Right},
    error::WebError,
    fields::Fields,
    html::{FormTokens, Paged, Receipt, Tab},
    refusal::Refusal,
};

/// The name of the row that sets the right of every account.
const EVERYONE: &str = "";

#[derive(Template)]
#[template(path = "people.html")]
struct PeoplePage<'a> {
    tokens: &'a FormTokens,
    /// Where the form is sent.
    form_href: String,
    domains: Vec<DomainRights>,
    manages_accounts: bool,
    problem: Option<&'a Refusal>,
}

struct DomainRights {
    name: String,
    /// The repository on GitHub that also gives rights here.
    repository: Option<String>,
    /// The row for every account, and then one for each.
    everyone: Row,
    accounts: Paged<Row>,
    log: Paged<AccountEvent>,
}

struct Row {
    name: String,
    is_agent: bool,
    is_disabled: bool,
    /// The right that was granted in this row. Its name is empty if there is none.
    granted: String,
    /// The right that the menu starts on, which differs after a refusal.
    chosen: String,
    /// The greatest of the account's own right, the shared one and the one from GitHub.
    effective: Option<Right>,
    from_github: Option<Right>,
}

/// A row whose menu was changed.
struct Choice<'a> {
    domain: &'a str,
    name: &'a str,
    right: &'a str,
    /// The right that the row showed, if the form says so.
    shown: Option<&'a str>,
}

pub(crate) async fn show(visit: Visit) -> Result<Response, Refusal> {
    visit
        .respond(Tab::People, |visit| people_page(visit, None))
        .await
}

pub(crate) async fn change(visit: Visit) -> Result<Response, Refusal> {
    let handler = |visit: &Visit| {
        let choices = choices(&visit.fields);
        let memory = &visit.visitor.memory;
        let mut placed = Vec::new();
        for choice in &choices {
            placed.push((
                choice,
                memory.root(memory.require(Action::Administer, choice.domain)?)?,
            ));
        }
        match refuse_grant_to_oneself(visit, &placed).and_then(|()| save(visit, &placed)) {
            Ok(()) => Ok(visit.done(
                Receipt::new("The rights are saved."),
                visit.keeping_page(Tab::People.path()),
            )),
            Err(refusal) => people_page(visit, Some(&refusal)),
        }
    };
    visit.respond(Tab::People, handler).await
}

/// Whoever administers only by their right on GitHub must not make it outlast its removal there.
fn refuse_grant_to_oneself(visit: &Visit, placed: &[(&Choice<'_>, &Path)]) -> Result<(), Refusal> {
    let accounts = visit.app.accounts()?;
    let account = visit.visitor.account.as_deref().unwrap_or_default();
    for (choice, folder) in placed {
        let granted = accounts
            .granted_right(account, folder)
            .max(accounts.shared(folder));
        if choice.name.eq_ignore_ascii_case(account)
            && !choice.right.is_empty()
            && granted != Some(Right::Admin)
        {
            return Err(Refusal::forbidden(
                "your right comes from GitHub, so you can't grant yourself one here; ask another administrator",
            ));
        }
    }
    Ok(())
}

fn people_page(visit: &Visit, problem: Option<&Refusal>) -> Result<Answer, Refusal> {
    let memory = &visit.visitor.memory;
    let accounts = visit.app.accounts()?;
    let everyone = accounts.list(memory);
    let unsaved = if visit.is_form() {
        choices(&visit.fields)
    } else {
        Vec::new()
    };
    let mut domains = Vec::new();
    for (domain, folder) in memory.roots() {
        if !visit.app.is_shared || !memory.may(Action::Administer, domain) {
            continue;
        }
        let row = |name: &str| {
            let granted = granted_name(&accounts, name, folder);
            let choice = unsaved
                .iter()
                .find(|choice| choice.domain == domain && choice.name == name);
            Row {
                name: name.to_owned(),
                is_agent: false,
                is_disabled: false,
                chosen: choice.map_or_else(|| granted.clone(), |choice| choice.right.to_owned()),
                granted,
                effective: accounts.right(name, folder),
                from_github: accounts.right_from_github(name, folder),
            }
        };
        let rows = everyone.iter().map(|account| Row {
            is_agent: account.agent,
            is_disabled: account.is_disabled,
            ..row(&account.name)
        });
        domains.push(DomainRights {
            name: domain.to_owned(),
            repository: accounts.repository_of(folder).map(str::to_owned),
            everyone: row(EVERYONE),
            accounts: visit.paging.page_of(domain, rows.collect()),
            log: visit.paging.page_of(
                &format!("log-{domain}"),
                AccountEvent::about(memory.home(), Some(folder))?,
            ),
        });
    }
    let page = PeoplePage {
        tokens: &visit.tokens,
        form_href: visit.keeping_page(Tab::People.path()),
        domains,
        manages_accounts: visit.visitor.manages_accounts,
        problem,
    };
    Answer::form("People", &page, problem)
}

/// Saves every row that was changed, or none.
fn save(visit: &Visit, choices: &[(&Choice<'_>, &Path)]) -> Result<(), Refusal> {
    let memory = &visit.visitor.memory;
    if choices.is_empty() {
        return Err(Refusal::invalid(
            "no right was changed; choose another in one of the menus",
        ));
    }
    let is_saved = Accounts::update_as(memory.home(), &memory.scope().actor, |accounts| {
        let is_outdated = |(choice, folder): &(&Choice<'_>, &Path)| {
            choice
                .shown
                .is_some_and(|shown| shown != granted_name(accounts, choice.name, folder))
        };
        if choices.iter().any(is_outdated) {
            return Ok(false);
        }
        accounts.keeping_domains_administered(|accounts| {
            choices
                .iter()
                .try_for_each(|(choice, folder)| choice.apply(accounts, folder))
        })?;
        Ok(true)
    })?;
    is_saved.then_some(()).ok_or_else(Refusal::outdated)
}

/// Returns the rows that a form changes. It has `right:NAME:DOMAIN` and `shown:NAME:DOMAIN` for each
/// row, or else the `domain`, the `name` and the `right` of a single one.
fn choices(fields: &Fields) -> Vec<Choice<'_>> {
    if let (Some(name), Some(right)) = (fields.sent("name"), fields.sent("right")) {
        return vec![Choice {
            domain: fields.get("domain"),
            name,
            right,
            shown: None,
        }];
    }
    let values: HashMap<&str, &str> = fields.pairs().collect();
    let rows = fields.pairs().filter_map(|(field, right)| {
        let (name, domain) = field.strip_prefix("right:")?.split_once(':')?;
        let shown = values.get(&*format!("shown:{name}:{domain}")).copied();
        Some(Choice {
            domain,
            name,
            right,
            shown,
        })
    });
    rows.filter(|choice| choice.shown != Some(choice.right))
        .collect()
}

impl Choice<'_> {
    fn apply(&self, accounts: &mut Accounts, folder: &Path) -> Result<(), WebError> {
        let right = match self.right {
            "" => None,
            name => Some(
                name.parse()
                    .map_err(|cause: &str| WebError::Invalid(cause.into()))?,
            ),
        };
        if self.name == EVERYONE {
            accounts.share(folder, right);
            return Ok(());
        }
        accounts.grant(self.name, folder, right)
    }
}

fn granted_name(accounts: &Accounts, name: &str, folder: &Path) -> String {
    let right = if name == EVERYONE {
        accounts.shared(folder)
    } else {
        accounts.granted_right(name, folder)
    };
    right.map(|right| right.to_string()).unwrap_or_default()
}
