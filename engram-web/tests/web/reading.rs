//! Looking around: a domain's lists, attachments, the inbox, and what is missing.

use std::fs;

use engram_loop::{Comment, Scope};
use engram_web::Right;
use serde_json::json;

use crate::support::{GUIDE, Site, assert_contains, assert_lacks};

fn site() -> Site {
    serve(Site::new())
}

fn serve(site: Site) -> Site {
    site.with_account("keeper", &[("kb", Right::Admin), ("vault", Right::Admin)])
        .with_account("guest", &[("kb", Right::Comment)])
        .serve()
}

#[test]
fn a_domain_is_browsed_by_folder_tag_type_and_status_and_its_pages_keep_the_filters() {
    let site = site();
    for number in 0..60 {
        site.write(
            &format!("kb/tiles/tile-{number:02}.md"),
            "---\ntags: [tile]\ntype: test\nstatus: draft\n---\nText",
        );
    }
    let person = site.person("keeper");
    let home = person.get("/domains/kb");
    for filter in ["folder=tiles", "tag=tile", "type=test", "status=draft"] {
        assert_contains(home.content(), &format!("/domains/kb/browse?{filter}"));
        let first_page = person.get(&format!("/domains/kb/browse?{filter}"));
        assert_contains(first_page.content(), "1–50 of 60");
        assert_contains(
            first_page.content(),
            &format!("?{filter}&#38;list=engrams&#38;page=2"),
        );
        assert_lacks(first_page.content(), "Plum");
    }
    assert_contains(
        person
            .get("/domains/kb/browse?tag=tile&list=engrams&page=9")
            .content(),
        "tile-59",
    );
    assert_eq!(
        person.get("/domains/kb/titles?q=LUM+gl").json(),
        json!(["Plum glaze"])
    );
}

#[test]
fn an_attachment_is_found_as_its_tool_finds_it_and_can_run_nothing() {
    let site = site();
    site.write("kb/notes/img/chart.svg", "<svg><script>near</script></svg>");
    site.write("kb/assets/The Plan.PDF", "plan");
    site.write("kb/assets/costs.csv", "costs");
    site.write("kb/index.md", "[Plan](the%20plan.pdf) and [[costs.csv]]");
    let person = site.person("keeper");

    for name in [
        "img/chart.svg",
        "chart.svg",
        "/notes/img/chart.svg",
        "../notes/img/chart.svg",
    ] {
        let picture = person.get(&format!("/files/kb?from=notes&name={name}"));
        assert_contains(&picture.text, "near");
        assert_eq!(picture.header("content-type"), "image/svg+xml");
        assert!(
            picture
                .header("content-security-policy")
                .starts_with("sandbox; default-src 'none'")
        );
    }
    assert!(
        person
            .get("/files/kb?name=the+plan.pdf")
            .header("content-disposition")
            .starts_with("attachment")
    );
    assert_eq!(person.get("/files/kb?name=costs.csv").text, "costs");
}

#[test]
fn nothing_but_a_domains_own_visible_attachments_is_served() {
    let site = site();
    for path in [
        "outside.png",
        "vault/private.png",
        "kb/.hidden/a.png",
        "kb/ignored/b.png",
        "kb/settings.yaml",
        "kb/page.html",
        "kb/unlinked.txt",
    ] {
        site.write(path, "withheld");
    }
    site.write("kb/.engramignore", "ignored/\n");
    #[cfg(unix)]
    std::os::unix::fs::symlink(site.path("outside.png"), site.path("kb/link.png")).unwrap();
    let person = site.person("keeper");

    for query in [
        "name=../outside.png",
        "from=..&name=outside.png",
        "from=../vault&name=private.png",
        "name=.hidden/a.png",
        "name=a.png",
        "name=ignored/b.png",
        "name=b.png",
        "name=settings.yaml",
        "name=page.html",
        "name=unlinked.txt",
        "name=link.png",
        "name=plum.md",
    ] {
        assert_eq!(
            person.get(&format!("/files/kb?{query}")).status,
            404,
            "{query}"
        );
    }
}

#[test]
fn the_inbox_has_each_persons_answers_and_the_agents_questions() {
    let site = site();
    let guest = site.person("guest");
    let keeper = site.person("keeper");
    guest.submit(GUIDE, &[("section", "Firing"), ("text", "Why?")]);
    assert_contains(guest.get("/inbox").content(), "Nothing waits");
    let agent = site.memory().narrowed(Scope::agent("tool/1"));
    let mut comment = Comment::default();
    comment.page = "guide".into();
    comment.thread = Some(
        agent.reflection(Some("kb"), "guide").unwrap().threads[0]
            .id
            .clone(),
    );
    comment.text = "It cracks, says [[Plum glaze]].".into();
    comment.resolve = true;
    agent.writer().comment(Some("kb"), &comment).unwrap();
    comment.thread = None;
    comment.section = "Firing".into();
    comment.text = "How slow?".into();
    comment.resolve = false;
    agent.writer().comment(Some("kb"), &comment).unwrap();
    site.write("kb/rule.md", "---\npinned: proposed\n---\n# Wear gloves\n");

    let guests = guest.get("/inbox");
    let keepers = keeper.get("/inbox");

    assert_contains(guests.content(), "It cracks, says (a source).");
    assert_lacks(guests.content(), "Wear gloves");
    assert_lacks(keepers.content(), "It cracks");
    assert_contains(keepers.content(), "How slow?");
    assert_contains(keepers.content(), "Pin Wear gloves?");
}

#[test]
fn a_pasted_link_to_an_engram_names_nothing_to_a_commenter() {
    let site = site();
    let keeper = site.person("keeper");
    let url = format!("{}/engrams/kb/plum", site.url);
    site.edit_guide(&keeper, &format!("See {url} and [Plum]({url})."))
        .assert_served();
    keeper.submit(GUIDE, &[("section", "Firing"), ("text", &url)]);

    assert_lacks(&site.person("guest").get(GUIDE).text.to_lowercase(), "plum");
}

#[test]
fn a_domain_whose_folder_is_missing_says_so_and_the_rest_works() {
    let site = serve(Site::on_files());
    let person = site.person("keeper");
    fs::rename(site.path("vault"), site.path("unplugged")).unwrap();

    for path in [
        "/?q=plum",
        "/engrams/kb/plum",
        "/domains/kb",
        "/inbox",
        "/learning",
        "/pages",
        "/people",
    ] {
        assert_eq!(person.get(path).status, 200, "{path}");
    }
    for path in ["/domains", "/domains/vault", "/maintenance"] {
        assert_contains(person.get(path).content(), "is not there");
    }
    assert_lacks(&site.person("guest").get("/domains").text, "vault");

    fs::rename(site.path("unplugged"), site.path("vault")).unwrap();
    assert_eq!(person.get("/engrams/vault/zebra").status, 200);
}

#[test]
fn the_rights_in_a_missing_folder_do_not_pass_to_a_domain_that_has_its_name() {
    let site = Site::new();
    site.write(
        "kb/MANIFEST.md",
        "---\ndomain_name: studio\nreflection: on\n---\n",
    );
    site.write("vault/MANIFEST.md", "---\ndomain_name: kb\n---\n");
    let site = site
        .with_account("reader", &[("studio", Right::Read)])
        .serve();
    let person = site.person("reader");

    fs::rename(site.path("kb"), site.path("unplugged")).unwrap();

    assert_eq!(person.get("/engrams/kb/zebra").status, 404);
}

#[test]
fn an_unknown_address_offers_a_search_and_a_way_back() {
    let site = site();
    for client in [site.person("keeper"), site.stranger()] {
        let reply = client.get("/nowhere");
        assert_eq!(reply.status, 404);
        assert_contains(reply.content(), "role=\"search\"");
        assert_contains(reply.content(), "To the start");
    }
}
