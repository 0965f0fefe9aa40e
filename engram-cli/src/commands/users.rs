use std::io::{self, IsTerminal};

use clap::Subcommand;
use engram_loop::Memory;
use engram_web::{Accounts, Right, WebError};
use serde_json::json;

use crate::{
    Failure, Outcome,
    args::Global,
    output::{
        self,
        Style::{Bold, Dim, Plain},
    },
};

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

fn password() -> Result<String, Failure> {
    if !io::stdin().is_terminal() {
        let mut line = String::new();
        io::stdin().read_line(&mut line)?;
        return Ok(line
            .trim_start_matches('\u{FEFF}')
            .trim_end_matches(['\r', '\n'])
            .to_owned());
    }
    let (first, second) = (
        rpassword::prompt_password("Password: ")?,
        rpassword::prompt_password("Again: ")?,
    );
    if first == second {
        Ok(first)
    } else {
        Err(Failure::Usage("the two differ; try again".into()))
    }
}

impl Users {
    pub(super) fn run(self, global: &Global) -> Outcome {
        let memory = global.open()?;
        let password = matches!(self, Self::Add { agent: false, .. } | Self::Password { .. })
            .then(password)
            .transpose()?;
        let change = |accounts: &mut Accounts| {
            Ok((
                self.apply(accounts, &memory, password.as_deref())?,
                accounts.clone(),
            ))
        };
        let (token, accounts) = match global.dry_run || matches!(self, Self::List) {
            true => change(&mut Accounts::load(memory.home())?)?,
            false => Accounts::update(memory.home(), change)?,
        };
        if let Some(token) = token.filter(|_| !global.dry_run) {
            output::say("note", "this token is shown only once");
            return output::show(global, &json!({ "token": token }), |_, text| {
                _ = text.line(Plain, &token)
            });
        }
        let all = accounts.list(&memory);
        let shared: std::collections::BTreeMap<_, _> = memory
            .roots()
            .map(|(name, folder)| (name, accounts.shared(folder)))
            .collect();
        output::show(
            global,
            &json!({ "accounts": all, "shared": shared }),
            |_, text| {
                for own in &all {
                    let rights: Vec<_> = own
                        .rights
                        .iter()
                        .map(|(domain, right)| format!("{domain}: {right}"))
                        .collect();
                    text.put(Bold, &own.name)
                        .put(Dim, if own.agent { "  agent" } else { "  person" })
                        .put(Dim, if own.has_token { ", token  " } else { "  " });
                    text.line(
                        Plain,
                        if rights.is_empty() {
                            "no rights yet; see `engram users grant`".into()
                        } else {
                            rights.join(", ")
                        },
                    );
                }
                for (domain, right) in &shared {
                    text.line(
                        Dim,
                        right.map_or(format!("{domain} is private"), |right| {
                            format!("{domain} is shared: {right}")
                        }),
                    );
                }
            },
        )
    }

    /// Gives the token, if one is made.
    fn apply(
        &self,
        accounts: &mut Accounts,
        memory: &Memory,
        password: Option<&str>,
    ) -> Result<Option<String>, WebError> {
        match self {
            Self::List => {}
            Self::Add { name, agent } => {
                accounts.add(name, password)?;
                return agent.then(|| accounts.new_token(name)).transpose();
            }
            Self::Remove { name } => accounts.remove(name)?,
            Self::Password { name } => accounts.set_password(name, password.unwrap_or_default())?,
            Self::Token {
                name,
                revoke: false,
            } => return accounts.new_token(name).map(Some),
            Self::Token { name, revoke: true } => accounts.revoke_token(name)?,
            Self::Grant {
                name,
                within,
                right,
            } => accounts.grant(name, memory.root(within)?, Some(*right))?,
            Self::Revoke { name, within } => accounts.grant(name, memory.root(within)?, None)?,
            Self::Share { within, right } => accounts.share(memory.root(within)?, Some(*right)),
            Self::Private { within } => accounts.share(memory.root(within)?, None),
        }
        Ok(None)
    }
}
