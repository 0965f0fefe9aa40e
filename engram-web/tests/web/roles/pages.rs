//! What each right gives in a browser.

use engram_loop::Checksum;
use engram_web::Right::{Admin, Comment, Curate, Read, Write};

use super::role::{Role, assert_vault_seems_absent};
use crate::support::{GUIDE, assert_lacks};

pub(super) fn check(role: &Role) {
    check_which_pages_open(role);
    check_what_pages_show(role);
    check_reflection_forms(role);
    check_maintenance_and_people_forms(role);
    check_learning_forms(role);
    check_private_domain(role);
}

fn check_which_pages_open(role: &Role) {
    for path in [
        "/",
        "/?q=fires+kiln&as_of=2026-01-01",
        "/pages",
        "/maintenance",
        "/learning",
        "/people",
    ] {
        role.expect_served(role.person.get(path));
    }
    for (right, path) in [
        (Read, "/engrams/kb/plum"),
        (Read, "/engrams/kb/moved"),
        (Comment, GUIDE),
        (Curate, "/pages/kb/PACT.md"),
    ] {
        role.expect_served_from(right, role.person.get(path));
    }
}

fn check_what_pages_show(role: &Role) {
    for (right, path, text) in [
        (Read, "/maintenance", "last-runner"),
        (Write, "/maintenance", "keep or revert"),
        (Admin, "/people", "keeper"),
        (Comment, GUIDE, "out of date"),
    ] {
        let is_shown = role.person.get(path).text.contains(text);
        assert_eq!(is_shown, role.has(right), "{text:?} on {path}");
    }
    assert_lacks(&role.person.get("/engrams/kb/zebra-kiln").text, "Zebra");
    assert_lacks(&role.person.get("/pages/kb/..%2Fplum.md").text, "cone");
}

fn check_reflection_forms(role: &Role) {
    let comment = [
        ("action", "comment"),
        ("section", "Firing"),
        ("quote", "fires hot"),
        ("text", "Why?"),
    ];
    role.expect_served_from(Comment, role.person.post(GUIDE, &comment));
    role.expect_served_from(
        Write,
        role.site.edit_guide(&role.person, "It fires slowly."),
    );

    let version = Checksum::of("").to_string();
    let pact = [
        ("action", "edit"),
        ("version", &version),
        ("text", "Be brief."),
    ];
    role.expect_served_from(Curate, role.person.post("/pages/kb/PACT.md", &pact));
}

fn check_maintenance_and_people_forms(role: &Role) {
    role.expect_served_from(Write, role.person.post("/maintenance", &[("domain", "kb")]));
    let grant = [("domain", "kb"), ("name", "keeper"), ("right", "curate")];
    role.expect_served_from(Admin, role.person.post("/people", &grant));
}

fn check_learning_forms(role: &Role) {
    let learning = role.site.memory().learner().overview().unwrap().remove(0);
    let change = learning.changes[0].change.id.as_str();
    let rule = learning.proposals[0].id.as_str();
    for (right, action, id) in [
        (Write, "keep", change),
        (Curate, "accept", rule),
        (Curate, "reject", rule),
        (Write, "answer", "plum"),
        (Write, "pass", "plum"),
    ] {
        let fields = [
            ("domain", "kb"),
            ("action", action),
            ("id", id),
            ("text", "Words"),
        ];
        role.expect_served_from(right, role.person.post("/learning", &fields));
    }

    // The canary has not tripped, but only an administrator gets far enough to be told so.
    let reply = role
        .person
        .post("/learning", &[("domain", "kb"), ("action", "apply")]);
    assert_eq!(reply.status == 400, role.has(Admin), "{reply:?}");
}

fn check_private_domain(role: &Role) {
    for path in [
        "/engrams/DOMAIN/zebra",
        "/pages/DOMAIN/guide.md",
        "/pages/DOMAIN/PACT.md",
        "/?domain=DOMAIN",
    ] {
        assert_vault_seems_absent(|domain| role.person.get(&path.replace("DOMAIN", domain)));
    }
    for path in [
        "/maintenance",
        "/learning",
        "/people",
        "/pages/DOMAIN/guide.md",
    ] {
        assert_vault_seems_absent(|domain| {
            let fields = [
                ("domain", domain),
                ("action", "keep"),
                ("name", "tested"),
                ("right", "read"),
            ];
            role.person.post(&path.replace("DOMAIN", domain), &fields)
        });
    }
}
