use std::io::{Read, Write};

use engram_web::{Right, ServeOptions, Server};
use serde_json::json;

use crate::{Client, PASSWORD, Site};

#[test]
fn one_person_signs_in_once_and_only_on_loopback() {
    let site = Site::new().serve(|_| ());
    let path = site.link.strip_prefix(&site.url).unwrap();
    assert_eq!(site.stranger().get("/sign-in?code=guess").status, 401);
    let owner = site.stranger().entered(&site.stranger().get(path));
    assert!(
        owner.get("/?q=zebra").text.contains("Zebra kiln")
            && site.stranger().get(path).status == 401
    );
    let mut options = ServeOptions::new(site.options());
    options.listen = "0.0.0.0:0".parse().unwrap();
    assert!(
        Server::bind(options)
            .err()
            .unwrap()
            .to_string()
            .contains("loopback")
    );
}

#[test]
fn host_origin_form_token_and_size_are_checked() {
    let site = Site::new()
        .with("keeper", &[("kb", Right::Admin)])
        .serve(|options| options.hosts = vec!["engram.example".into()]);
    let person = site.person("keeper");
    for (name, value, status) in [
        ("Host", "evil.example", 403),
        ("Host", "localhost.evil.example", 403),
        ("Host", "engram.example", 303),
        ("Origin", "https://evil.example", 403),
        ("Origin", "http://127.0.0.1:1", 403),
        ("Origin", "null", 403),
        ("Origin", "https://engram.example", 303),
        ("Origin", &site.url, 303),
    ] {
        assert_eq!(
            person
                .with(name, value)
                .post("/maintenance", &[("domain", "kb")])
                .status,
            status,
            "{name}: {value}"
        );
    }
    assert_eq!(
        site.agent("keeper")
            .with("Origin", "https://evil.example")
            .rpc("tools/list", json!({}))
            .status,
        403
    );
    let forged = Client {
        csrf: site.person("keeper").csrf,
        ..person.clone()
    };
    assert_eq!(site.edit(&forged, "Forged").status, 403);
    let page = person.get("/?q=%22%3E%3Cscript%3E&tag=%22%3E%3Cscript%3E");
    assert!(
        page.headers["content-security-policy"]
            .to_str()
            .unwrap()
            .starts_with("default-src 'none'")
            && !page.text.contains("<script>")
    );

    assert!(
        site.agent("keeper")
            .tool(
                "write_engram",
                json!({ "domain": "kb", "title": "Big", "content": "word ".repeat(830_000), "dry_run": true })
            )
            .is_served()
    );
    let (mut socket, mut answer) = (
        std::net::TcpStream::connect(&site.url[7..]).unwrap(),
        [0; 12],
    );
    write!(
        socket,
        "POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Length: {}\r\n\r\n",
        (4 << 20) + 1
    )
    .unwrap();
    socket.read_exact(&mut answer).unwrap();
    assert_eq!(&answer, b"HTTP/1.1 413");
}

#[test]
fn sign_in_is_throttled_and_credentials_are_revocable() {
    let site = Site::new()
        .with("keeper", &[("kb", Right::Read)])
        .with("other", &[])
        .serve(|_| ());
    let stored = site.get("home/data/accounts.json");
    assert!(
        stored.contains("$argon2id$")
            && !stored.contains(PASSWORD)
            && !stored.contains(&site.tokens["keeper"][7..])
    );
    let sign_in = |name, password| {
        site.stranger().post(
            "/sign-in",
            &[
                ("name", name),
                ("password", password),
                ("next", "//evil.example"),
            ],
        )
    };
    (0..5).for_each(|_| assert_eq!(sign_in("other", "wrong").status, 401));
    assert_eq!(sign_in("Other", PASSWORD).status, 429);
    assert_eq!(sign_in("keeper", PASSWORD).headers["location"], "/");
    let (person, agent) = (site.person("keeper"), site.agent("keeper"));
    site.accounts(|accounts, _| {
        accounts
            .set_password("keeper", "another password")
            .and(accounts.revoke_token("keeper"))
    })
    .unwrap();
    assert_eq!(
        [
            person.get("/").status,
            agent.rpc("tools/list", json!({})).status
        ],
        [401, 401]
    );
}

#[test]
fn a_concurrent_change_gives_a_conflict_that_keeps_the_text() {
    let site = Site::new()
        .with("keeper", &[("kb", Right::Write)])
        .serve(|_| ());
    let (person, old) = (
        site.person("keeper"),
        site.memory()
            .reflection_sections(Some("kb"), "guide")
            .unwrap()
            .pop()
            .unwrap(),
    );
    assert_eq!(site.edit(&person, "Theirs.").status, 303);
    let mine = || {
        person.post(
            "/pages/kb/guide.md",
            &[
                ("action", "edit"),
                ("section", &old.id),
                ("version", &old.version.to_string()),
                ("text", "Mine </textarea>"),
            ],
        )
    };
    let reply = mine();
    assert!(
        reply.status == 409
            && reply.text.contains("<p>Theirs.</p>")
            && reply.text.contains("Mine &#60;/textarea")
    );
    assert!(
        !site.get("kb/reflections/guide.md").contains("Mine")
            && site.memory().reflect_queue(Some("kb")).unwrap().items[0].kind
                == engram_loop::ItemKind::Edit
    );
    site.put("kb/reflections/guide.md", "# Guide\n");
    assert!(mine().text.contains("Mine &#60;"));
    std::fs::remove_file(site.path("kb/reflections/guide.md")).unwrap();
    assert!(mine().text.contains("Mine &#60;"));
}

#[test]
fn links_lead_somewhere_and_a_quote_shows_no_name_to_a_commenter() {
    let site = Site::new()
        .with("reader", &[("kb", Right::Write)])
        .with("guest", &[("kb", Right::Comment)])
        .serve(|_| ());
    let (reader, guest) = (site.person("reader"), site.person("guest"));
    site.put("kb/reflections/other.md", "# Other\n");
    site.edit(
        &reader,
        "As [[kb:Plum glaze]] says, use `[[ -f` first.\nSee [the rest](other.md) and [[Nothing]].",
    );
    for quote in ["As kb:Plum glaze says", "See the rest"] {
        assert_eq!(
            reader
                .post(
                    "/pages/kb/guide.md",
                    &[
                        ("section", "Firing"),
                        ("quote", quote),
                        ("text", &"Why?".repeat(400_000))
                    ]
                )
                .status,
            303
        );
    }
    let [full, blind] =
        [reader, guest].map(|client| client.get("/pages/kb/guide.md").text.replace("Why?", ""));
    assert!(
        full.contains("\"/engrams/kb/plum\">kb:Plum") && full.contains("and Nothing."),
        "{full}"
    );
    assert!(
        blind.contains("\"/pages/kb/other.md\"")
            && blind.contains("<blockquote>See the rest")
            && !blind.contains("Plum"),
        "{blind}"
    );
}
