//! Every route and every tool, as every role.

use std::collections::BTreeSet;

use engram_loop::{Destination, Draft, JournalEntry, NewEngram};
use engram_web::Right::{self, Admin, Comment, Curate, Read, Write};
use serde_json::{Value, json};

use crate::{Client, Reply, Site};

/// A role, its right in `kb`, and what it has sent so far.
struct Role<'a> {
    site: &'a Site,
    right: Option<Right>,
    person: Client,
    agent: Client,
    tools: BTreeSet<String>,
}

impl Role<'_> {
    /// It is served from the right `least` on, or with no such right to every account. Whatever it is, it leaks nothing.
    #[track_caller]
    fn expect(&self, least: Option<Right>, reply: Reply) -> Reply {
        assert_eq!(
            reply.is_served(),
            self.right >= least,
            "as {:?}: {reply:?}",
            self.right
        );
        assert!(reply.status < 500);
        let text = reply.text.to_lowercase();
        assert!(
            !text.contains("zebra") && !text.contains("vault"),
            "as {:?}: {}",
            self.right,
            reply.text
        );
        let is_blind = ["plum", "cone six", "last-runner"]
            .iter()
            .all(|word| !text.contains(word));
        assert!(
            self.right >= Some(Read) || is_blind,
            "as {:?}: {}",
            self.right,
            reply.text
        );
        reply
    }

    #[track_caller]
    fn tool(&mut self, least: Option<Right>, name: &str, arguments: Value) -> Reply {
        self.tools.insert(name.into());
        self.expect(least, self.agent.tool(name, arguments))
    }

    /// The private domain answers just as one that does not exist.
    #[track_caller]
    fn is_absent(&self, ask: impl Fn(&str) -> Reply) {
        let [private, missing] = ["vault", "vaulx"].map(|name| {
            let reply = ask(name);
            let body = reply
                .text
                .split("<main")
                .last()
                .unwrap()
                .split("</main>")
                .next()
                .unwrap();
            (reply.status, body.replace(name, "NAME"))
        });
        assert_eq!(private, missing, "as {:?}", self.right);
    }
}

/// Something waits in every queue of both domains, and one change has touched both.
fn busy(right: Option<Right>) -> Site {
    let site = Site::new().with("keeper", &[("kb", Admin), ("vault", Admin)]);
    for (domain, word) in [("kb", "Plum"), ("vault", "Zebra")] {
        for day in 0..3 {
            let mut options = site.options();
            options.today = Some(site.memory().today().plus_days(-day));
            let mut entry = JournalEntry::new("Unload the shelves tomorrow morning");
            entry.learned = format!("{word} sponges stain badly");
            engram_loop::Memory::open(options)
                .unwrap()
                .writer()
                .journal(Some(domain), &entry)
                .unwrap();
        }
        let memory = site.memory();
        let mut learner = memory.learner();
        learner.domains = vec![domain.into()];
        for n in 0..5 {
            let mut draft = Draft::default();
            (draft.kind, draft.text, draft.approved) = (
                "mail".into(),
                format!("{word} dear order {n}"),
                Some(format!("order {n}")),
            );
            learner.approve(&draft).unwrap();
        }
        let mut options = engram_loop::RunOptions::new("");
        options.runner = "last-runner".into();
        memory
            .heartbeat(engram_loop::Loop::Learn, Some(domain))
            .unwrap()
            .run(&options)
            .unwrap();
    }
    let mut to = Destination::default();
    (to.domain, to.title) = (Some("kb".into()), Some("Moved".into()));
    let memory = site.memory();
    let mut writer = memory.writer();
    writer
        .write("vault", &NewEngram::new("Draft", "Text"))
        .unwrap();
    writer.reason = Some("out of the zebra vault".into());
    writer.relocate("Draft", &to).unwrap();
    site.put(
        "kb/plum.md",
        &(site.get("kb/plum.md") + "- [fact] More\n- [tip] Spare\n"),
    );
    site.with(
        "tested",
        &right
            .map(|right| ("kb", right))
            .into_iter()
            .collect::<Vec<_>>(),
    )
    .serve(|_| ())
}

fn pages(role: &Role<'_>) {
    let Role { site, person, .. } = role;
    for path in [
        "/",
        "/?q=fires+kiln&as_of=2026-01-01",
        "/pages",
        "/maintenance",
        "/learning",
        "/people",
    ] {
        role.expect(None, person.get(path));
    }
    let seen = |path, text| person.get(path).text.contains(text);
    assert_eq!(
        seen("/maintenance", "last-runner"),
        role.right >= Some(Read)
    );
    assert_eq!(
        seen("/maintenance", "keep or revert"),
        role.right >= Some(Write)
    );
    assert_eq!(seen("/people", "keeper"), role.right >= Some(Admin));
    for (least, path) in [
        (Read, "/engrams/kb/plum"),
        (Read, "/engrams/kb/moved"),
        (Comment, "/pages/kb/guide.md"),
        (Curate, "/pages/kb/PACT.md"),
    ] {
        role.expect(Some(least), person.get(path));
    }
    assert_eq!(
        seen("/pages/kb/guide.md", "out of date"),
        role.right.is_some()
    );
    assert!(!seen("/engrams/kb/zebra-kiln", "Zebra") && !seen("/pages/kb/..%2Fplum.md", "cone"));
    role.expect(
        Some(Comment),
        person.post(
            "/pages/kb/guide.md",
            &[
                ("action", "comment"),
                ("section", "Firing"),
                ("quote", "fires hot"),
                ("text", "Why?"),
            ],
        ),
    );
    role.expect(Some(Write), site.edit(person, "It fires slowly."));
    let version = engram_loop::Checksum::of("").to_string();
    role.expect(
        Some(Curate),
        person.post(
            "/pages/kb/PACT.md",
            &[
                ("action", "edit"),
                ("version", &version),
                ("text", "Be brief."),
            ],
        ),
    );
    role.expect(
        Some(Write),
        person.post("/maintenance", &[("domain", "kb")]),
    );
    role.expect(
        Some(Admin),
        person.post(
            "/people",
            &[("domain", "kb"), ("name", "keeper"), ("right", "curate")],
        ),
    );
    let own = site.memory().learner().overview().unwrap().remove(0);
    let actions = [
        (Write, "keep", &*own.changes[0].change.id),
        (Curate, "accept", &own.proposals[0].id),
        (Curate, "reject", &own.proposals[0].id),
        (Write, "answer", "plum"),
        (Write, "pass", "plum"),
    ];
    for (least, action, id) in actions {
        role.expect(
            Some(least),
            person.post(
                "/learning",
                &[
                    ("domain", "kb"),
                    ("action", action),
                    ("id", id),
                    ("text", "Words"),
                ],
            ),
        );
    }
    assert_eq!(
        person
            .post("/learning", &[("domain", "kb"), ("action", "apply")])
            .status
            == 400,
        role.right == Some(Admin)
    );
    for path in [
        "/engrams/{}/zebra",
        "/pages/{}/guide.md",
        "/pages/{}/PACT.md",
        "/?domain={}",
    ] {
        role.is_absent(|name| person.get(&path.replace("{}", name)));
    }
    for path in ["/maintenance", "/learning", "/people", "/pages/{}/guide.md"] {
        role.is_absent(|name| {
            person.post(
                &path.replace("{}", name),
                &[
                    ("domain", name),
                    ("action", "keep"),
                    ("name", "tested"),
                    ("right", "read"),
                ],
            )
        });
    }
}

fn tools(role: &mut Role<'_>) {
    let crossing = role
        .site
        .memory()
        .log(&["vault".into()], None, 1)
        .unwrap()
        .remove(0)
        .change;
    assert!(
        !role
            .agent
            .tool("undo_change", json!({ "change": crossing }))
            .text
            .contains("vault")
    );
    let (id, domain) = ("engram://kb/moved", "kb");
    role.tool(None, "list_domains", json!({}));
    for (least, name, arguments) in [
        (
            Read,
            "search_engrams",
            json!({ "query": "fires at cone six" }),
        ),
        (Read, "read_engram", json!({ "id": "plum" })),
        (Read, "build_context", json!({ "id": "plum" })),
        (Read, "evolve_engrams", json!({})),
        (Read, "reflect", json!({ "page": "guide" })),
        (Curate, "reflect", json!({})),
        (Write, "evolve_engrams", json!({ "fix": true })),
        (
            Write,
            "write_engram",
            json!({ "domain": domain, "title": "Kiln", "content": "- [fact] It fires at cone six\n- [tip] Gloves" }),
        ),
        (
            Write,
            "edit_engram",
            json!({ "id": id, "append": "- [fact] New" }),
        ),
        (
            Write,
            "split_engram",
            json!({ "id": "Kiln", "title": "Safety", "lines": ["Gloves"] }),
        ),
        (
            Write,
            "supersede_engram",
            json!({ "id": "Kiln", "title": "Gas", "content": "Cone ten" }),
        ),
        (
            Write,
            "move_engram",
            json!({ "id": "Gas", "title": "Gas kiln" }),
        ),
        (
            Write,
            "journal",
            json!({ "next": "Order more cobalt carbonate" }),
        ),
        (Write, "learn", json!({})),
        (Write, "learn", json!({ "action": "activity" })),
        (
            Curate,
            "write_reflection",
            json!({ "page": "more", "section": "New", "content": "Text", "sources": [id] }),
        ),
        (
            Curate,
            "discuss",
            json!({ "page": "guide", "section": "Firing", "text": "Is that so?" }),
        ),
        (Write, "delete_engram", json!({ "id": id })),
    ] {
        // An error may repeat the id that was asked for.
        if role.right >= Some(Read) || !arguments.to_string().contains("plum") {
            role.tool(Some(least), name, arguments);
        } else {
            role.tools.insert(name.into());
            assert!(!role.agent.tool(name, arguments).is_served());
        }
    }
    let last = role
        .site
        .memory()
        .log(&["kb".into()], None, 1)
        .unwrap()
        .remove(0)
        .change;
    role.tool(Some(Write), "undo_change", json!({ "change": last }));
    let listed = role
        .expect(None, role.agent.rpc("tools/list", json!({})))
        .value();
    assert!(
        listed["result"]["tools"]
            .as_array()
            .unwrap()
            .iter()
            .all(|tool| role.tools.contains(tool["name"].as_str().unwrap()))
    );
    for (name, arguments) in [
        ("search_engrams", r#"{ "domains": ["{}"] }"#),
        ("read_engram", r#"{ "id": "engram://{}/zebra" }"#),
        ("evolve_engrams", r#"{ "domains": ["{}"] }"#),
        (
            "write_engram",
            r#"{ "domain": "{}", "title": "T", "content": "c" }"#,
        ),
        ("move_engram", r#"{ "id": "plum", "to_domain": "{}" }"#),
        ("reflect", r#"{ "domain": "{}", "page": "guide" }"#),
        ("learn", r#"{ "domain": "{}" }"#),
    ] {
        role.is_absent(|domain| {
            role.agent.tool(
                name,
                serde_json::from_str(&arguments.replace("{}", domain)).unwrap(),
            )
        });
    }
    let on_disk = role.agent.tool(
        "read_engram",
        json!({ "id": role.site.path("vault/zebra.md") }),
    );
    assert!(!on_disk.is_served() && !on_disk.text.contains("Zebra"));
}

fn runs(role: &Role<'_>) {
    let agent = &role.agent;
    role.expect(None, agent.rpc("initialize", json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "t", "version": "1" } })));
    for moment in ["start", "prompt", "stop"] {
        let reply = role.expect(
            None,
            agent.json(
                &format!("/api/hooks/{moment}"),
                json!({ "session_id": "s", "prompt": "what fires at cone six" }),
            ),
        );
        assert_eq!(
            reply.text.contains("kb"),
            role.right >= Some(Read) && moment != "stop",
            "{reply:?}"
        );
    }
    ["evolve", "learn"]
        .iter()
        .for_each(|kind| _ = role.expect(Some(Write), agent.start(kind, "kb")));
    let started = role.expect(Some(Curate), agent.start("reflect", "kb"));
    let id = if started.is_served() {
        started.value()["agent"]["id"].as_str().unwrap().to_owned()
    } else {
        "none".into()
    };
    assert_eq!(
        role.site
            .agent("keeper")
            .json(&format!("/api/runs/{id}/renew"), json!(null))
            .status,
        410
    );
    role.expect(
        Some(Curate),
        agent.json(&format!("/api/runs/{id}/renew"), json!(null)),
    );
    role.expect(
        Some(Curate),
        agent.json(&format!("/api/runs/{id}/finish"), json!("finished")),
    );
    role.is_absent(|name| agent.start("evolve", name));
}

#[test]
fn every_route_and_tool_as_every_role() {
    for right in [
        None,
        Some(Comment),
        Some(Read),
        Some(Write),
        Some(Curate),
        Some(Admin),
    ] {
        let site = &busy(right);
        let mut role = Role {
            site,
            right,
            person: site.person("tested"),
            agent: site.agent("tested"),
            tools: BTreeSet::new(),
        };
        pages(&role);
        tools(&mut role);
        runs(&role);
        role.expect(None, role.person.post("/sign-out", &[]));
        assert_eq!(role.person.get("/pages").status, 401);
    }
}

#[test]
fn no_route_but_the_health_check_is_open_and_neither_credential_stands_in_for_the_other() {
    let site = Site::new().with("keeper", &[("kb", Admin)]).serve(|_| ());
    let pages = "GET /, GET /engrams/kb/plum, GET /maintenance, POST /maintenance, GET /pages, GET /pages/kb/guide.md, POST /pages/kb/guide.md, \
        GET /learning, POST /learning, GET /people, POST /people, POST /sign-out, GET /sign-in";
    let api = "POST /mcp, GET /mcp, POST /api/hooks/start, POST /api/runs, POST /api/runs/x/renew, POST /api/runs/x/finish";
    for (routes, other) in [(pages, site.agent("keeper")), (api, site.person("keeper"))] {
        for (method, path) in routes.split(", ").filter_map(|route| route.split_once(' ')) {
            for client in [
                &site.stranger(),
                &site.stranger().bearing("engram_wrong"),
                &other,
            ] {
                assert_eq!(
                    client
                        .send(method, path, "application/json", String::new())
                        .status,
                    401,
                    "{method} {path}"
                );
            }
        }
    }
    assert_eq!(site.stranger().get("/health").text, "ok\n");
}
