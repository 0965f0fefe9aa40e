//! Long lists are shown a page at a time, and their pages leave nothing out.

use engram_loop::{Comment, Draft, Evolve, Home, Memory};
use engram_web::Right;

use crate::support::{Client, GUIDE, Site, assert_contains, assert_lacks};

const PAGE_SIZE: usize = 50;
/// The length of the lists in these tests, which fills one page and starts a second.
const LENGTH: usize = 53;

fn site() -> Site {
    Site::new()
        .with_account("keeper", &[("kb", Right::Admin)])
        .serve()
}

/// Returns a word that marks one item of a list.
fn mark(number: usize) -> String {
    format!("mark{number:03}")
}

/// Returns the query string of the first link to a next page.
fn next_query(page: &str) -> Option<String> {
    let (_, from_link) = page.split_once("rel=\"next\" href=\"")?;
    let (query, _anchor) = from_link.split_once("#list-")?;
    Some(query.replace("&#38;", "&"))
}

/// Asserts that the list at `path` has two pages, on which `item` finds every item exactly once.
#[track_caller]
fn assert_paged(person: &Client, path: &str, item: impl Fn(&str) -> String) {
    let first_page = person.get(path).text;
    let query = next_query(&first_page).expect("the first page links to the next");
    let second_page = person.get(&format!("{path}{query}")).text;
    assert_eq!(next_query(&second_page), None);

    let items_on = |page: &str| -> Vec<usize> {
        (0..LENGTH)
            .filter(|&number| page.contains(&item(&mark(number))))
            .collect()
    };
    let mut items = items_on(&first_page);
    assert!(items.len() <= PAGE_SIZE, "{items:?}");
    items.extend(items_on(&second_page));
    items.sort_unstable();
    assert_eq!(items, (0..LENGTH).collect::<Vec<_>>());
}

fn write_notes(site: &Site, body: impl Fn(&str) -> String) {
    for name in (0..LENGTH).map(mark) {
        let text = format!("---\ntitle: {name}\ntype: note\n---\n{}\n", body(&name));
        site.write(&format!("kb/{name}.md"), &text);
    }
}

/// Comments on the guide, in a thread of its own unless one is given.
fn comment(site: &Site, thread: Option<&str>, text: &str) {
    let mut comment = Comment::default();
    comment.page = "guide".into();
    comment.section = "Firing".into();
    comment.thread = thread.map(str::to_owned);
    comment.text = text.into();
    site.memory()
        .writer()
        .comment(Some("kb"), &comment)
        .unwrap();
}

fn first_thread_id(site: &Site) -> String {
    let page = site.memory().reflection(Some("kb"), "guide").unwrap();
    page.threads[0].id.clone()
}

#[test]
fn backlinks_are_paged() {
    let site = site();
    write_notes(&site, |_| "See [[Plum glaze]].".into());
    let person = site.person("keeper");
    assert_paged(&person, "/engrams/kb/plum", |name| {
        format!("{name}</a></li>")
    });
    assert_contains(&person.get("/engrams/kb/plum").text, "1–50 of 53");
}

#[test]
fn the_maintenance_queue_is_paged_in_the_order_of_the_sweep() {
    let site = site();
    for name in (0..LENGTH).map(mark) {
        site.write(
            &format!("kb/{name}.md"),
            "---\nstale_after: 2020-01-01\n---\n",
        );
    }
    let person = site.person("keeper");
    // The account can't read the vault, so the sweep to compare with must not see it either.
    let mut options = Site::options_for(Home::at(site.path("another-home")));
    options.roots = vec![site.path("kb")];
    let sweep = Memory::open(options).unwrap().evolve(&Evolve::default());
    let findings = sweep.unwrap().report.findings;
    assert!(findings.len() > PAGE_SIZE, "{}", findings.len());

    let mut shown_paths = Vec::new();
    let mut query = Some(String::new());
    while let Some(current) = query {
        let page = person.get(&format!("/maintenance{current}")).text;
        let links: Vec<&str> = page.split("<a href=\"/engrams/").skip(1).collect();
        assert!(links.len() <= PAGE_SIZE, "{}", links.len());
        for link in links {
            shown_paths.push(link.split(['>', '<']).nth(1).unwrap().to_owned());
        }
        query = next_query(&page);
    }

    let paths: Vec<String> = findings.into_iter().map(|finding| finding.path).collect();
    assert_eq!(shown_paths, paths);
}

#[test]
fn a_finding_is_dismissed_with_a_reason() {
    let site = site();
    site.write("kb/old.md", "---\nstale_after: 2020-01-01\n---\n");
    let findings = site
        .memory()
        .evolve(&Evolve::default())
        .unwrap()
        .report
        .findings;
    let finding = findings
        .iter()
        .find(|finding| finding.path == "old.md")
        .unwrap();
    let person = site.person("keeper");
    let dismiss = |reason: &str| {
        let fields = [
            ("domain", "kb"),
            ("path", "old.md"),
            ("rule", finding.rule),
            ("scope", &finding.scope),
            ("reason", reason),
        ];
        person.post("/maintenance/dismiss", &fields).status
    };
    assert_contains(&person.get("/maintenance").text, &finding.scope);

    assert_eq!(dismiss(" "), 400);
    assert_eq!(dismiss("It is a keepsake"), 303);

    assert_contains(&site.read("kb/old.md"), "It is a keepsake");
    assert!(!person.get("/maintenance").text.contains(&finding.scope));
}

#[test]
fn a_page_past_the_end_of_the_maintenance_queue_shows_its_last() {
    let site = site();
    let page = site.person("keeper").get("/maintenance?list=kb&page=99");
    assert_contains(&page.text, "plum.md");
}

#[test]
fn the_list_of_reflections_is_paged() {
    let site = site();
    for name in (0..LENGTH).map(mark) {
        site.write(&format!("kb/reflections/{name}.md"), "# Page\n");
    }
    assert_paged(&site.person("keeper"), "/pages", str::to_owned);
}

#[test]
fn a_sections_threads_are_paged_from_the_newest() {
    let site = site();
    for number in 0..LENGTH {
        comment(&site, None, &mark(number));
    }
    let person = site.person("keeper");
    assert_paged(&person, GUIDE, str::to_owned);
    assert_contains(&person.get(GUIDE).text, &mark(LENGTH - 1));
}

#[test]
fn a_threads_messages_are_paged_even_if_the_thread_is_on_a_later_page() {
    let site = site();
    comment(&site, None, &mark(0));
    let thread = first_thread_id(&site);
    for number in 1..LENGTH {
        comment(&site, Some(&thread), &mark(number));
    }
    let person = site.person("keeper");
    assert_paged(&person, GUIDE, str::to_owned);
    let older_messages = next_query(&person.get(GUIDE).text).unwrap();

    for _ in 0..PAGE_SIZE {
        comment(&site, None, "Another thread");
    }

    assert_lacks(&person.get(GUIDE).text, "mark0");
    assert_contains(
        &person.get(&format!("{GUIDE}{older_messages}")).text,
        &mark(0),
    );
}

#[test]
fn the_lists_of_the_learning_page_are_paged() {
    let site = site();
    let memory = site.memory();
    let mut learner = memory.learner();
    learner.domains = vec!["kb".into()];
    for kind in (0..LENGTH).map(mark) {
        let mut draft = Draft::default();
        draft.kind = kind;
        draft.text = "Dear all".into();
        draft.approved = Some("Hello".into());
        learner.approve(&draft).unwrap();
    }
    assert_paged(&site.person("keeper"), "/learning", |kind| {
        format!("<td>{kind}</td>")
    });
}

#[test]
fn accounts_are_paged() {
    let site = site();
    site.update_accounts(|accounts, _| {
        (0..LENGTH).try_for_each(|number| accounts.add(&mark(number), None))
    });
    assert_paged(&site.person("keeper"), "/people", str::to_owned);
}

#[test]
fn a_form_leads_back_to_the_page_that_it_was_sent_from() {
    let site = site();
    let person = site.person("keeper");
    let second_page = "/people?list=kb&page=2";
    assert_contains(
        &person.get(second_page).text,
        "action=\"/people?list=kb&#38;page=2\"",
    );

    let reply = person.post(
        second_page,
        &[("domain", "kb"), ("name", ""), ("right", "read")],
    );

    assert_eq!(reply.header("location"), second_page);
}
