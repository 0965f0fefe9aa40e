//! Writes beside an exchange with the upstream, with real git.

use std::{fs, os::unix::fs::PermissionsExt, process::Command, thread, time::Duration};

use engram_loop::Memory;

use crate::world::{World, append, assert_contains, assert_refused};

/// Makes one repository of both domains, whose upstream has a conflicting edit of `plum.md`.
const DIVERGE: &str = "
    git init --bare .git/origin; git init --initial-branch=main
    git config user.name test; git config user.email test@example.com
    git config commit.gpgsign false; git config core.hooksPath .git/hooks
    git add kb other; git commit -m start
    echo Theirs >>kb/plum.md; git commit -am theirs
    git remote add origin .git/origin; git push -u origin main
    git reset --hard HEAD~; echo Ours >>kb/plum.md; git commit -am ours";
/// Holds a rebase at the point where git has chosen the commits, and shows no sign of it yet.
const WAITING_HOOK: &str =
    "#!/bin/sh\ntouch .git/begun\nuntil [ -e .git/go ]; do sleep 0.01; done\n";

fn shell(world: &World, script: &str) {
    let output = Command::new("sh")
        .current_dir(world.outside(""))
        .args(["-ec", script])
        .env("GIT_CONFIG_GLOBAL", "/dev/null")
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
}

#[test]
fn a_write_beside_another_domains_failing_rebase_is_kept() {
    let world = World::new(&[("plum.md", "# Plum\n"), ("other/pear.md", "# Pear\n")]);
    shell(&world, DIVERGE);
    let hook = world.outside(".git/hooks/pre-rebase");
    fs::create_dir_all(world.outside(".git/hooks")).unwrap();
    fs::write(&hook, WAITING_HOOK).unwrap();
    fs::set_permissions(&hook, fs::Permissions::from_mode(0o755)).unwrap();
    let mut options = world.options();
    options.commit_in_git = true;
    let memory = Memory::open(options).unwrap();

    thread::scope(|threads| {
        let exchange = threads.spawn(|| memory.exchange("kb"));
        while !world.outside(".git/begun").exists() && !exchange.is_finished() {
            thread::sleep(Duration::from_millis(10));
        }
        let write = threads.spawn(|| memory.writer().edit("pear", &append("Ripe")));
        // A write that does not wait for the rebase gets the time to land.
        thread::sleep(Duration::from_millis(500));
        fs::write(world.outside(".git/go"), "").unwrap();
        assert_refused(exchange.join().unwrap(), "both sides changed plum.md");
        write.join().unwrap().unwrap();
    });

    assert_contains(&world.get("other/pear.md"), "Ripe");
    shell(&world, "git show main:other/pear.md | grep Ripe");
    shell(&world, "git show main:kb/plum.md | grep Ours");
}
