//! Who is signed in, and who has tried too often. Both are forgotten when the server stops.

use std::{
    collections::HashMap,
    net::IpAddr,
    time::{Duration, Instant},
};

use crate::secret;

pub(crate) const LIFETIME: Duration = Duration::from_secs(14 * 86_400);
pub(crate) const THROTTLE: Duration = Duration::from_secs(300);

#[derive(Clone)]
pub(crate) struct Session {
    /// The account and its password's hash at sign-in; none for the one person of a server with no accounts.
    pub(crate) account: Option<(String, String)>,
    pub(crate) csrf: String,
    started: Instant,
}

#[derive(Default)]
pub(crate) struct Sessions {
    /// The one-time sign-in, until it is used.
    pub(crate) code: Option<String>,
    open: HashMap<String, Session>,
    tries: Vec<(Instant, String, IpAddr)>,
}

impl Sessions {
    /// Gives the cookie's value.
    pub(crate) fn start(&mut self, account: Option<(String, String)>) -> String {
        self.open
            .retain(|_, session| session.started.elapsed() < LIFETIME);
        let cookie = secret::random();
        self.open.insert(
            secret::digest(&cookie),
            Session {
                account,
                csrf: secret::random(),
                started: Instant::now(),
            },
        );
        cookie
    }

    pub(crate) fn get(&self, cookie: &str) -> Option<Session> {
        self.open
            .get(&secret::digest(cookie))
            .filter(|session| session.started.elapsed() < LIFETIME)
            .cloned()
    }

    pub(crate) fn end(&mut self, csrf: &str) {
        self.open.retain(|_, session| session.csrf != csrf);
    }

    /// Counts a try before it is checked, so that many at once can't get past the limit.
    pub(crate) fn may_try(&mut self, name: &str, peer: IpAddr) -> bool {
        self.tries.retain(|(at, ..)| at.elapsed() < THROTTLE);
        let name = secret::digest(name);
        let is_free = self.tries.iter().filter(|own| own.1 == name).count() < 5
            && self.tries.iter().filter(|own| own.2 == peer).count() < 100;
        self.tries
            .extend(is_free.then(|| (Instant::now(), name, peer)));
        is_free
    }

    pub(crate) fn forgive(&mut self, name: &str) {
        let name = secret::digest(name);
        self.tries.retain(|own| own.1 != name);
    }
}
