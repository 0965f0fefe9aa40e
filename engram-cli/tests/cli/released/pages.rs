//! Observes the routes that a browser uses, with their query parameters and form fields.
//!
//! A server ignores a field that it does not know, so each step also checks the field's effect.

use super::{
    recording::assert_keeps_releases,
    server::{Reply, Server},
    studio::{GUIDE, LESSONS, journal_on_three_days, studio, text_at},
    surface::Surface,
};
use crate::Sandbox;

#[test]
fn pages_keep_their_routes_and_query_parameters() {
    let mut browser = Browser::signed_in();
    let paths = [
        "/health",
        "/engrams/kb/gas-kiln",
        "/engrams/kb/tiles/tile-1",
        "/maintenance",
        "/pages",
        "/pages/kb/guide.md",
        "/pages/kb/PACT.md",
        "/learning",
        "/people",
        "/sign-in",
    ];
    for path in paths {
        browser.get(path);
    }
    let searches = [
        "q=cone",
        "q=celadon",
        "q=cone&domain=kb",
        "q=cone&domain=elsewhere",
        "q=cone&as_of=2025-06",
        "q=cone&type=research",
        "q=cone&status=superseded",
        "q=cone&tag=firing",
        "q=cone&category=tip",
    ];
    for query in searches {
        browser.search(query);
    }
    assert_keeps_releases("pages.txt", &browser.surface);
}

#[test]
fn forms_keep_their_routes_and_fields() {
    let mut browser = Browser::signed_in();
    fix_mechanical_findings(&mut browser);
    discuss_and_edit_a_page(&mut browser);
    decide_on_learning(&mut browser);
    clear_the_canary(&mut browser);

    browser.post("/people", "domain=kb&name=bot&right=curate");
    let accounts = browser.sandbox.json("users list");
    assert_eq!(accounts["accounts"][1]["rights"]["kb"], "curate");

    browser.post("/sign-out", "");
    assert_eq!(browser.server.get("/").status, 401);
    assert_keeps_releases("forms.txt", &browser.surface);
}

#[test]
fn the_link_of_a_server_without_accounts_signs_a_person_in() {
    let sandbox = Sandbox::new(&[]);
    let mut server = Server::start(&sandbox);
    let (_, code) = server.link.split_once("/sign-in?code=").unwrap();
    let path = format!("/sign-in?code={code}");

    assert_eq!(server.get(&path).status, 303);
    assert_eq!(server.get("/").status, 200);
}

fn fix_mechanical_findings(browser: &mut Browser) {
    browser.post("/maintenance", "domain=kb");
    browser.assert_file_has("kb/gas-kiln.md", "[[glaze|Glaze recipies]]");
}

fn discuss_and_edit_a_page(browser: &mut Browser) {
    let page = "/pages/kb/guide.md";
    let threads = "kb/reflections/guide.threads.md";
    let shown = browser.sandbox.json("reflect show guide");
    let section = text_at(&shown, "/threads/0/section");
    let thread = text_at(&shown, "/threads/0/id");

    let comment = format!("action=comment&section={section}&quote=first&text=Always");
    browser.post(page, &comment);
    browser.assert_file_has(threads, "On: first\n> Always");

    browser.post(page, &format!("action=resolve&thread={thread}&text=Thanks"));
    let shown = browser.sandbox.json("reflect show guide");
    assert_eq!(shown["threads"][0]["resolved"], true);

    let editor = format!("{page}?action=edit&section={section}");
    let version = field_value(&browser.server.get(&editor), "version");
    let edit = format!("action=edit&section={section}&version={version}&text=Vents+come+first.");
    browser.post(page, &edit);
    browser.assert_file_has(GUIDE, "Vents come first.");

    let pact = "/pages/kb/PACT.md";
    let version = field_value(&browser.server.get(pact), "version");
    let edit = format!("action=edit&version={version}&text=Write+for+potters.");
    browser.post(pact, &edit);
    browser.assert_file_has("kb/reflections/PACT.md", "Write for potters.");
}

fn decide_on_learning(browser: &mut Browser) {
    let waiting = browser.sandbox.json("learn")["domains"][0].take();
    let decisions = [
        ("keep", "/changes/0/id"),
        ("revert", "/changes/1/id"),
        ("accept", "/proposals/0/id"),
        ("reject", "/proposals/1/id"),
    ];
    for (action, pointer) in decisions {
        let id = text_at(&waiting, pointer);
        let fields = format!("action={action}&domain=kb&id={id}&text=Be+brief.");
        browser.post("/learning", &fields);
    }
    let decided = browser.sandbox.json("learn")["domains"][0].take();
    assert_eq!(decided["keep_rates"][0]["kept"], 1);
    assert_eq!(decided["keep_rates"][0]["reverted"], 1);
    assert_eq!(decided["rules"][0]["text"], "Be brief.");

    for (grade, id) in [("pass", "vents"), ("partial", "shelves"), ("miss", "clay")] {
        browser.post(
            "/learning",
            &format!("action=answer&domain=kb&id={id}&text=Air"),
        );
        browser.post("/learning", &format!("action={grade}&domain=kb&id={id}"));
    }
}

fn clear_the_canary(browser: &mut Browser) {
    journal_on_three_days(&browser.sandbox, 24, &LESSONS);
    browser.sandbox.ok("learn consolidate");
    browser.post("/learning", "action=discard&domain=kb");

    let other_lessons = [
        "Bisque ware soaks up water",
        "Raku needs outdoor space",
        "Stilts leave small scars",
        "Grog lessens shrinkage",
        "Lids dry on their jars",
        "Lustre wants a third firing",
        "Reclaim buckets smell in summer",
    ];
    journal_on_three_days(&browser.sandbox, 27, &other_lessons);
    browser.sandbox.ok("learn consolidate");
    browser.post("/learning", "action=apply&domain=kb");
}

/// An administrator's visit to the studio's server, which gathers the replies.
struct Browser {
    server: Server,
    sandbox: Sandbox,
    /// The token that each form must carry.
    csrf: String,
    surface: Surface,
}

impl Browser {
    fn signed_in() -> Self {
        let sandbox = studio();
        let third_review = "---\ntype: decision\n---\n- [decision] We use stoneware\n";
        sandbox.put("kb/clay.md", third_review);
        sandbox.run("users add ada", "correct horse\n");
        sandbox.ok("users add bot --agent");
        sandbox.ok("users grant ada kb admin");
        let mut server = Server::start(&sandbox);
        let reply = server.post_form("/sign-in", "name=ada&password=correct+horse&next=/pages");
        assert_eq!(reply.location, "/pages", "POST /sign-in: {}", reply.status);
        let csrf = field_value(&server.get("/"), "csrf");
        Self {
            server,
            sandbox,
            csrf,
            surface: Surface::default(),
        }
    }

    fn get(&mut self, path: &str) -> Reply {
        let reply = self.server.get(path);
        let answer = format!("answers {}", reply.status);
        self.surface.add(&format!("GET {path}"), &answer);
        reply
    }

    /// Notes which of the two kilns a search lists, and so whether its filters work.
    fn search(&mut self, query: &str) {
        let path = format!("/?{query}");
        let page = self.get(&path).body;
        for title in ["Gas kiln", "Electric kiln"] {
            let fact = if page.contains(&format!(">{title}</a>")) {
                format!("lists {title}")
            } else {
                format!("omits {title}")
            };
            self.surface.add(&format!("GET {path}"), &fact);
        }
    }

    /// Posts a form, and files the reply under the route, the action and the names of the fields.
    fn post(&mut self, path: &str, fields: &str) {
        let mut subject = format!("POST {path}");
        for field in fields.split_terminator('&') {
            let (name, _) = field.split_once('=').unwrap();
            subject.push(' ');
            subject += if name == "action" { field } else { name };
        }
        let form = format!("csrf={}&{fields}", self.csrf);
        let status = self.server.post_form(path, &form).status;
        assert!(status < 400, "`{subject}` answers {status}");
        self.surface.add(&subject, &format!("answers {status}"));
    }

    fn assert_file_has(&self, path: &str, expected: &str) {
        let text = self.sandbox.get(path);
        assert!(text.contains(expected), "{path} lacks {expected}:\n{text}");
    }
}

/// Returns the value of the page's first form field called `name`.
fn field_value(page: &Reply, name: &str) -> String {
    let Some((_, rest)) = page.body.split_once(&format!("name=\"{name}\"")) else {
        panic!("a page with status {} has no field {name}", page.status);
    };
    let (_, rest) = rest.split_once("value=\"").unwrap();
    let (value, _) = rest.split_once('"').unwrap();
    value.to_owned()
}
