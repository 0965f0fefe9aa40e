//! Limits how often a password can be guessed.

use std::{net::IpAddr, time::Duration};

use engram_store::plumbing::Board;

use crate::{error::WebError, secret};

/// How long an attempt counts against its account and its address.
const WINDOW: Duration = Duration::from_secs(300);
const MAX_ATTEMPTS_PER_ACCOUNT: usize = 5;
/// This limit is higher because a whole office can share one address.
const MAX_ATTEMPTS_PER_PEER: usize = 100;
const PREFIX: &str = "attempt/";

/// The recent attempts to sign in that have not succeeded, on whatever server. Each is a notice with
/// the address that it came from.
#[derive(Default)]
pub(crate) struct Throttle(pub(crate) Board);

impl Throttle {
    /// Returns whether an attempt is allowed, and counts it if so. It is counted before the others
    /// are, so that many attempts at once can't get past the limit.
    pub(crate) fn admit(&self, account: &str, peer: IpAddr) -> Result<bool, WebError> {
        let prefix = prefix_for(account);
        let key = format!("{prefix}{}", secret::random());
        self.0.put(&key, &peer, WINDOW)?;
        let attempts: Vec<(String, IpAddr)> = self.0.list(PREFIX)?;
        let by_account = attempts
            .iter()
            .filter(|(key, _)| key.starts_with(&prefix))
            .count();
        let by_peer = attempts.iter().filter(|(_, other)| *other == peer).count();
        let is_allowed = by_account <= MAX_ATTEMPTS_PER_ACCOUNT && by_peer <= MAX_ATTEMPTS_PER_PEER;
        if !is_allowed {
            self.0.remove(&key)?;
        }
        Ok(is_allowed)
    }

    /// Forgets the attempts for an account whose owner has signed in.
    pub(crate) fn forgive(&self, account: &str) -> Result<(), WebError> {
        for (key, _) in self.0.list::<IpAddr>(&prefix_for(account))? {
            self.0.remove(&key)?;
        }
        Ok(())
    }
}

/// A name from a stranger can have any length, or be a password, so only its digest is kept.
fn prefix_for(account: &str) -> String {
    format!("{PREFIX}{}/", secret::digest(account))
}

#[cfg(test)]
mod tests {
    use std::net::Ipv4Addr;

    use super::*;

    const PEER: IpAddr = IpAddr::V4(Ipv4Addr::new(192, 0, 2, 1));
    const OTHER_PEER: IpAddr = IpAddr::V4(Ipv4Addr::new(192, 0, 2, 2));

    #[test]
    fn an_account_is_blocked_for_every_address_until_it_is_forgiven() {
        let throttle = Throttle::default();
        for _ in 0..MAX_ATTEMPTS_PER_ACCOUNT {
            assert!(throttle.admit("ada", PEER).unwrap());
        }
        assert!(!throttle.admit("ada", OTHER_PEER).unwrap());

        throttle.forgive("ada").unwrap();

        assert!(throttle.admit("ada", PEER).unwrap());
    }

    #[test]
    fn an_address_that_tries_many_accounts_is_blocked_alone() {
        let throttle = Throttle::default();
        for number in 0..MAX_ATTEMPTS_PER_PEER {
            assert!(throttle.admit(&format!("account-{number}"), PEER).unwrap());
        }
        assert!(!throttle.admit("ada", PEER).unwrap());
        assert!(throttle.admit("ada", OTHER_PEER).unwrap());
    }
}
