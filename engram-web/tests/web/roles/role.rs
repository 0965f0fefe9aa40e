//! An account with one right in `kb` and none in `vault`, on a site where every queue has work.

use engram_loop::{Destination, Draft, JournalEntry, Loop, Memory, NewEngram, RunOptions};
use engram_web::Right;

use crate::support::{Client, Reply, Site, assert_lacks};

/// Words that only the private domain holds.
const VAULT_WORDS: [&str; 2] = ["zebra", "vault"];
/// Words that take the right to read `kb`.
const READER_WORDS: [&str; 3] = ["plum", "cone six", "last-runner"];

pub(super) struct Role {
    pub(super) site: Site,
    right: Option<Right>,
    pub(super) person: Client,
    pub(super) agent: Client,
}

impl Role {
    pub(super) fn new(right: Option<Right>) -> Self {
        let rights = match right {
            Some(right) => vec![("kb", right)],
            None => Vec::new(),
        };
        let site = busy_site().with_account("tested", &rights).serve();
        Self {
            right,
            person: site.person("tested"),
            agent: site.agent("tested"),
            site,
        }
    }

    pub(super) fn has(&self, right: Right) -> bool {
        self.right >= Some(right)
    }

    /// Asserts that a request was served exactly if the role has `right`, and leaked nothing.
    #[track_caller]
    pub(super) fn expect_served_from(&self, right: Right, reply: Reply) -> Reply {
        assert_eq!(
            reply.is_served(),
            self.has(right),
            "it takes {right}: {reply:?}"
        );
        self.assert_no_leak(&reply);
        reply
    }

    /// Asserts that a request that takes no right was served, and leaked nothing.
    #[track_caller]
    pub(super) fn expect_served(&self, reply: Reply) -> Reply {
        reply.assert_served();
        self.assert_no_leak(&reply);
        reply
    }

    #[track_caller]
    pub(super) fn assert_no_leak(&self, reply: &Reply) {
        assert!(reply.status < 500, "{reply:?}");
        let text = reply.text.to_lowercase();
        for word in VAULT_WORDS {
            assert_lacks(&text, word);
        }
        if !self.has(Right::Read) {
            for word in READER_WORDS {
                assert_lacks(&text, word);
            }
        }
    }
}

/// Asserts that the private domain gets the same answer as one that does not exist.
#[track_caller]
pub(super) fn assert_vault_seems_absent(ask_about_domain: impl Fn(&str) -> Reply) {
    let private = ask_about_domain("vault");
    let missing = ask_about_domain("vaulx");
    assert_eq!(private.status, missing.status);
    assert_eq!(
        private.content().replace("vault", "NAME"),
        missing.content().replace("vaulx", "NAME")
    );
}

/// Returns a site where something waits in every queue of both domains, and where one change has
/// touched both.
fn busy_site() -> Site {
    let site = Site::new().with_account("keeper", &[("kb", Right::Admin), ("vault", Right::Admin)]);
    for (domain, word) in [("kb", "Plum"), ("vault", "Zebra")] {
        repeat_a_lesson(&site, domain, word);
        repeat_a_correction(&site, domain, word);
        run_learn_loop(&site, domain);
    }
    move_an_engram_out_of_the_vault(&site);
    // This puts the guide's section out of date.
    let plum = site.read("kb/plum.md") + "- [fact] More\n- [tip] Spare\n";
    site.write("kb/plum.md", &plum);
    site
}

/// Journals one lesson on three days, which makes it a change to keep or revert.
fn repeat_a_lesson(site: &Site, domain: &str, word: &str) {
    let today = site.memory().today();
    let mut entry = JournalEntry::new("Unload the shelves tomorrow morning");
    entry.learned = format!("{word} sponges stain badly");
    for days_ago in 0..3 {
        let mut options = site.options();
        options.today = Some(today.plus_days(-days_ago));
        let memory = Memory::open(options).unwrap();
        memory.writer().journal(Some(domain), &entry).unwrap();
    }
}

/// Corrects five drafts in the same way, which makes that a proposed rule.
fn repeat_a_correction(site: &Site, domain: &str, word: &str) {
    let memory = site.memory();
    let mut learner = memory.learner();
    learner.domains = vec![domain.into()];
    for number in 0..5 {
        let mut draft = Draft::default();
        draft.kind = "mail".into();
        draft.text = format!("{word} dear order {number}");
        draft.approved = Some(format!("order {number}"));
        learner.approve(&draft).unwrap();
    }
}

fn run_learn_loop(site: &Site, domain: &str) {
    let mut options = RunOptions::new("");
    options.runner = "last-runner".into();
    let memory = site.memory();
    let heartbeat = memory.heartbeat(Loop::Learn, Some(domain)).unwrap();
    heartbeat.run(&options).unwrap();
}

fn move_an_engram_out_of_the_vault(site: &Site) {
    let memory = site.memory();
    let mut writer = memory.writer();
    writer
        .write("vault", &NewEngram::new("Draft", "Text"))
        .unwrap();
    let mut destination = Destination::default();
    destination.domain = Some("kb".into());
    destination.title = Some("Moved".into());
    writer.reason = Some("out of the zebra vault".into());
    writer.relocate("Draft", &destination).unwrap();
}
