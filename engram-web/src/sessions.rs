//! Remembers who is signed in, until the server stops.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use crate::secret;

/// How long a sign-in lasts.
pub(crate) const SESSION_LIFETIME: Duration = Duration::from_hours(14 * 24);

/// The sessions of the people who have signed in.
pub(crate) struct Sessions {
    /// The code in the link of a server with no accounts, until it is used.
    sign_in_code: Option<String>,
    by_cookie_digest: HashMap<String, Session>,
}

/// One sign-in in one browser.
#[derive(Clone)]
pub(crate) struct Session {
    /// This is `None` for the one person of a server with no accounts.
    pub(crate) login: Option<Login>,
    /// The token that this session's forms carry, and that another site can't know.
    pub(crate) csrf_token: String,
    started: Instant,
}

/// The account that a session belongs to.
#[derive(Clone)]
pub(crate) struct Login {
    pub(crate) account: String,
    /// The password's hash at sign-in. The session ends when the account has another.
    pub(crate) password_hash: String,
}

impl Sessions {
    pub(crate) fn new(sign_in_code: Option<String>) -> Self {
        Self {
            sign_in_code,
            by_cookie_digest: HashMap::new(),
        }
    }

    /// Returns whether `given` is the sign-in code. If it is, the code never works again.
    pub(crate) fn redeem_code(&mut self, given: &str) -> bool {
        self.sign_in_code
            .take_if(|code| secret::is_same(code, given))
            .is_some()
    }

    /// Starts a session, and returns the value of its cookie.
    pub(crate) fn start(&mut self, login: Option<Login>) -> String {
        self.by_cookie_digest.retain(|_, session| session.is_live());
        let cookie = secret::random();
        let session = Session {
            login,
            csrf_token: secret::random(),
            started: Instant::now(),
        };
        self.by_cookie_digest
            .insert(secret::digest(&cookie), session);
        cookie
    }

    /// Returns the live session whose cookie has this value.
    pub(crate) fn get(&self, cookie: &str) -> Option<Session> {
        let session = self.by_cookie_digest.get(&secret::digest(cookie))?;
        session.is_live().then(|| session.clone())
    }

    /// Ends the session whose forms carry `csrf_token`.
    pub(crate) fn end(&mut self, csrf_token: &str) {
        self.by_cookie_digest
            .retain(|_, session| session.csrf_token != csrf_token);
    }
}

impl Session {
    fn is_live(&self) -> bool {
        self.started.elapsed() < SESSION_LIFETIME
    }
}
