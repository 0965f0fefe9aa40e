//! The `users` commands, which manage the accounts of a shared instance.

use std::{
    collections::BTreeMap,
    io::{self, IsTerminal},
};

use clap::Subcommand;
use engram_loop::Memory;
use engram_web::{AccountInfo, Accounts, DeviceLink, Right, WebError};
use serde_json::json;

use crate::{
    failure::{Failure, Outcome},
    global::Global,
    output::{
        self,
        Style::{Bold, Dim, Plain},
        Text,
    },
};

/// Some shells put this before the text that they pipe.
const BYTE_ORDER_MARK: char = '\u{FEFF}';

#[derive(Subcommand)]
pub(crate) enum Users {
    /// Show the accounts, their rights, and which domains are shared
    List,
    /// Add a person, whose password is asked for or read from stdin
    Add {
        /// The account
        name: String,
        /// Add an agent, which has a token and no password
        #[arg(long)]
        agent: bool,
        /// Let this person add, disable and remove accounts on the pages
        #[arg(long, conflicts_with = "agent")]
        admin: bool,
    },
    /// Make a person an administrator of the accounts, or disable an account
    #[command(group = clap::ArgGroup::new("state").required(true).multiple(true))]
    Set {
        /// The account
        name: String,
        /// Whether this person may add, disable and remove accounts on the pages
        #[arg(long, group = "state")]
        admin: Option<bool>,
        /// Whether the account's password and tokens are refused
        #[arg(long, group = "state")]
        disabled: Option<bool>,
    },
    /// Remove an account
    Remove {
        /// The account
        name: String,
    },
    /// Give a person a new password
    Password {
        /// The account
        name: String,
    },
    /// Show a new token, once, in place of the account's old one
    Token {
        /// The account
        name: String,
        /// Leave it with no token
        #[arg(long)]
        revoke: bool,
    },
    /// Link an account to the GitHub user who enters a code there, such as an agent's bot
    Link {
        /// The account
        name: String,
    },
    /// Take an account's link to GitHub away
    Unlink {
        /// The account
        name: String,
    },
    /// Give an account a right in a domain
    Grant {
        /// The account
        name: String,
        /// The domain
        #[arg(value_name = "DOMAIN")]
        within: String,
        /// comment, read, write, curate or admin; each includes those before it
        right: Right,
    },
    /// Take an account's own right in a domain away
    Revoke {
        /// The account
        name: String,
        /// The domain
        #[arg(value_name = "DOMAIN")]
        within: String,
    },
    /// Give every account a right in a domain
    Share {
        /// The domain
        #[arg(value_name = "DOMAIN")]
        within: String,
        /// comment, read, write, curate or admin
        #[arg(default_value = "read")]
        right: Right,
    },
    /// Leave a domain to those who were granted a right, as it is at first
    Private {
        /// The domain
        #[arg(value_name = "DOMAIN")]
        within: String,
    },
}

impl Users {
    pub(crate) fn run(self, global: &Global) -> Outcome {
        // Opening is what notices a domain that has moved, so it must precede reading accounts.
        let memory = global.open()?;
        if let Self::Link { name } = &self
            && !global.dry_run
        {
            return link_to_github(global, &memory, name);
        }
        let password = match self {
            Self::Add { agent: false, .. } | Self::Password { .. } => Some(read_password()?),
            _ => None,
        };
        if global.dry_run || matches!(self, Self::List) {
            // The change is made to a copy that is not saved, so a token made here is no good.
            let mut accounts = Accounts::load(memory.home())?;
            self.apply(&mut accounts, &memory, password.as_deref())?;
            return show_accounts(global, &accounts, &memory);
        }
        let (token, accounts) =
            Accounts::update_as(memory.home(), &memory.scope().actor, |accounts| {
                let token = self.apply(accounts, &memory, password.as_deref())?;
                Ok((token, accounts.clone()))
            })?;
        match token {
            Some(token) => {
                output::note("this token is shown only once");
                global.show_line(&json!({ "token": token }), &token)
            }
            None => show_accounts(global, &accounts, &memory),
        }
    }

    /// Changes `accounts` as the command says, and returns the token if it makes one.
    fn apply(
        &self,
        accounts: &mut Accounts,
        memory: &Memory,
        password: Option<&str>,
    ) -> Result<Option<String>, WebError> {
        let mut token = None;
        match self {
            Self::List | Self::Link { .. } => {}
            Self::Unlink { name } => accounts.unlink_github(name)?,
            Self::Set {
                name,
                admin,
                disabled,
            } => {
                if let Some(is_administrator) = *admin {
                    accounts.set_administrator(name, is_administrator)?;
                }
                if let Some(is_disabled) = *disabled {
                    accounts.set_disabled(name, is_disabled)?;
                }
            }
            Self::Add { name, agent, admin } => {
                accounts.add(name, password)?;
                if *admin {
                    accounts.set_administrator(name, true)?;
                }
                if *agent {
                    token = Some(accounts.new_token(name)?);
                }
            }
            Self::Remove { name } => accounts.remove(name)?,
            Self::Password { name } => accounts.set_password(name, password.unwrap_or_default())?,
            Self::Token { name, revoke } => {
                if *revoke {
                    accounts.revoke_token(name)?;
                } else {
                    token = Some(accounts.new_token(name)?);
                }
            }
            Self::Grant {
                name,
                within,
                right,
            } => accounts.grant(name, memory.root(within)?, Some(*right))?,
            Self::Revoke { name, within } => accounts.grant(name, memory.root(within)?, None)?,
            Self::Share { within, right } => accounts.share(memory.root(within)?, Some(*right)),
            Self::Private { within } => accounts.share(memory.root(within)?, None),
        }
        Ok(token)
    }
}

fn link_to_github(global: &Global, memory: &Memory, account: &str) -> Outcome {
    let link = DeviceLink::start(memory.home(), account)?;
    output::note(format!(
        "as the GitHub user that `{account}` is to be, open {} and enter {}",
        link.url(),
        link.code()
    ));
    let login = link.finish(&memory.scope().actor)?;
    global.show_line(
        &json!({ "name": account, "github": login }),
        &format!("{account} is {login} on GitHub."),
    )
}

/// Asks for a password twice on a terminal, and otherwise reads it from the first line of stdin.
fn read_password() -> Result<String, Failure> {
    if !io::stdin().is_terminal() {
        let mut line = String::new();
        io::stdin().read_line(&mut line)?;
        let password = line
            .trim_start_matches(BYTE_ORDER_MARK)
            .trim_end_matches(['\r', '\n']);
        return Ok(password.to_owned());
    }
    let password = rpassword::prompt_password("Password: ")?;
    let repeated = rpassword::prompt_password("Again: ")?;
    if password != repeated {
        return Err(Failure::usage("the two differ; try again"));
    }
    Ok(password)
}

/// Prints each account with its rights, and then whether each domain is shared.
fn show_accounts(global: &Global, accounts: &Accounts, memory: &Memory) -> Outcome {
    let list = accounts.list(memory);
    let mut shared = BTreeMap::new();
    for (domain, folder) in memory.roots() {
        shared.insert(domain, accounts.shared(folder));
    }
    global.show(&json!({ "accounts": list, "shared": shared }), |text| {
        for account in &list {
            render_account(account, text);
        }
        for (domain, right) in &shared {
            match right {
                Some(right) => text.line(Dim, format!("{domain} is shared: {right}")),
                None => text.line(Dim, format!("{domain} is private")),
            }
        }
    })
}

fn render_account(account: &AccountInfo, text: &mut Text) {
    let kind = if account.agent { "agent" } else { "person" };
    let token = if account.has_token { ", token" } else { "" };
    let role = if account.is_administrator {
        ", administrator"
    } else {
        ""
    };
    let state = if account.is_disabled {
        ", disabled"
    } else {
        ""
    };
    let github = account
        .github
        .as_ref()
        .map(|login| format!(", {login} on GitHub"))
        .unwrap_or_default();
    text.put(Bold, &account.name);
    text.put(Dim, format!("  {kind}{role}{state}{token}{github}    "));
    let mut rights = Vec::new();
    for (domain, right) in &account.rights {
        rights.push(format!("{domain}: {right}"));
    }
    if rights.is_empty() {
        text.line(Plain, "no rights yet; see `engram users grant`");
    } else {
        text.line(Plain, rights.join(", "));
    }
}
