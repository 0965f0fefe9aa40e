//! Observes the routes that agents and runners reach with a token.

use serde_json::{Value, json};

use super::{
    hooks::{AGENTS, MOMENTS, payload},
    recording::assert_keeps_releases,
    server::Server,
    studio::{studio, text_at},
    surface::Surface,
};

#[test]
fn token_routes_keep_their_requests_and_replies() {
    let sandbox = studio();
    let token = text_at(&sandbox.json("users add bot --agent"), "/token");
    sandbox.ok("users grant bot kb curate");
    let mut client = Client {
        server: Server::start(&sandbox),
        token,
        surface: Surface::default(),
    };

    for agent in AGENTS {
        for moment in MOMENTS {
            let path = format!("/api/hooks/{moment}?agent={agent}");
            client.post(&path, &path, &payload(agent));
        }
    }
    client.post("/api/hooks/start", "/api/hooks/start", &json!({}));

    let call = json!({
        "jsonrpc": "2.0",
        "id": 1,
        "method": "tools/call",
        "params": { "name": "list_domains", "arguments": {} },
    });
    client.post("/mcp", "/mcp", &call);

    // The first of these runs has work and the second has none.
    let without_agent = json!({ "loop": "evolve", "runner": "test", "max_items": 100 });
    client.post("/api/runs", "/api/runs", &without_agent);
    client.post("/api/runs", "/api/runs", &without_agent);

    let endings = [
        json!("finished"),
        json!("out-of-time"),
        json!("stopped"),
        json!({ "failed": "the agent crashed" }),
    ];
    for ending in endings {
        sandbox.ok("reflect resume");
        client.run_with_agent(&ending);
    }
    assert_keeps_releases("api.txt", &client.surface);
}

/// Sends requests as an account, and gathers the replies.
struct Client {
    server: Server,
    token: String,
    surface: Surface,
}

impl Client {
    /// Takes a run of the reflect loop, renews its lease, and finishes it with `ending`.
    fn run_with_agent(&mut self, ending: &Value) {
        let request = json!({
            "loop": "reflect",
            "domain": "kb",
            "runner": "test",
            "max_items": 1,
            "has_agent": true,
        });
        let id = text_at(&self.post("/api/runs", "/api/runs", &request), "/agent/id");
        let renew = format!("/api/runs/{id}/renew");
        self.post("/api/runs/{id}/renew", &renew, &Value::Null);
        let finish = format!("/api/runs/{id}/finish");
        self.post(
            &format!("/api/runs/{{id}}/finish {ending}"),
            &finish,
            ending,
        );
    }

    /// Posts to `path`, and files the reply under `route`.
    fn post(&mut self, route: &str, path: &str, body: &Value) -> Value {
        let reply = self.server.post_json(path, &self.token, body);
        let subject = format!("POST {route}");
        self.surface
            .add(&subject, &format!("answers {}", reply.status));
        let Ok(answer) = serde_json::from_str(&reply.body) else {
            return Value::Null;
        };
        self.surface.add_json(&subject, &answer);
        answer
    }
}
