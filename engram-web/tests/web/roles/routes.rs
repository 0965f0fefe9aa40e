//! Tries every route of the pages, in a domain where the role has its right and in a private one.

use engram_web::Right::{self, Admin, Comment, Curate, Read, Write};

use super::role::{Role, assert_vault_seems_absent};
use crate::{
    guards::{page_routes, path_of},
    oauth::Agent,
    support::Reply,
};

/// What a route takes.
#[derive(Clone, Copy)]
enum Takes {
    SignIn,
    Right(Right),
    InstanceAdministrator,
}

/// Each route with what it takes to open it and to send its form. A route that is missing here
/// fails the test.
const ROUTES: &[(&str, Takes, Takes)] = {
    const ANYONE: Takes = Takes::SignIn;
    const READER: Takes = Takes::Right(Read);
    const WRITER: Takes = Takes::Right(Write);
    &[
        ("/", ANYONE, ANYONE),
        ("/engrams/{domain}/{*permalink}", READER, READER),
        ("/change/{domain}/{*permalink}", WRITER, WRITER),
        ("/drift/{domain}/{*permalink}", WRITER, WRITER),
        ("/files/{domain}", READER, READER),
        ("/domains", ANYONE, ANYONE),
        ("/domains/{domain}", READER, READER),
        ("/domains/{domain}/browse", READER, READER),
        ("/domains/{domain}/titles", READER, READER),
        ("/domains/{domain}/tags", WRITER, WRITER),
        ("/domains/{domain}/new", WRITER, WRITER),
        ("/domains/{domain}/history", READER, READER),
        ("/undo", WRITER, WRITER),
        ("/inbox", ANYONE, ANYONE),
        ("/maintenance", ANYONE, WRITER),
        ("/maintenance/dismiss", WRITER, WRITER),
        ("/pages", ANYONE, ANYONE),
        (
            "/pages/{domain}/{*page}",
            Takes::Right(Comment),
            Takes::Right(Comment),
        ),
        (
            "/arrange/{domain}",
            Takes::Right(Curate),
            Takes::Right(Curate),
        ),
        ("/learning", ANYONE, WRITER),
        ("/people", ANYONE, Takes::Right(Admin)),
        ("/account", ANYONE, ANYONE),
        ("/oauth/authorize", ANYONE, ANYONE),
        (
            "/accounts",
            Takes::InstanceAdministrator,
            Takes::InstanceAdministrator,
        ),
    ]
};

pub(super) fn check(role: &Role) {
    role.site.write("kb/picture.png", "plum");
    role.site.write("vault/picture.png", "zebra");
    for (method, route) in page_routes() {
        // Signing out is the role's last step.
        if route == "/sign-out" {
            continue;
        }
        let Some(&(_, to_open, to_send)) = ROUTES.iter().find(|(known, ..)| *known == route) else {
            panic!("say which right {route} takes");
        };
        let is_allowed = match if method == "GET" { to_open } else { to_send } {
            Takes::SignIn => true,
            Takes::Right(right) => role.has(right),
            Takes::InstanceAdministrator => false,
        };
        let reply = request(role, method, route, "kb", "plum");
        role.assert_no_leak(&reply);
        // A form here is too empty to act, so whoever is let through is told that it is invalid.
        let is_turned_away = reply.status == 403 || (reply.status == 404 && !role.has(Comment));
        assert_eq!(
            is_turned_away,
            !is_allowed,
            "{method} {route}: {}",
            reply.content()
        );
        if method == "GET" && is_allowed {
            reply.assert_served();
        }
        if matches!(to_send, Takes::Right(_)) && (method == "POST" || route.contains("{domain}")) {
            assert_vault_seems_absent(|domain| request(role, method, route, domain, "zebra"));
        }
    }
}

fn request(role: &Role, method: &str, route: &str, domain: &str, engram: &str) -> Reply {
    let path = path_of(route, domain, engram);
    match (method, route) {
        ("GET", "/files/{domain}") => role.person.get(&format!("{path}?name=picture.png")),
        ("GET", "/oauth/authorize") => role.person.get(&Agent::register(&role.site).request(&[])),
        ("GET", _) => role.person.get(&format!("{path}?action=edit")),
        (_, "/pages/{domain}/{*page}") => role.person.post(&path, &[("section", "Firing")]),
        (_, "/people") => role
            .person
            .post(&path, &[(&format!("right:nobody:{domain}"), "read")]),
        _ => role.person.post(
            &path,
            &[("domain", domain), ("action", "edit"), ("rule", "none")],
        ),
    }
}
