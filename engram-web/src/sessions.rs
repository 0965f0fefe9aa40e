//! Remembers who is signed in. The record is a file, so that a restart signs nobody out.
//!
//! It holds only digests of the cookies, so whoever reads it can't sign in with what they find.

use std::{collections::BTreeMap, time::Duration};

use engram_loop::Home;
use engram_store::plumbing::{DataDir, json};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{error::WebError, secret};

/// How long a sign-in lasts.
pub(crate) const SESSION_LIFETIME: Duration = Duration::from_hours(14 * 24);
/// How many sign-ins one account can have. A further one ends the oldest.
const MAX_SESSIONS_PER_ACCOUNT: usize = 20;

/// The file of sign-ins.
pub(crate) struct Sessions {
    data: DataDir,
}

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    /// The sessions, by their ids.
    sessions: BTreeMap<String, Session>,
}

/// One sign-in in one browser.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Session {
    /// This is `None` for the one person of a server with no accounts.
    pub(crate) login: Option<Login>,
    /// When it began, in seconds since 1970.
    started: i64,
    /// The browser and the system, by which a person recognises the sign-in.
    pub(crate) browser: String,
}

/// The account that a session belongs to.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Login {
    pub(crate) account: String,
    /// Stands for the account's password at sign-in. The session ends when that has changed, or the
    /// account has been disabled.
    credential_digest: String,
}

impl Sessions {
    pub(crate) fn of(home: &Home) -> Self {
        Self {
            data: home.data_dir(),
        }
    }

    /// Returns the id of the session whose cookie has this value.
    pub(crate) fn id_of(cookie: &str) -> String {
        secret::digest(cookie)
    }

    /// Returns the token that the session's forms carry, and that another site can't know.
    pub(crate) fn csrf_token_of(cookie: &str) -> String {
        secret::digest(&format!("form {cookie}"))
    }

    /// Returns the live sessions, by their ids.
    pub(crate) fn all(&self) -> Result<BTreeMap<String, Session>, WebError> {
        let stored: Stored = json::load(&self.data.sign_ins())?.unwrap_or_default();
        let mut sessions = stored.sessions;
        sessions.retain(|_, session| session.is_live());
        Ok(sessions)
    }

    /// Starts a session, and returns the value of its cookie.
    pub(crate) fn start(&self, login: Option<Login>, browser: String) -> Result<String, WebError> {
        let cookie = secret::random();
        let session = Session {
            login,
            started: Timestamp::now().as_second(),
            browser,
        };
        self.update(|sessions| {
            let mut of_account = Vec::from_iter(
                (sessions.iter())
                    .filter(|(_, other)| other.account() == session.account())
                    .map(|(id, other)| (other.started, id.clone())),
            );
            of_account.sort_unstable();
            for (_, id) in of_account.iter().rev().skip(MAX_SESSIONS_PER_ACCOUNT - 1) {
                sessions.remove(id);
            }
            sessions.insert(Self::id_of(&cookie), session);
        })?;
        Ok(cookie)
    }

    /// Ends each session of `account` whose id `is_meant`.
    pub(crate) fn end(
        &self,
        account: Option<&str>,
        is_meant: impl Fn(&str) -> bool,
    ) -> Result<(), WebError> {
        self.update(|sessions| {
            sessions.retain(|id, session| session.account() != account || !is_meant(id))
        })
    }

    /// Keeps the session `id` alive although its account has a new password.
    pub(crate) fn carry_over(&self, id: &str, login: Login) -> Result<(), WebError> {
        self.update(|sessions| {
            if let Some(session) = sessions.get_mut(id) {
                session.login = Some(login);
            }
        })
    }

    fn update(&self, change: impl FnOnce(&mut BTreeMap<String, Session>)) -> Result<(), WebError> {
        let file = self.data.sign_ins();
        let _lock = self.data.lock(&file.with_extension("lock"))?;
        let mut sessions = self.all()?;
        change(&mut sessions);
        Ok(self.data.save(&file, &Stored { sessions })?)
    }
}

impl Session {
    pub(crate) fn started_at(&self) -> Timestamp {
        Timestamp::from_second(self.started).unwrap_or_default()
    }

    fn account(&self) -> Option<&str> {
        self.login.as_ref().map(|login| login.account.as_str())
    }

    fn is_live(&self) -> bool {
        let age = Timestamp::now().as_second().saturating_sub(self.started);
        age < SESSION_LIFETIME.as_secs().cast_signed()
    }
}

impl Login {
    pub(crate) fn new(account: &str, credential: &str) -> Self {
        Self {
            account: account.to_owned(),
            credential_digest: secret::digest(credential),
        }
    }
}
