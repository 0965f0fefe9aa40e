//! Domains whose changes go out as a pull request.

use serde_json::json;

use super::{KILN, Remote};
use crate::{Run, assert_contains, assert_lacks, string, team::github};

const MANIFEST: &str = "---\ndomain_name: kb\nsharing: pull-request\n---\n";

fn reviewed_remote() -> Remote {
    Remote::holding("", &[("kiln.md", KILN), ("MANIFEST.md", MANIFEST)])
}

#[test]
fn a_persons_changes_become_one_pull_request() {
    let remote = reviewed_remote();
    let member = remote.member();
    let server = github::GitHub::start();
    member.ok(&format!("config set github.api {}", server.url));
    member.ok(&format!(
        "config set domains.kb.repository {}",
        github::REPOSITORY
    ));

    for line in ["It is new", "It is newer"] {
        member.append(line);
        let mut share = member.sandbox.command("share");
        let run = Run::of(share.env("GITHUB_TOKEN", github::TOKEN), "");
        assert_contains(&run.out, "pull request: https://github.example/1");
    }

    let request = server.close_pull_request();
    let proposed = remote.git(&format!("show {}:kiln.md", string(&request["head"]["ref"])));
    assert_eq!(proposed, member.note("kiln.md"));
    assert_eq!(remote.note("kiln.md"), KILN);
}

#[test]
fn away_from_github_autopush_pushes_a_branch_and_says_so() {
    let remote = reviewed_remote();
    let member = remote.member();
    member.ok("config set autopush true");

    let run = member.run("edit kiln --append New");

    assert_contains(&run.err, "pushed the branch engram/share-kb-");
    assert_contains(&run.err, "not on GitHub");
    assert_eq!(remote.note("kiln.md"), KILN);
    assert_contains(&remote.everything(), "+New");
}

#[test]
fn a_line_that_is_edited_again_after_its_request_was_squashed_is_no_conflict() {
    let remote = reviewed_remote();
    let member = remote.member();
    let reviewer = remote.member();
    member.ok("edit kiln --replace 'cone 6' --with 'cone 7'");
    let report = member.share();
    reviewer.git("fetch --quiet");
    reviewer.git(&format!(
        "merge --squash origin/{}",
        string(&report["branch"])
    ));
    reviewer.git("commit --quiet -m squashed");
    reviewer.git("push --quiet");
    member.ok("edit kiln --replace 'cone 7' --with 'cone 8'");

    assert_eq!(member.share()["conflicts"], json!([]));

    assert_eq!(member.note("kiln.md"), KILN.replace("cone 6", "cone 8"));
}

#[test]
fn a_reviewers_commit_on_the_branch_is_not_overwritten() {
    let remote = reviewed_remote();
    let member = remote.member();
    let reviewer = remote.member();
    member.append("It is new");
    let report = member.share();
    reviewer.git("fetch --quiet");
    reviewer.git(&format!("switch --quiet {}", string(&report["branch"])));
    reviewer.commit_file("review.md", "Reviewed");
    reviewer.git("push --quiet");
    member.append("It is newer");

    assert_ne!(member.share()["branch"], report["branch"]);

    assert_contains(&remote.everything(), "Reviewed");
}

#[test]
fn taking_the_setting_out_is_itself_reviewed() {
    let remote = reviewed_remote();
    let member = remote.member();
    member.put_note("MANIFEST.md", "---\ndomain_name: kb\n---\n");

    assert_eq!(member.share()["is_pull_request"], true);

    assert_eq!(remote.note("MANIFEST.md"), MANIFEST);
}

#[test]
fn a_manifest_that_does_not_say_how_to_share_stops_pushes_and_runs() {
    let faulty_manifests = [
        format!("<<<<<<< HEAD\n{MANIFEST}=======\n>>>>>>> side\n"),
        "---\nsharing: pull-request\n".to_owned(),
        "---\nsharing: pull-reqest\n---\n".to_owned(),
    ];
    for manifest in faulty_manifests {
        let remote = Remote::new();
        let member = remote.member();
        member.ok("config set autopush true");
        member.put_note("MANIFEST.md", &manifest);

        assert_contains(&member.run("edit kiln --append New").err, "mend it first");
        assert_contains(&member.sandbox.error_of("evolve run"), "mend it first");

        assert_lacks(&remote.everything(), "New");
    }
}

#[test]
fn a_token_is_not_sent_to_github_for_a_remote_elsewhere() {
    let member = reviewed_remote().member();
    member.ok("config set domains.kb.pull_requests true");
    member.git("remote set-url origin https://git.example.invalid/o/r.git");
    let mut command = member.sandbox.command("evolve run");

    let run = Run::of(command.env("GITHUB_TOKEN", github::TOKEN), "");

    assert_contains(&run.err, "for GitHub Enterprise, set `github.url`");
}

#[test]
fn a_correction_after_a_squashed_request_is_not_proposed_back() {
    let remote = reviewed_remote();
    let member = remote.member();
    let reviewer = remote.member();
    member.append("It has a tpyo");
    let report = member.share();
    reviewer.git("fetch --quiet");
    reviewer.git(&format!(
        "merge --squash origin/{}",
        string(&report["branch"])
    ));
    reviewer.git("commit --quiet -m squashed");
    reviewer.ok("edit kiln --replace tpyo --with typo");
    reviewer.git("push --quiet");

    assert_eq!(member.share()["outgoing"], json!([]));

    assert_eq!(member.note("kiln.md"), remote.note("kiln.md"));
}

#[test]
fn a_change_that_is_taken_back_withdraws_its_branch() {
    let remote = reviewed_remote();
    let member = remote.member();
    member.append("It is new");
    member.share();
    member.ok("undo");

    member.share();

    assert_eq!(remote.git("branch"), "* main\n");
}
