//! Tells whether a URL's host is this machine.

use std::net::IpAddr;

/// Whether `host` is a name or an address of the loopback interface. What is sent there must not
/// pass through a proxy.
pub fn is_loopback(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    let last_label = host
        .trim_end_matches('.')
        .rsplit('.')
        .next()
        .unwrap_or(host);
    address.is_ok_and(|address| address.to_canonical().is_loopback())
        || last_label.eq_ignore_ascii_case("localhost")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_this_machine_is_loopback() {
        assert!(
            ["localhost", "app.LOCALHOST", "127.0.0.2", "[::1]"]
                .into_iter()
                .all(is_loopback)
        );
        assert!(
            !["localhost.example.com", "10.0.0.1", ""]
                .into_iter()
                .any(is_loopback)
        );
    }
}
