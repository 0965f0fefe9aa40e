//! The timeouts and the limit on connections.
//!
//! A test shortens the timeout that it is about, and makes the others outlast it.

use std::{
    io::{BufRead, BufReader, ErrorKind, Read, Write},
    net::TcpStream,
    time::Duration,
};

use engram_web::{Accounts, Right, ServeOptions, Server};

use crate::support::{GIVE_UP_AFTER, Site, assert_contains};

const SHORT: Duration = Duration::from_millis(300);
const ENDLESS: Duration = Duration::from_hours(1);
/// How long a test watches for something that must not happen. It is well above [`SHORT`], and
/// above the age at which a connection can be closed to make room.
const A_WHILE: Duration = Duration::from_millis(1500);

const HEALTH_CHECK: &str = "GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n";
const OK: &str = "HTTP/1.1 200 OK";
const FORM_TYPE: &str = "Content-Type: application/x-www-form-urlencoded\r\n";

fn site(adjust: impl FnOnce(&mut ServeOptions)) -> Site {
    let site = Site::new().with_account("keeper", &[("kb", Right::Admin)]);
    site.serve_with(|options| {
        options.header_timeout = ENDLESS;
        options.body_timeout = ENDLESS;
        options.send_timeout = ENDLESS;
        adjust(options);
    })
}

/// A raw connection to the site's server.
struct Socket {
    reader: BufReader<TcpStream>,
}

impl Socket {
    /// Connects, and sends `text`.
    fn open(site: &Site, text: &str) -> Self {
        let stream = TcpStream::connect(site.url.strip_prefix("http://").unwrap()).unwrap();
        stream.set_read_timeout(Some(GIVE_UP_AFTER)).unwrap();
        let mut socket = Self {
            reader: BufReader::new(stream),
        };
        socket.send(text);
        socket
    }

    /// Opens a request to which the server has attended, and whose body of one byte is missing.
    fn in_mid_request(site: &Site) -> Self {
        let token = site.agent("keeper").header_lines();
        let head = format!(
            "POST /api/hooks/stop HTTP/1.1\r\nHost: localhost\r\n{token}\
             Expect: 100-continue\r\nContent-Length: 1\r\n\r\n"
        );
        let mut socket = Self::open(site, &head);
        assert_eq!(socket.status_line(), "HTTP/1.1 100 Continue");
        socket
    }

    fn send(&mut self, text: &str) {
        self.reader.get_mut().write_all(text.as_bytes()).unwrap();
    }

    /// Reads up to the next status line, and returns it.
    fn status_line(&mut self) -> String {
        for line in (&mut self.reader).lines() {
            let line = line.unwrap();
            if line.starts_with("HTTP/") {
                return line;
            }
        }
        panic!("the connection closed with no answer");
    }

    /// Returns what arrives until the server closes the connection, and fails if it never does.
    fn read_until_closed(mut self) -> String {
        let mut bytes = Vec::new();
        if let Err(error) = self.reader.read_to_end(&mut bytes) {
            assert_eq!(error.kind(), ErrorKind::ConnectionReset);
        }
        String::from_utf8_lossy(&bytes).into_owned()
    }

    fn assert_open_and_silent(&mut self) {
        self.reader
            .get_ref()
            .set_read_timeout(Some(A_WHILE))
            .unwrap();
        let kind = self.reader.fill_buf().unwrap_err().kind();
        assert!(
            matches!(kind, ErrorKind::WouldBlock | ErrorKind::TimedOut),
            "{kind}"
        );
        self.reader
            .get_ref()
            .set_read_timeout(Some(GIVE_UP_AFTER))
            .unwrap();
    }
}

#[test]
fn a_client_that_sends_nothing_is_disconnected() {
    let site = site(|options| options.header_timeout = SHORT);
    assert_eq!(Socket::open(&site, "").read_until_closed(), "");
}

#[test]
fn a_client_that_never_finishes_its_headers_is_disconnected() {
    let site = site(|options| options.header_timeout = SHORT);
    let socket = Socket::open(&site, "GET /health HTTP/1.1\r\nHost: loc");
    assert_eq!(socket.read_until_closed(), "");
}

#[test]
fn a_connection_that_stays_idle_after_an_answer_is_closed() {
    let site = site(|options| options.header_timeout = A_WHILE);
    assert_contains(&Socket::open(&site, HEALTH_CHECK).read_until_closed(), OK);
}

#[test]
fn a_connection_serves_several_requests() {
    let site = site(|_| {});
    let mut socket = Socket::open(&site, HEALTH_CHECK);
    assert_eq!(socket.status_line(), OK);
    socket.send(HEALTH_CHECK);
    assert_eq!(socket.status_line(), OK);
}

#[test]
fn a_body_that_never_arrives_ends_the_connection_on_every_kind_of_route() {
    let site = site(|options| options.body_timeout = SHORT);
    let cookie = site.person("keeper").header_lines();
    let token = site.agent("keeper").header_lines();
    for (target, credential, status) in [
        ("POST /sign-in", "", 408),
        ("GET /health", "", 408),
        ("POST /maintenance", &cookie, 408),
        ("POST /mcp", &token, 408),
        ("POST /api/hooks/start", &token, 408),
        ("POST /maintenance", "", 401),
        // These are refused at once, without waiting for the body.
        ("POST /mcp", "", 401),
        ("POST /nowhere", "", 404),
    ] {
        let request = format!(
            "{target} HTTP/1.1\r\nHost: localhost\r\n{credential}{FORM_TYPE}\
             Content-Length: 100\r\n\r\nname="
        );
        let answer = Socket::open(&site, &request).read_until_closed();
        assert!(
            answer.starts_with(&format!("HTTP/1.1 {status}")),
            "{target}: {answer}"
        );
    }
}

#[test]
fn a_stranger_whose_body_never_arrives_is_disconnected_whatever_the_timeout() {
    let site = site(|_| {});
    let head = "POST /sign-in HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100\r\n\r\n";
    assert_contains(
        &Socket::open(&site, head).read_until_closed(),
        "HTTP/1.1 408",
    );
}

#[test]
fn a_client_that_never_reads_its_answer_loses_its_place() {
    let site = site(|options| {
        options.send_timeout = SHORT;
        options.max_connections = 1;
    });
    // Each quotation mark takes five bytes in HTML, which makes a page larger than the buffers of
    // both sockets.
    site.write("kb/reflections/PACT.md", &"\"".repeat(3_000_000));
    let cookie = site.person("keeper").header_lines();
    let request = format!("GET /pages/kb/PACT.md HTTP/1.1\r\nHost: localhost\r\n{cookie}\r\n");
    let mut deaf = Socket::open(&site, &request);
    assert_eq!(deaf.status_line(), OK);

    assert_eq!(Socket::open(&site, HEALTH_CHECK).status_line(), OK);

    let is_complete = deaf.read_until_closed().contains("</html>");
    assert!(!is_complete, "the whole page fitted into the buffers");
}

#[test]
fn a_request_that_works_for_longer_than_every_timeout_is_answered() {
    let site = site(|options| {
        options.header_timeout = A_WHILE;
        options.body_timeout = A_WHILE;
        options.send_timeout = A_WHILE;
    });
    let person = site.person("keeper");
    let grant = [("domain", "kb"), ("name", ""), ("right", "read")];

    let reply = std::thread::scope(|scope| {
        // The request has to wait for the lock on the accounts, which this holds.
        let request = Accounts::update(site.memory().home(), |_| {
            let request = scope.spawn(|| person.post("/people", &grant));
            std::thread::sleep(2 * A_WHILE);
            Ok(request)
        });
        request.unwrap().join().unwrap()
    });

    assert_eq!(reply.status, 303);
}

#[test]
fn idle_clients_make_room_for_one_that_has_a_request() {
    let site = site(|options| options.max_connections = 2);
    for sent in ["", "GET /hea", HEALTH_CHECK] {
        let _idle: Vec<Socket> = (0..3).map(|_| Socket::open(&site, sent)).collect();
        let status = Socket::open(&site, HEALTH_CHECK).status_line();
        assert_eq!(status, OK, "the idle clients sent {sent:?}");
    }
}

#[test]
fn a_client_beyond_the_limit_waits_and_cuts_no_request_short() {
    let site = site(|options| options.max_connections = 1);
    let mut busy = Socket::in_mid_request(&site);

    let mut waiting = Socket::open(&site, HEALTH_CHECK);
    waiting.assert_open_and_silent();

    busy.send("x");
    assert_eq!(busy.status_line(), OK);
    assert_eq!(waiting.status_line(), OK);
}

#[test]
fn stopping_closes_idle_connections_and_finishes_requests() {
    let mut site = site(|_| {});
    let idle = Socket::open(&site, "");
    let mut busy = Socket::in_mid_request(&site);

    std::thread::scope(|scope| {
        scope.spawn(|| site.stop());
        assert_eq!(idle.read_until_closed(), "");
        busy.send("x");
        assert_eq!(busy.status_line(), OK);
    });
}

#[test]
fn a_limit_of_no_connections_is_refused() {
    let site = Site::new();
    let mut options = ServeOptions::new(site.options());
    options.listen.set_port(0);
    options.max_connections = 0;
    assert_contains(
        &Server::bind(options).unwrap_err().to_string(),
        "max_connections",
    );
}
