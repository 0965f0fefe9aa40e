//! What holds for every form: it acts once, on the version that it was made from, and loses no text.

use engram_loop::{Draft, Scope};
use engram_web::Right;

use crate::support::{GUIDE, PASSWORD, Site, assert_contains, assert_lacks};

const THREADS: &str = "kb/reflections/guide.threads.md";
const COMMENT: [(&str, &str); 3] = [
    ("section", "Firing"),
    ("text", "Why so slow?"),
    ("once", "first showing"),
];

fn site() -> Site {
    Site::new()
        .with_account("keeper", &[("kb", Right::Admin)])
        .serve()
}

#[test]
fn a_form_that_is_sent_many_times_at_once_acts_once() {
    let site = site();
    let person = site.person("keeper");

    std::thread::scope(|threads| {
        for _ in 0..4 {
            threads.spawn(|| assert_eq!(person.post(GUIDE, &COMMENT).status, 303));
        }
    });

    assert_eq!(site.read(THREADS).matches("Why so slow?").count(), 1);
}

#[test]
fn the_same_words_from_a_page_that_was_loaded_anew_are_a_new_comment() {
    let site = site();
    let person = site.person("keeper");
    for _ in 0..2 {
        let once = person.get(GUIDE).field("once");
        person.submit(GUIDE, &[COMMENT[0], COMMENT[1], ("once", &once)]);
    }
    assert_eq!(site.read(THREADS).matches("Why so slow?").count(), 2);
}

#[test]
fn an_editor_that_is_loaded_anew_keeps_the_version_of_its_link() {
    let site = site();
    let person = site.person("keeper");
    let section = site.guide_section();
    let editor = format!(
        "{GUIDE}?action=edit&section={}&version={}",
        section.id, section.version
    );
    site.edit_guide(&person, "Theirs.").assert_served();

    assert_eq!(
        person.get(&editor).field("version"),
        section.version.to_string()
    );
}

#[test]
fn a_change_of_indentation_alone_outdates_a_form() {
    let site = site();
    let person = site.person("keeper");
    site.edit_guide(&person, "- one\n- two").assert_served();
    let flat = site.guide_section();
    site.edit_guide(&person, "- one\n  - two").assert_served();

    assert_eq!(
        person.edit_section(&flat, "- one\n- two\n- three").status,
        409
    );
}

#[test]
fn a_form_outlasts_its_sign_in_and_is_sent_only_once_confirmed() {
    let site = site();
    let person = site.person("keeper");
    person.post("/sign-out", &[]);

    let sign_in_page = person.post(GUIDE, &COMMENT);
    assert_eq!(sign_in_page.status, 401);
    let next = sign_in_page.field("next");
    let unsent = sign_in_page.field("unsent");
    let fields = [
        ("name", "keeper"),
        ("password", PASSWORD),
        ("next", &next),
        ("unsent", &unsent),
    ];
    let confirmation = site.stranger().post("/sign-in", &fields);

    assert_eq!(confirmation.field("text"), "Why so slow?");
    assert_contains(confirmation.content(), &format!("action=\"{GUIDE}\""));
    assert!(!site.path(THREADS).exists());
    let returned = site.stranger().with_session_from(&confirmation);
    assert_eq!(confirmation.field("csrf"), returned.csrf_token);
}

#[test]
fn a_password_never_comes_back_in_a_page() {
    let site = site();
    let person = site.person("keeper");
    person.post("/sign-out", &[]);
    let reply = person.post(
        "/account",
        &[("action", "password"), ("new_password", "a secret phrase")],
    );
    assert_lacks(&reply.text, "a+secret");
    assert_lacks(&reply.text, "a secret");
}

#[test]
fn a_refusal_gives_the_typed_text_back() {
    let site = site();
    let reply = site.person("keeper").post(
        "/domains/vault/new",
        &[("title", "Mine"), ("text", "An hour's work")],
    );
    assert_eq!(reply.status, 404);
    assert_contains(reply.content(), "s work</textarea>");
}

#[test]
fn a_sign_in_and_its_open_forms_outlast_a_restart() {
    let site = site();
    let person = site.person("keeper");
    let site = site.restart();
    person.submit(GUIDE, &COMMENT);
    assert_contains(&site.read(THREADS), "Why so slow?");
}

#[test]
fn the_owners_sign_in_ends_once_the_server_has_accounts() {
    let site = Site::new().serve();
    let link = site.link.strip_prefix(&site.url).unwrap();
    let owner = site
        .stranger()
        .with_session_from(&site.stranger().get(link));
    let site = site.restart();
    owner.get("/").assert_served();

    let _site = site.with_account("keeper", &[]).restart();

    assert_eq!(owner.get("/").status, 401);
}

#[test]
fn a_stale_page_does_not_overwrite_a_rule_that_was_approved_since() {
    let site = site();
    let memory = site.memory();
    let mut learner = memory.learner();
    learner.domains = vec!["kb".into()];
    for number in 0..5 {
        let mut draft = Draft::default();
        draft.kind = "mail".into();
        draft.text = format!("Dear valued friend, order {number}");
        draft.approved = Some(format!("order {number}"));
        learner.approve(&draft).unwrap();
    }
    let rule = learner.mine().unwrap().remove(0);
    let person = site.person("keeper");
    let version = person.get("/learning").field("version");
    let approve = |text| {
        let fields = [
            ("domain", "kb"),
            ("action", "accept"),
            ("id", &rule.id),
            ("version", &version),
            ("text", text),
        ];
        person.post("/learning", &fields)
    };

    assert_eq!(approve("Theirs").status, 303);
    let stale = approve("Mine");

    assert_eq!(stale.status, 409);
    assert_contains(stale.content(), "Mine</textarea>");
    assert_eq!(learner.rules().unwrap()[0].1.text, "Theirs");
}

#[test]
fn a_comment_by_a_program_with_a_persons_rights_is_an_agents() {
    let site = site();
    let mut comment = engram_loop::Comment::default();
    comment.page = "guide".into();
    comment.section = "Firing".into();
    comment.text = "Is this right?".into();
    let memory = site.memory().narrowed(Scope::person("claude-code/2.0"));
    memory.writer().comment(Some("kb"), &comment).unwrap();

    assert!(memory.reflection(Some("kb"), "guide").unwrap().threads[0].waits_for_person());
}
