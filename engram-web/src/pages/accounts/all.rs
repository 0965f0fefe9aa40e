//! The page on which the instance's administrator adds, disables and removes people and agents.

use askama::Template;
use axum::{http::HeaderMap, response::Response};

use super::{
    site_url,
    tokens::{self, TokenList},
    update,
};
use crate::{
    accounts::{AccountEvent, AccountInfo, Accounts},
    error::WebError,
    html::{FormTokens, Paged, Pager, Receipt, Secret, Tab},
    pages::visit::{Answer, Visit},
    refusal::Refusal,
    secret,
};

/// What the token is called that a new agent gets.
const FIRST_TOKEN: &str = "first";

#[derive(Template)]
#[template(path = "accounts.html")]
struct AccountsPage<'a> {
    tokens: &'a FormTokens,
    form_href: String,
    entered_name: &'a str,
    rows: Vec<Row<'a>>,
    pager: Pager,
    log: Paged<AccountEvent>,
    problem: Option<&'a Refusal>,
}

struct Row<'a> {
    account: AccountInfo,
    is_invited: bool,
    /// A person looks after their own tokens, so only an agent's are here.
    token_list: Option<TokenList<'a>>,
}

pub(crate) async fn show(visit: Visit) -> Result<Response, Refusal> {
    visit
        .respond(Tab::Accounts, |visit| accounts_page(visit, None))
        .await
}

pub(crate) async fn act(visit: Visit, headers: HeaderMap) -> Result<Response, Refusal> {
    let handler = move |visit: &Visit| {
        require_administrator(visit)?;
        match apply(visit, &site_url(&headers)) {
            Ok(receipt) => Ok(visit.done(receipt, visit.keeping_page(Tab::Accounts.path()))),
            Err(refusal) => accounts_page(visit, Some(&refusal)),
        }
    };
    visit.respond(Tab::Accounts, handler).await
}

fn require_administrator(visit: &Visit) -> Result<(), Refusal> {
    let message = "only an administrator of this instance manages its accounts; ask one to";
    visit
        .visitor
        .manages_accounts
        .then_some(())
        .ok_or_else(|| Refusal::forbidden(message))
}

fn accounts_page(visit: &Visit, problem: Option<&Refusal>) -> Result<Answer, Refusal> {
    require_administrator(visit)?;
    let memory = &visit.visitor.memory;
    let accounts = visit.app.accounts()?;
    let Paged { items, pager } = visit.paging.page_of("accounts", accounts.list(memory));
    let rows = items.into_iter().map(|account| Row {
        is_invited: accounts.is_invited(&account.name),
        token_list: account
            .agent
            .then(|| TokenList::of(visit, &accounts, &account.name)),
        account,
    });
    let is_adding = visit.fields.get("action").starts_with("add-");
    let page = AccountsPage {
        tokens: &visit.tokens,
        form_href: visit.keeping_page(Tab::Accounts.path()),
        entered_name: if is_adding {
            visit.entered("name", "")
        } else {
            ""
        },
        rows: rows.collect(),
        pager,
        log: visit
            .paging
            .page_of("log", AccountEvent::about(memory.home(), None)?),
        problem,
    };
    Answer::form("Accounts", &page, problem)
}

fn apply(visit: &Visit, site_url: &str) -> Result<Receipt, Refusal> {
    let name = &visit.fields.get("name").trim().to_lowercase();
    match visit.fields.get("action") {
        "add-person" => {
            // Nobody knows this password, so the account opens only through its invitation.
            let code = update(visit, |accounts| {
                accounts.add(name, Some(&secret::random()))?;
                accounts.invite(name)
            })?;
            Ok(invitation_receipt(name, &code, site_url))
        }
        "add-agent" => {
            let token = update(visit, |accounts| {
                accounts.add(name, None)?;
                accounts.add_named_token(name, FIRST_TOKEN)
            })?;
            Ok(tokens::receipt_with(&token, site_url))
        }
        "invite" => Ok(invitation_receipt(
            name,
            &update(visit, |accounts| accounts.invite(name))?,
            site_url,
        )),
        "make-token" if !visit.app.accounts()?.is_person(name) => {
            tokens::make(visit, name, site_url)
        }
        "revoke-token" => tokens::revoke(visit, name),
        action => {
            let state = update(visit, |accounts| {
                let state = change_state(accounts, action, name)?;
                accounts.require_an_administrator()?;
                Ok(state)
            })?;
            Ok(Receipt::new(format!("{name} is {state}.")))
        }
    }
}

/// Carries out `action`, and returns what the account then is.
fn change_state(
    accounts: &mut Accounts,
    action: &str,
    name: &str,
) -> Result<&'static str, WebError> {
    let (outcome, state) = match action {
        "disable" => (accounts.set_disabled(name, true), "disabled"),
        "enable" => (accounts.set_disabled(name, false), "enabled"),
        "promote" => (accounts.set_administrator(name, true), "an administrator"),
        "demote" => (
            accounts.set_administrator(name, false),
            "no longer an administrator",
        ),
        "remove" => (
            accounts.keeping_domains_administered(|accounts| accounts.remove(name)),
            "removed",
        ),
        _ => return Err(WebError::Invalid(Refusal::unknown_action().message)),
    };
    outcome.map(|()| state)
}

fn invitation_receipt(name: &str, code: &str, site_url: &str) -> Receipt {
    let mut receipt = Receipt::new(format!(
        "Send this link to {name}. It works once, within seven days, and is not shown again."
    ));
    receipt.secrets.push(Secret {
        label: "The link".into(),
        line: format!("{site_url}/invitation?code={code}"),
    });
    receipt
}
