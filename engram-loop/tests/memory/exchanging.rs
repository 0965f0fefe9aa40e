use std::{fs, os::unix::fs::PermissionsExt, process::Command, thread, time::Duration};

use engram_loop::{Edit, Memory};

use crate::World;

#[test]
fn a_write_beside_another_domains_failing_rebase_is_kept() {
    let world = World::new(&[("plum.md", "# Plum\n"), ("other/pear.md", "# Pear\n")]);
    let root = world.dir.path();
    let shell = |script: &str| {
        let mut command = Command::new("sh");
        command
            .current_dir(root)
            .args(["-ec", script])
            .env("GIT_CONFIG_GLOBAL", "/dev/null");
        let output = command.output().unwrap();
        assert!(output.status.success(), "{output:?}");
    };
    shell(
        "git init --bare .git/origin; git init --initial-branch=main
        git config user.name t; git config user.email t@example.com
        git config commit.gpgsign false; git config core.hooksPath .git/hooks
        git add kb other; git commit -m start
        echo Theirs >>kb/plum.md; git commit -am theirs
        git remote add origin .git/origin; git push -u origin main
        git reset --hard HEAD~; echo Ours >>kb/plum.md; git commit -am ours",
    );
    // It holds the rebase at the point where git has chosen the commits, and shows no sign of it yet.
    let hook = root.join(".git/hooks/pre-rebase");
    fs::create_dir_all(root.join(".git/hooks")).unwrap();
    fs::write(
        &hook,
        "#!/bin/sh\ntouch .git/begun\nuntil [ -e .git/go ]; do sleep 0.01; done\n",
    )
    .unwrap();
    fs::set_permissions(&hook, fs::Permissions::from_mode(0o755)).unwrap();
    let mut options = world.options();
    options.commit_in_git = true;
    let memory = Memory::open(options).unwrap();

    let (exchanged, written) = thread::scope(|scope| {
        let exchange = scope.spawn(|| memory.exchange("kb"));
        while !root.join(".git/begun").exists() && !exchange.is_finished() {
            thread::sleep(Duration::from_millis(10));
        }
        let write = scope.spawn(|| memory.writer().edit("pear", &[Edit::Append("Ripe".into())]));
        // A write that does not wait for the rebase gets the time to land.
        thread::sleep(Duration::from_millis(500));
        fs::write(root.join(".git/go"), "").unwrap();
        (exchange.join().unwrap(), write.join().unwrap())
    });
    assert!(
        exchanged
            .unwrap_err()
            .to_string()
            .contains("both sides changed plum.md")
    );
    written.unwrap();
    assert!(world.get("other/pear.md").contains("Ripe"));
    shell("git show main:other/pear.md | grep Ripe; git show main:kb/plum.md | grep Ours");
}
