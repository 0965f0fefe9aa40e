//! Limits how often a password can be guessed.

use std::{
    net::IpAddr,
    time::{Duration, Instant},
};

use crate::secret;

/// How long an attempt counts against its account and its address.
const WINDOW: Duration = Duration::from_secs(300);
const MAX_ATTEMPTS_PER_ACCOUNT: usize = 5;
/// This limit is higher because a whole office can share one address.
const MAX_ATTEMPTS_PER_PEER: usize = 100;

/// The recent attempts to sign in that have not succeeded.
#[derive(Default)]
pub(crate) struct Throttle {
    attempts: Vec<Attempt>,
}

struct Attempt {
    time: Instant,
    /// A name from a stranger can have any length, so only its digest is kept.
    account_digest: String,
    peer: IpAddr,
}

impl Throttle {
    /// Returns whether an attempt is allowed, and counts it if so. It is counted before its
    /// password is checked, so that many attempts at once can't get past the limit.
    pub(crate) fn admit(&mut self, account: &str, peer: IpAddr) -> bool {
        self.attempts
            .retain(|attempt| attempt.time.elapsed() < WINDOW);
        let account_digest = secret::digest(account);
        let by_account = self.count(|attempt| attempt.account_digest == account_digest);
        let by_peer = self.count(|attempt| attempt.peer == peer);
        if by_account >= MAX_ATTEMPTS_PER_ACCOUNT || by_peer >= MAX_ATTEMPTS_PER_PEER {
            return false;
        }
        self.attempts.push(Attempt {
            time: Instant::now(),
            account_digest,
            peer,
        });
        true
    }

    /// Forgets the attempts for an account whose owner has signed in.
    pub(crate) fn forgive(&mut self, account: &str) {
        let account_digest = secret::digest(account);
        self.attempts
            .retain(|attempt| attempt.account_digest != account_digest);
    }

    fn count(&self, matches: impl Fn(&Attempt) -> bool) -> usize {
        self.attempts
            .iter()
            .filter(|attempt| matches(attempt))
            .count()
    }
}

#[cfg(test)]
mod tests {
    use std::net::Ipv4Addr;

    use super::*;

    const PEER: IpAddr = IpAddr::V4(Ipv4Addr::new(192, 0, 2, 1));
    const OTHER_PEER: IpAddr = IpAddr::V4(Ipv4Addr::new(192, 0, 2, 2));

    #[test]
    fn an_account_is_blocked_for_every_address_until_it_is_forgiven() {
        let mut throttle = Throttle::default();
        for _ in 0..MAX_ATTEMPTS_PER_ACCOUNT {
            assert!(throttle.admit("ada", PEER));
        }
        assert!(!throttle.admit("ada", OTHER_PEER));

        throttle.forgive("ada");

        assert!(throttle.admit("ada", PEER));
    }

    #[test]
    fn an_address_that_tries_many_accounts_is_blocked_alone() {
        let mut throttle = Throttle::default();
        for number in 0..MAX_ATTEMPTS_PER_PEER {
            assert!(throttle.admit(&format!("account-{number}"), PEER));
        }
        assert!(!throttle.admit("ada", PEER));
        assert!(throttle.admit("ada", OTHER_PEER));
    }
}
