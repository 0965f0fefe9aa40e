//! What a load balancer and Prometheus ask of a server.

use engram_web::Right;

use crate::support::{Site, assert_contains, assert_lacks};

#[test]
fn a_server_is_ready_under_any_name_and_with_no_credential() {
    let site = Site::new().serve();
    let probe = site.stranger().with_header("Host", "192.0.2.7:7437");
    assert_eq!(probe.get("/ready").text, "ready\n");
}

#[test]
fn the_metrics_take_a_token_and_name_routes_by_their_patterns() {
    let site = Site::new()
        .with_account("reader", &[("kb", Right::Read)])
        .with_account("scraper", &[])
        .serve();
    site.person("reader")
        .get("/engrams/kb/plum")
        .assert_served();

    assert_eq!(site.stranger().get("/metrics").status, 401);
    let metrics = site.agent("scraper").get("/metrics").text;
    assert_contains(
        &metrics,
        r#"engram_requests_total{route="/engrams/{domain}/{*permalink}",status="200"} 1"#,
    );
    assert_contains(
        &metrics,
        r#"engram_request_seconds_count{route="/sign-in"} 1"#,
    );
    assert_lacks(&metrics, "plum");
}
