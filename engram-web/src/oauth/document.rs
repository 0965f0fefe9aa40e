//! Fetches the document that describes a client whose id is a URL.
//!
//! A stranger picks that URL. So the server connects only to public addresses, follows no redirect,
//! and limits the size and the time.

use std::{
    net::{IpAddr, Ipv4Addr},
    time::Duration,
};

use engram_store::plumbing::http;
use serde::Deserialize;
use url::Url;

use super::client::Client;
use crate::refusal::Refusal;

const TIMEOUT: Duration = Duration::from_secs(5);
const MAX_BYTES: u64 = 16 << 10;
/// The IPv4 networks that are not the public internet, each with the length of its prefix.
const SPECIAL_NETWORKS: [([u8; 4], u32); 13] = [
    ([0, 0, 0, 0], 8),
    ([10, 0, 0, 0], 8),
    ([100, 64, 0, 0], 10),
    ([127, 0, 0, 0], 8),
    ([169, 254, 0, 0], 16),
    ([172, 16, 0, 0], 12),
    ([192, 0, 0, 0], 24),
    ([192, 0, 2, 0], 24),
    ([192, 168, 0, 0], 16),
    ([198, 18, 0, 0], 15),
    ([198, 51, 100, 0], 24),
    ([203, 0, 113, 0], 24),
    ([224, 0, 0, 0], 3),
];

#[derive(Deserialize)]
struct Document {
    client_id: String,
    #[serde(flatten)]
    client: Client,
}

pub(super) fn fetch(id: &str) -> Result<Client, Refusal> {
    let is_usable = |url: Url| {
        url.scheme() == "https"
            && url.path() != "/"
            && url.username().is_empty()
            && url.fragment().is_none()
    };
    if !Url::parse(id).is_ok_and(is_usable) {
        return Err(Refusal::invalid(
            "the agent's id must be an HTTPS address with a path; tell its maker",
        ));
    }
    fetch_from(id, is_public)
}

fn fetch_from(id: &str, is_allowed: fn(IpAddr) -> bool) -> Result<Client, Refusal> {
    // The message says no more than this, so that nobody can map a network by it.
    let failed = || {
        Refusal::invalid(
            "the agent's description can't be fetched from a public address; try again, or give it a token",
        )
    };
    let response = http::client_for_addresses(is_allowed, TIMEOUT)
        .get(id)
        .header("Accept", "application/json")
        .call();
    let mut response = response
        .ok()
        .filter(|response| response.status() == 200)
        .ok_or_else(failed)?;
    let bytes = response
        .body_mut()
        .with_config()
        .limit(MAX_BYTES)
        .read_to_vec()
        .map_err(|_| failed())?;
    match serde_json::from_slice::<Document>(&bytes) {
        Ok(document) if document.client_id == id => Ok(document.client),
        _ => Err(Refusal::invalid(
            "the agent's description must name its own address and its redirect_uris; tell its maker",
        )),
    }
}

fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => !SPECIAL_NETWORKS.iter().any(|&(network, length)| {
            (address.to_bits() ^ Ipv4Addr::from(network).to_bits()).leading_zeros() >= length
        }),
        // Global addresses are those of 2000::/3, less the tunnels that wrap an IPv4 address, and
        // the range for documentation.
        IpAddr::V6(address) => match address.segments() {
            [0x2001, 0..=0x01FF | 0x0DB8, ..] | [0x2002, ..] => false,
            [first, ..] => (0x2000..0x4000).contains(&first),
        },
    }
}

#[cfg(test)]
mod tests {
    use std::{
        io::{BufRead, BufReader, Write},
        net::TcpListener,
    };

    use serde_json::json;

    use super::*;

    /// Serves one answer on loopback, which `answer` makes from the URL. Returns that URL.
    fn serve(answer: impl FnOnce(&str) -> (&'static str, String)) -> String {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/client.json", listener.local_addr().unwrap());
        let (status, body) = answer(&url);
        std::thread::spawn(move || {
            let (mut stream, _) = listener.accept().unwrap();
            BufReader::new(&stream)
                .lines()
                .map_while(Result::ok)
                .find(String::is_empty);
            write!(
                stream,
                "HTTP/1.1 {status}\r\nContent-Length: {}\r\n\r\n{body}",
                body.len()
            )
            .ok();
        });
        url
    }

    fn document(id: &str) -> String {
        json!({ "client_id": id, "client_name": "Planner", "redirect_uris": ["http://localhost/back"] }).to_string()
    }

    #[test]
    fn a_document_that_names_its_own_address_describes_the_client() {
        let url = serve(|url| ("200 OK", document(url)));
        let client = fetch_from(&url, |_| true).unwrap();
        assert_eq!(client.name(), "Planner");
        assert!(client.redirect("http://localhost:4000/back").is_some());
    }

    #[test]
    fn another_clients_document_a_redirect_and_a_large_answer_are_refused() {
        let urls = [
            serve(|_| ("200 OK", document("https://other.example/client.json"))),
            serve(|url| ("302 Found\r\nLocation: /moved", document(url))),
            serve(|url| ("200 OK", document(url) + &" ".repeat(MAX_BYTES as usize))),
        ];
        for url in urls {
            assert!(fetch_from(&url, |_| true).is_err());
        }
    }

    #[test]
    fn a_document_on_this_machine_is_not_fetched() {
        let url = serve(|url| ("200 OK", document(url)));
        assert!(fetch_from(&url, is_public).is_err());
        assert!(fetch_from(&url.replace("127.0.0.1", "localhost"), is_public).is_err());
        // The server answers only once, so neither attempt has reached it.
        assert!(fetch_from(&url, |_| true).is_ok());
    }

    #[test]
    fn only_addresses_of_the_internet_are_public() {
        let check = |text: &str| is_public(text.parse().unwrap());
        for address in [
            "10.1.2.3",
            "100.64.0.1",
            "169.254.0.7",
            "172.31.0.1",
            "255.255.255.255",
            "::1",
            "fd00::1",
            "::ffff:10.0.0.1",
            "2002:a00:1::",
        ] {
            assert!(!check(address), "{address}");
        }
        for address in ["172.32.0.1", "100.128.0.1", "2a00::1"] {
            assert!(check(address), "{address}");
        }
    }
}
