//! A GitHub Enterprise Server on loopback, built from GitHub's documentation of its OAuth apps, its
//! list of collaborators, its paging and its rate limits.

use std::{
    collections::{BTreeMap, HashMap, VecDeque},
    sync::{Arc, Mutex, MutexGuard},
};

use axum::{
    Form, Json, Router,
    extract::{Path, Query, State},
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Redirect, Response},
    routing::{get, post},
};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use engram_loop::Checksum;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use url::Url;

/// A variable that Cargo sets for every test, and whose value serves as the server's token and secret.
pub(super) const SECRET_VARIABLE: &str = "CARGO_PKG_NAME";
const SECRET: &str = env!("CARGO_PKG_NAME");
pub(super) const CLIENT_ID: &str = "Iv1.test";
/// GitHub's roles, from the least to the greatest, each with the flag that it adds.
const ROLES: [(&str, &str); 5] = [
    ("read", "pull"),
    ("triage", "triage"),
    ("write", "push"),
    ("maintain", "maintain"),
    ("admin", "admin"),
];

type Parameters = HashMap<String, String>;
type Shared = State<Arc<Mutex<World>>>;

pub(super) struct GitHub {
    pub(super) url: String,
    world: Arc<Mutex<World>>,
}

/// What the mock knows, which a test changes as it goes.
#[derive(Default)]
pub(super) struct World {
    url: String,
    /// The id and the login of whoever is at the browser, or enters a device's code.
    pub(super) user: (u64, &'static str),
    /// Each repository's collaborators by their ids, with their roles.
    pub(super) repositories: BTreeMap<&'static str, BTreeMap<u64, &'static str>>,
    /// The answer to every request for collaborators, with its headers, in place of the list.
    pub(super) failure: Option<(u16, Vec<(&'static str, String)>)>,
    /// The origin to which the link to a next page leads, in place of the mock's own.
    pub(super) next_origin: Option<String>,
    /// The errors with which the next polls of a device are answered.
    pub(super) device_errors: VecDeque<&'static str>,
    pub(super) list_requests: usize,
    /// How many of those counted against the rate limit.
    pub(super) paid_requests: usize,
    /// The request behind each code that has not been used.
    codes: HashMap<String, Parameters>,
}

impl GitHub {
    pub(super) fn start() -> Self {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let world = Arc::new(Mutex::new(World {
            url: url.clone(),
            ..World::default()
        }));
        let routes = Router::new()
            .route("/login/oauth/authorize", get(authorize))
            .route("/login/oauth/access_token", post(give_token))
            .route("/login/device/code", post(give_device_code))
            .route("/api/v3/user", get(user))
            .route(
                "/api/v3/repos/acme/{name}/collaborators",
                get(collaborators),
            )
            .with_state(world.clone());
        std::thread::spawn(move || {
            let runtime = tokio::runtime::Builder::new_current_thread()
                .enable_all()
                .build()
                .unwrap();
            runtime.block_on(async {
                axum::serve(tokio::net::TcpListener::from_std(listener).unwrap(), routes).await
            })
        });
        Self { url, world }
    }

    pub(super) fn world(&self) -> MutexGuard<'_, World> {
        self.world.lock().unwrap()
    }

    /// Gives the user `id` a role in `acme/NAME`, or with none takes it away.
    pub(super) fn grant(&self, name: &'static str, id: u64, role: Option<&'static str>) {
        let mut world = self.world();
        let collaborators = world.repositories.entry(name).or_default();
        match role {
            Some(role) => collaborators.insert(id, role),
            None => collaborators.remove(&id),
        };
    }
}

async fn authorize(State(world): Shared, Query(request): Query<Parameters>) -> Redirect {
    assert_eq!(request["client_id"], CLIENT_ID);
    assert_eq!(request["code_challenge_method"], "S256");
    let code = Checksum::of(&request["state"]).to_string();
    let back = Url::parse_with_params(
        &request["redirect_uri"],
        [("code", &code), ("state", &request["state"])],
    )
    .unwrap();
    world.lock().unwrap().codes.insert(code, request);
    Redirect::to(back.as_str())
}

/// Reports each error with the status 200, and answers with a form unless it is asked for JSON.
async fn give_token(
    State(world): Shared,
    headers: HeaderMap,
    Form(form): Form<Parameters>,
) -> Response {
    let mut world = world.lock().unwrap();
    let error = if form.contains_key("device_code") {
        assert_eq!(
            form["grant_type"],
            "urn:ietf:params:oauth:grant-type:device_code"
        );
        assert!(!form.contains_key("client_secret"));
        world.device_errors.pop_front()
    } else {
        let challenge = BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(&form["code_verifier"]));
        match world.codes.remove(&form["code"]) {
            _ if form["client_secret"] != SECRET => Some("incorrect_client_credentials"),
            Some(request) if request["redirect_uri"] != form["redirect_uri"] => {
                Some("redirect_uri_mismatch")
            }
            Some(request) if request["code_challenge"] == challenge => None,
            _ => Some("bad_verification_code"),
        }
    };
    let answer = match error {
        Some(error) => json!({ "error": error }),
        None => {
            json!({ "access_token": format!("gho_{}", world.user.0), "token_type": "bearer", "scope": "" })
        }
    };
    if headers["accept"] == "application/json" {
        Json(answer).into_response()
    } else {
        Form(answer).into_response()
    }
}

async fn give_device_code(State(world): Shared) -> Json<Value> {
    let page = format!("{}/login/device", world.lock().unwrap().url);
    Json(
        json!({ "device_code": "3584d8", "user_code": "WDJB-MJHT", "verification_uri": page, "expires_in": 900, "interval": 0 }),
    )
}

async fn user(State(world): Shared, headers: HeaderMap) -> Json<Value> {
    let (id, login) = world.lock().unwrap().user;
    assert_eq!(headers["authorization"], format!("Bearer gho_{id}"));
    Json(json!({ "login": login, "id": id, "type": "User" }))
}

async fn collaborators(
    State(world): Shared,
    Path(name): Path<String>,
    Query(query): Query<HashMap<String, usize>>,
    headers: HeaderMap,
) -> Response {
    let mut world = world.lock().unwrap();
    world.list_requests += 1;
    assert_eq!(headers["authorization"], format!("Bearer {SECRET}"));
    if let Some((status, headers)) = world.failure.clone() {
        let headers = axum::response::AppendHeaders(headers);
        return (
            StatusCode::from_u16(status).unwrap(),
            headers,
            Json(json!({ "message": "It failed" })),
        )
            .into_response();
    }
    if let Some(new_name) = name.strip_prefix("old-") {
        return Redirect::permanent(&format!(
            "{}/api/v3/repos/acme/{new_name}/collaborators",
            world.url
        ))
        .into_response();
    }
    let Some(all) = world.repositories.get(name.as_str()) else {
        return (
            StatusCode::NOT_FOUND,
            Json(json!({ "message": "Not Found" })),
        )
            .into_response();
    };
    let size = query.get("per_page").map_or(30, |size| 100.min(*size));
    let page = query.get("page").copied().unwrap_or(1);
    let listed: Vec<Value> = all
        .iter()
        .skip((page - 1) * size)
        .take(size)
        .map(|(id, role)| collaborator(*id, role))
        .collect();
    let etag = format!("W/\"{}\"", Checksum::of(json!(listed).to_string()));
    if headers
        .get("if-none-match")
        .is_some_and(|known| *known == etag)
    {
        return StatusCode::NOT_MODIFIED.into_response();
    }
    let origin = world.next_origin.as_ref().unwrap_or(&world.url);
    let link_to = |page, relation| {
        format!(
            "<{origin}/api/v3/repos/acme/{name}/collaborators?per_page={size}&page={page}>; rel=\"{relation}\""
        )
    };
    let mut links = vec![link_to(1, "first")];
    links.extend((all.len() > page * size).then(|| link_to(page + 1, "next")));
    world.paid_requests += 1;
    ([("etag", etag), ("link", links.join(", "))], Json(listed)).into_response()
}

fn collaborator(id: u64, role: &str) -> Value {
    let rank = ROLES.iter().position(|(name, _)| *name == role).unwrap();
    let flags: BTreeMap<&str, bool> = ROLES
        .iter()
        .enumerate()
        .map(|(position, (_, flag))| (*flag, position <= rank))
        .collect();
    json!({ "login": format!("user-{id}"), "id": id, "role_name": role, "permissions": flags })
}
