use serde_json::Value;

use crate::Sandbox;

#[test]
fn h4_the_installer_merges_and_removes_only_its_own() {
    let (sandbox, path) = (Sandbox::new(&[]), "user/.claude/settings.json");
    let original = r#"{"theme":"dark","hooks":{"Stop":[{"hooks":[{"type":"command","command":"echo bye"}]}]}}"#;
    sandbox.put(path, original);
    assert!(
        sandbox
            .ok("install claude-code --dry-run")
            .contains("hook prompt")
            && sandbox.get(path) == original
    );
    (0..2).for_each(|_| _ = sandbox.ok("install claude-code"));
    let settings = || serde_json::from_str::<Value>(&sandbox.get(path)).unwrap();
    assert_eq!(
        ["SessionStart", "UserPromptSubmit", "Stop"]
            .map(|event| settings()["hooks"][event].as_array().unwrap().len()),
        [1, 1, 2]
    );
    let installed = shlex::split(
        settings()["hooks"]["SessionStart"][0]["hooks"][0]["command"]
            .as_str()
            .unwrap(),
    )
    .unwrap();
    sandbox.put("payload", "{}");
    let mut hook = sandbox.sealed(&installed[0]);
    hook.args(&installed[1..])
        .env_remove("ENGRAM_HOME")
        .stdin(std::fs::File::open(sandbox.path("payload")).unwrap());
    assert!(
        String::from_utf8(hook.output().unwrap().stdout)
            .unwrap()
            .contains("- kb")
    );
    sandbox.ok("uninstall claude-code");
    assert_eq!(settings().to_string(), original);

    sandbox.put(path, "{ // mine");
    assert_eq!(
        (
            sandbox.run("install claude-code", "").code,
            &*sandbox.get(path)
        ),
        (2, "{ // mine")
    );
    assert!(!sandbox.path("user/.claude.json").exists());
}

#[test]
fn every_harness_installs_once_and_uninstalls_whole() {
    let (sandbox, codex) = (Sandbox::new(&[]), "# mine\nmodel = 'x'\n");
    sandbox.put("user/.codex/config.toml", codex);
    for target in ["claude-code", "codex", "copilot", "gemini", "cursor"]
        .iter()
        .flat_map(|name| [(*name).to_owned(), format!("{name} --project")])
    {
        let installed = sandbox.json(&format!("install {target}"));
        let diff = installed["diff"].as_str().unwrap();
        assert!(
            ["\"mcp\"", "hook start", "hook stop", "SKILL.md"]
                .iter()
                .all(|part| diff.contains(part)),
            "{target}"
        );
        assert_eq!(sandbox.json(&format!("install {target}"))["diff"], "");
        assert_eq!(
            sandbox.json(&format!("uninstall {target}"))["files"],
            installed["files"]
        );
        let mut files = installed["files"]
            .as_array()
            .unwrap()
            .iter()
            .map(|file| sandbox.path(file.as_str().unwrap()));
        assert!(
            files.all(|file| !file.exists() || file.ends_with("user/.codex/config.toml")),
            "{target}"
        );
    }
    assert_eq!(sandbox.get("user/.codex/config.toml"), codex);
}
