//! Lists, makes and revokes the tokens of one account.

use askama::Template;

use super::update;
use crate::{
    accounts::Accounts,
    html::{self, FormTokens, Receipt, Secret},
    pages::visit::Visit,
    refusal::Refusal,
};

/// Renders as an account's tokens, with the forms that revoke one and make another.
#[derive(Template)]
#[template(path = "tokens.html")]
pub(super) struct TokenList<'a> {
    form_tokens: &'a FormTokens,
    account: String,
    /// The name of each token, and when it was made.
    tokens: Vec<(&'a str, &'a str)>,
}

impl<'a> TokenList<'a> {
    pub(super) fn of(visit: &'a Visit, accounts: &'a Accounts, account: &str) -> Self {
        Self {
            form_tokens: &visit.tokens,
            account: account.to_owned(),
            tokens: accounts.tokens(account),
        }
    }
}

pub(super) fn make(visit: &Visit, account: &str, site_url: &str) -> Result<Receipt, Refusal> {
    let name = visit.fields.get("token").trim();
    let token = update(visit, |accounts| accounts.add_named_token(account, name))?;
    Ok(receipt_with(&token, site_url))
}

pub(super) fn revoke(visit: &Visit, account: &str) -> Result<Receipt, Refusal> {
    update(visit, |accounts| {
        accounts.revoke_named_token(account, visit.fields.get("token"))
    })?;
    Ok(Receipt::new("The token is revoked."))
}

/// Returns the receipt that shows a new token, with the lines that give it to an agent.
pub(super) fn receipt_with(token: &str, site_url: &str) -> Receipt {
    let mut receipt = Receipt::new("Copy the token now. It is not shown again.");
    receipt.secrets = vec![
        Secret {
            label: "The token".into(),
            line: token.to_owned(),
        },
        Secret {
            label: "For Claude Code, with no engram installed".into(),
            line: format!(
                "claude mcp add --transport http engram {site_url}/mcp --header \"Authorization: Bearer {token}\""
            ),
        },
        Secret {
            label: "For any agent that engram install has set up, in the shell that starts it"
                .into(),
            line: format!("export ENGRAM_REMOTE_URL={site_url} ENGRAM_REMOTE_TOKEN={token}"),
        },
    ];
    receipt
}
