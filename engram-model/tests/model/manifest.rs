//! Tests how a domain's manifest is read.

use engram_model::{Level, Manifest};

fn manifest() -> Manifest {
    Manifest::parse(
        b"---\nDomain Name: ops\n\
          rules:\n  orphan: off\n  Unresolved_Link: Error\n  oversized: loud\n---\n\
          ## Scope\n- Servers\n\
          ## Tag aliases\n- k8s -> kube\n- `kube` -> #kubernetes\n",
    )
}

#[test]
fn a_manifest_names_its_domain_and_says_when_to_use_it() {
    assert_eq!(manifest().name(), Some("ops"));
    assert_eq!(manifest().routing(), ["Servers"]);
}

#[test]
fn levels_are_read_however_they_are_spelled() {
    assert_eq!(manifest().level("orphan"), Some(Level::Off));
    assert_eq!(manifest().level("unresolved-link"), Some(Level::Error));
}

#[test]
fn an_unknown_level_is_reported_with_its_rule() {
    assert_eq!(
        manifest().problems()[0].message,
        "rules: set `oversized` to off, warning or error"
    );
}

#[test]
fn a_chain_of_tag_aliases_is_followed() {
    assert_eq!(manifest().canonical_tag("K8s"), "kubernetes");
}
