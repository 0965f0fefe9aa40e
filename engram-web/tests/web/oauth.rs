//! How a hosted agent gets tokens, and what they open.

use std::{collections::HashMap, time::Duration};

use engram_web::Right;
use serde_json::{Value, json};
use url::Url;

use crate::support::{Client, Reply, Site, assert_contains, assert_lacks, eventually};

const REDIRECT: &str = "https://agent.example/back";
/// The pair from appendix B of RFC 7636.
const VERIFIER: &str = "dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk";
const CHALLENGE: &str = "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM";

/// A hosted agent that has registered.
pub(crate) struct Agent {
    http: Client,
    id: String,
    resource: String,
}

impl Agent {
    pub(crate) fn register(site: &Site) -> Self {
        let metadata = json!({ "client_name": "<b>Planner</b>", "redirect_uris": [REDIRECT] });
        let registration = site
            .stranger()
            .post_json("/oauth/register", metadata)
            .json();
        Self {
            http: site.stranger(),
            id: registration["client_id"].as_str().unwrap().to_owned(),
            resource: format!("{}/mcp", site.url),
        }
    }

    /// Returns the link to the consent page, with some parameters changed.
    pub(crate) fn request(&self, changes: &[(&str, &str)]) -> String {
        let query = form_urlencoded::Serializer::new(String::new())
            .extend_pairs(self.parameters(changes))
            .finish();
        format!("/oauth/authorize?{query}")
    }

    fn parameters<'a>(&'a self, changes: &[(&'a str, &'a str)]) -> Vec<(&'a str, &'a str)> {
        let usual = [
            ("response_type", "code"),
            ("client_id", &self.id),
            ("redirect_uri", REDIRECT),
            ("state", "a b&c"),
            ("scope", "read write"),
            ("resource", &self.resource),
            ("code_challenge", CHALLENGE),
            ("code_challenge_method", "S256"),
        ];
        changed(&usual, changes)
    }

    /// Has `person` press a button of the consent page, and returns what the agent is sent.
    fn ask(&self, person: &Client, decision: &str) -> HashMap<String, String> {
        let reply = person.post(
            "/oauth/authorize",
            &self.parameters(&[("decision", decision)]),
        );
        assert!(reply.header("location").starts_with(REDIRECT));
        Url::parse(reply.header("location"))
            .unwrap()
            .query_pairs()
            .into_owned()
            .collect()
    }

    fn redeem(&self, code: &str, changes: &[(&str, &str)]) -> Reply {
        let usual = [
            ("grant_type", "authorization_code"),
            ("code", code),
            ("code_verifier", VERIFIER),
            ("client_id", &self.id),
            ("redirect_uri", REDIRECT),
            ("resource", &self.resource),
        ];
        self.http.post("/oauth/token", &changed(&usual, changes))
    }

    fn connect(&self, person: &Client, decision: &str) -> Value {
        self.redeem(&self.ask(person, decision)["code"], &[]).json()
    }

    fn refresh(&self, tokens: &Value) -> Reply {
        let token = tokens["refresh_token"].as_str().unwrap();
        self.http.post(
            "/oauth/token",
            &[
                ("grant_type", "refresh_token"),
                ("refresh_token", token),
                ("client_id", &self.id),
            ],
        )
    }

    fn using(&self, tokens: &Value) -> Client {
        self.http
            .with_token(tokens["access_token"].as_str().unwrap())
    }
}

fn changed<'a>(
    usual: &[(&'a str, &'a str)],
    changes: &[(&'a str, &'a str)],
) -> Vec<(&'a str, &'a str)> {
    let kept = usual
        .iter()
        .filter(|(name, _)| changes.iter().all(|(changed, _)| changed != name));
    kept.chain(changes).copied().collect()
}

fn unserved_site() -> Site {
    Site::new().with_account("writer", &[("kb", Right::Write)])
}

/// Returns a site, and an agent with the tokens that its writer has allowed it.
fn connected(decision: &str) -> (Site, Agent, Value) {
    let site = unserved_site().serve_with(|options| options.hosts = vec!["other.example".into()]);
    let agent = Agent::register(&site);
    let tokens = agent.connect(&site.person("writer"), decision);
    (site, agent, tokens)
}

fn append(client: &Client) -> Reply {
    client.call_tool("edit_engram", json!({ "id": "plum", "append": "More" }))
}

#[test]
fn the_refusal_of_a_stranger_leads_to_the_endpoints() {
    let site = unserved_site().serve();
    let stranger = site.stranger();
    let path = "/.well-known/oauth-protected-resource/mcp";
    assert_contains(
        stranger.list_tools().header("www-authenticate"),
        &format!("resource_metadata=\"{}{path}\"", site.url),
    );

    let resource = stranger.get(path).json();
    let issuer = stranger
        .get("/.well-known/oauth-authorization-server")
        .json();

    assert_eq!(resource["resource"], format!("{}/mcp", site.url));
    assert_eq!(resource["authorization_servers"][0], issuer["issuer"]);
    assert_eq!(issuer["code_challenge_methods_supported"], json!(["S256"]));
}

#[test]
fn the_public_url_is_the_issuer_whatever_name_was_asked() {
    let site = unserved_site();
    site.configure(&[("public_url", "https://memory.example/")]);
    let site = site.serve();
    for client in [
        site.stranger(),
        site.stranger().with_header("Host", "memory.example"),
    ] {
        assert_eq!(
            client.get("/.well-known/oauth-authorization-server").json()["issuer"],
            "https://memory.example"
        );
    }
}

#[test]
fn the_consent_page_comes_after_a_sign_in_and_says_who_gets_access() {
    let site = unserved_site().serve();
    let request = Agent::register(&site).request(&[]);
    assert_eq!(site.stranger().get(&request).field("next"), request);

    let page = site.person("writer").get(&request);

    assert_contains(&page.text, "<strong>agent.example</strong>");
    assert_contains(&page.text, "Planner");
    assert_lacks(&page.text, "<b>");
    assert_contains(
        page.header("content-security-policy"),
        "frame-ancestors 'none'",
    );
}

#[test]
fn a_faulty_request_is_explained_and_sends_nobody_anywhere() {
    let site = unserved_site().serve();
    let agent = Agent::register(&site);
    let person = site.person("writer");
    for change in [
        ("redirect_uri", "https://thief.example/back"),
        ("code_challenge_method", "plain"),
        ("code_challenge", ""),
        ("response_type", "token"),
        ("resource", "https://other.example/mcp"),
        ("client_id", "made-up"),
    ] {
        assert_eq!(
            person.get(&agent.request(&[change])).status,
            400,
            "{change:?}"
        );
        assert_eq!(
            person
                .post(
                    "/oauth/authorize",
                    &agent.parameters(&[change, ("decision", "write")])
                )
                .status,
            400
        );
    }
}

#[test]
fn a_client_with_no_safe_address_is_not_registered() {
    let site = unserved_site().serve();
    let reply = site.stranger().post_json(
        "/oauth/register",
        json!({ "redirect_uris": ["http://agent.example/back"] }),
    );
    assert_eq!(reply.json()["error"], "invalid_redirect_uri");
}

#[test]
fn a_refusal_goes_back_with_the_state_and_the_issuer() {
    let site = unserved_site().serve();
    let answer = Agent::register(&site).ask(&site.person("writer"), "refuse");
    assert_eq!(answer["error"], "access_denied");
    assert_eq!(answer["state"], "a b&c");
    assert_eq!(answer["iss"], site.url);
}

#[test]
fn a_token_has_its_persons_rights_as_they_are_now() {
    let (site, agent, tokens) = connected("write");
    let client = agent.using(&tokens);
    append(&client).assert_served();
    client
        .call_tool("read_engram", json!({ "id": "zebra" }))
        .assert_refused();

    site.update_accounts(|accounts, memory| {
        accounts.grant("writer", memory.root("kb")?, Some(Right::Read))
    });
    append(&client).assert_refused();

    site.update_accounts(|accounts, _| accounts.set_disabled("writer", true));
    assert_eq!(client.list_tools().status, 401);
    assert_eq!(agent.refresh(&tokens).status, 400);
}

#[test]
fn a_token_for_reading_is_told_to_ask_for_more() {
    let (site, agent, tokens) = connected("read");
    let client = agent.using(&tokens);
    assert_eq!(tokens["scope"], "read");
    client
        .call_tool("read_engram", json!({ "id": "plum" }))
        .assert_served();
    assert_lacks(&client.list_tools().text, "\"name\":\"edit_engram\"");

    let reply = append(&client);

    assert_eq!(reply.status, 403);
    assert_contains(reply.header("www-authenticate"), "insufficient_scope");
    assert_lacks(&site.read("kb/plum.md"), "More");
}

#[test]
fn a_token_opens_only_the_tools_and_only_at_its_own_address() {
    let (_site, agent, tokens) = connected("write");
    let client = agent.using(&tokens);
    assert_eq!(client.start_run("evolve", "kb").status, 401);
    assert_eq!(
        client
            .with_header("Host", "other.example")
            .list_tools()
            .status,
        401
    );
    assert_eq!(
        agent
            .http
            .with_token(tokens["refresh_token"].as_str().unwrap())
            .list_tools()
            .status,
        401
    );
}

#[test]
fn a_code_needs_its_verifier_client_address_and_resource() {
    let site = unserved_site().serve();
    let agent = Agent::register(&site);
    let code = &agent.ask(&site.person("writer"), "write")["code"];
    for change in [
        vec![("code_verifier", "guessed")],
        vec![("client_id", "another")],
        vec![("redirect_uri", "https://agent.example/other")],
        vec![("resource", "https://other.example/mcp")],
        vec![("grant_type", "refresh_token"), ("refresh_token", code)],
    ] {
        assert_eq!(agent.redeem(code, &change).status, 400, "{change:?}");
    }
    agent.redeem(code, &[]).assert_served();
}

#[test]
fn a_code_that_is_used_twice_ends_its_tokens() {
    let site = unserved_site().serve();
    let agent = Agent::register(&site);
    let code = &agent.ask(&site.person("writer"), "write")["code"];
    let tokens = agent.redeem(code, &[]).json();

    assert_eq!(agent.redeem(code, &[]).json()["error"], "invalid_grant");

    assert_eq!(agent.using(&tokens).list_tools().status, 401);
}

#[test]
fn a_refresh_rotates_both_tokens_and_an_old_one_ends_the_connection() {
    let (_site, agent, first) = connected("write");
    let second = agent.refresh(&first).json();
    let third = agent.refresh(&second).json();
    assert_eq!(agent.using(&second).list_tools().status, 401);
    agent.using(&third).list_tools().assert_served();

    assert_eq!(agent.refresh(&first).status, 400);

    assert_eq!(agent.using(&third).list_tools().status, 401);
    assert_eq!(agent.refresh(&third).status, 400);
}

#[test]
fn an_access_token_expires() {
    let site = unserved_site()
        .serve_with(|options| options.access_token_lifetime = Duration::from_millis(200));
    let agent = Agent::register(&site);
    let tokens = agent.connect(&site.person("writer"), "write");
    eventually("the token expires", || {
        agent.using(&tokens).list_tools().status == 401
    });
    assert_contains(
        agent.using(&tokens).list_tools().header("www-authenticate"),
        "invalid_token",
    );
    agent.refresh(&tokens).assert_served();
}

#[test]
fn its_owner_sees_a_connection_and_ends_it() {
    let (site, agent, tokens) = connected("write");
    let person = site.person("writer");
    let page = person.get("/account");
    assert_contains(&page.text, "at agent.example");

    person.submit(
        "/account",
        &[("action", "disconnect"), ("id", &page.field("id"))],
    );

    assert_eq!(agent.using(&tokens).list_tools().status, 401);
    assert_eq!(agent.refresh(&tokens).status, 400);
}

#[test]
fn an_agent_gives_its_tokens_back() {
    let (_site, agent, tokens) = connected("write");
    agent
        .http
        .post(
            "/oauth/revoke",
            &[("token", tokens["access_token"].as_str().unwrap())],
        )
        .assert_served();
    assert_eq!(agent.refresh(&tokens).status, 400);
}

#[test]
fn no_token_is_stored() {
    let (site, _agent, tokens) = connected("write");
    let stored = std::fs::read_to_string(site.memory().home().data.join("accounts.json")).unwrap();
    assert_contains(&stored, "agent.example");
    for kind in ["access_token", "refresh_token"] {
        assert_lacks(
            &stored,
            tokens[kind].as_str().unwrap().split('.').next().unwrap(),
        );
    }
}
