//! Downloads and the remote embedder, against a server on the loopback interface.

use std::{
    fs,
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    sync::mpsc::{Receiver, channel},
    time::Duration,
};

use engram_index::{Download, Embedder, Model, RemoteEmbedder, Role};
use serde_json::{Value, json};

use crate::models::fetch;

/// The size of the first file that a download of MiniLM asks for.
const CONFIG_BYTES: usize = 612;

struct Server {
    url: String,
    /// The head of each request so far, in lower case.
    heads: Receiver<String>,
}

impl Server {
    /// Starts a server that calls `answer` with the number and the body of each request.
    fn start(answer: impl Fn(usize, &[u8]) -> String + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (sender, heads) = channel();
        std::thread::spawn(move || {
            for (number, stream) in listener.incoming().enumerate() {
                let mut stream = BufReader::new(stream.unwrap());
                let (head, body) = read_request(&mut stream);
                sender.send(head).unwrap();
                let response = answer(number, &body);
                stream.get_mut().write_all(response.as_bytes()).unwrap();
            }
        });
        Self { url, heads }
    }
}

/// Returns the head of a request in lower case, and its body.
fn read_request(stream: &mut BufReader<TcpStream>) -> (String, Vec<u8>) {
    let lines = stream.by_ref().lines().map_while(Result::ok);
    let lines: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let head = lines.join("\n").to_lowercase();
    let length = head
        .lines()
        .find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    stream.read_exact(&mut body).unwrap();
    (head, body)
}

fn response(status: &str, length: usize, body: &str) -> String {
    format!(
        "HTTP/1.1 {status}\r\nConnection: close\r\nRetry-After: 0\r\n\
         Content-Length: {length}\r\n\r\n{body}"
    )
}

/// Checks that a hub which gives `answer` fails a download for `cause`, and leaves no file.
#[track_caller]
fn assert_download_fails(answer: String, cause: &str) {
    let models = tempfile::tempdir().unwrap();
    let hub = Server::start(move |_, _| answer.clone());

    let error = Download::new(Some(&hub.url))
        .fetch(&Model::MINILM, models.path(), &mut |_, _| ())
        .unwrap_err();

    assert!(error.to_string().contains(cause), "{error}");
    let config = Model::MINILM.dir(models.path()).join("config.json");
    assert!(!config.exists(), "{} was kept", config.display());
}

/// Returns a folder of models in which MiniLM lacks only its config, and the text of that.
fn models_without_config() -> (tempfile::TempDir, String) {
    let whole = Model::MINILM.dir(&fetch(&Model::MINILM));
    let models = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let dir = Model::MINILM.dir(models.path());
    fs::create_dir(&dir).unwrap();
    for name in ["tokenizer.json", "model.safetensors"] {
        fs::copy(whole.join(name), dir.join(name)).unwrap();
    }
    (
        models,
        fs::read_to_string(whole.join("config.json")).unwrap(),
    )
}

#[test]
fn a_download_that_is_cut_off_goes_on_in_a_later_call() {
    let (models, config) = models_without_config();
    let hub = Server::start(move |number, _| match number {
        // Without a length, only the size in the catalog shows that this is not all.
        0 => format!(
            "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n{}",
            &config[..100]
        ),
        1 => response("503 Service Unavailable", 0, ""),
        _ => response("206 Partial Content", CONFIG_BYTES - 100, &config[100..]),
    });
    let fetch =
        || Download::new(Some(&hub.url)).fetch(&Model::MINILM, models.path(), &mut |_, _| ());

    fetch().unwrap_err();
    fetch().unwrap();

    assert!(Model::MINILM.is_present(models.path()));
    let last_head = hub.heads.try_iter().last().unwrap();
    assert!(last_head.contains("range: bytes=100-"), "{last_head}");
}

#[test]
fn a_token_goes_to_the_hub_and_not_to_the_host_that_it_redirects_to() {
    let (models, config) = models_without_config();
    // A hub that ignores the range has to give the same result.
    fs::write(
        Model::MINILM.dir(models.path()).join("config.json.part"),
        "{",
    )
    .unwrap();
    let store = Server::start(move |_, _| response("200 OK", CONFIG_BYTES, &config));
    let location = store.url.replace("127.0.0.1", "localhost");
    let hub =
        Server::start(move |_, _| response(&format!("302 Found\r\nLocation: {location}"), 0, ""));

    let download = Download::new(Some(&hub.url)).with_token(Some("sesame"));
    download
        .fetch(&Model::MINILM, models.path(), &mut |_, _| ())
        .unwrap();

    assert!(
        hub.heads
            .recv()
            .unwrap()
            .contains("authorization: bearer sesame")
    );
    assert!(!store.heads.recv().unwrap().contains("sesame"));
}

#[test]
fn an_endpoint_gets_the_prefixes_and_its_id_has_them() {
    let (sender, bodies) = channel();
    let endpoint = Server::start(move |_, body| {
        sender
            .send(serde_json::from_slice::<Value>(body).unwrap())
            .unwrap();
        let reply = json!({ "data": [{ "embedding": [1.0] }] }).to_string();
        response("200 OK", reply.len(), &reply)
    });
    let plain = || RemoteEmbedder::new(&endpoint.url, "e5", None, Duration::from_secs(30));
    let embedder = plain().with_prefixes(Some("query: "), Some("passage: "));

    embedder.embed(&["kiln"], Role::Query).unwrap();
    embedder.embed(&["kiln"], Role::Passage).unwrap();

    let inputs: Vec<Value> = bodies
        .try_iter()
        .map(|body| body["input"][0].clone())
        .collect();
    assert_eq!(inputs, ["query: kiln", "passage: kiln"]);
    assert_ne!(embedder.id(), plain().id());
    assert_eq!(plain().with_prefixes(None, None).id(), plain().id());
}

#[test]
fn a_download_with_the_wrong_checksum_is_not_kept() {
    let answer = response("200 OK", CONFIG_BYTES, &"x".repeat(CONFIG_BYTES));
    assert_download_fails(answer, "checksum");
}

#[test]
fn a_download_that_is_cut_short_is_not_kept() {
    assert_download_fails(response("200 OK", CONFIG_BYTES, "cut"), "config.json");
}

#[test]
fn a_download_that_is_refused_names_the_status() {
    assert_download_fails(response("404 Not Found", 0, ""), "404");
}

/// Answers with `status` and, last text first, a vector that starts with each text's length.
fn embeddings(status: &str, request: &[u8]) -> String {
    let request: Value = serde_json::from_slice(request).unwrap();
    let mut data = Vec::new();
    for (index, text) in request["input"]
        .as_array()
        .unwrap()
        .iter()
        .enumerate()
        .rev()
    {
        let length = text.as_str().unwrap().len();
        data.push(json!({ "index": index, "embedding": [length, 1] }));
    }
    let body = json!({ "data": data }).to_string();
    response(status, body.len(), &body)
}

/// Embeds texts of the lengths from 0 up to `count`, and returns the lengths that came back.
fn embed_lengths(server: &Server, count: usize) -> Vec<usize> {
    let url = format!("{}/v1/", server.url);
    let embedder = RemoteEmbedder::new(&url, "small", Some("key".into()), Duration::from_secs(60));
    let texts: Vec<_> = (0..count).map(|length| "x".repeat(length)).collect();
    let texts: Vec<_> = texts.iter().map(String::as_str).collect();
    let vectors = embedder.embed(&texts, Role::Passage).unwrap();
    vectors.iter().map(|vector| vector[0] as usize).collect()
}

#[test]
fn a_remote_embedder_sends_batches_and_keeps_the_order() {
    let server = Server::start(|_, request| embeddings("200 OK", request));

    assert_eq!(embed_lengths(&server, 40), Vec::from_iter(0..40));
    assert_eq!(server.heads.try_iter().count(), 2);
}

#[test]
fn a_remote_embedder_repeats_only_the_batch_that_met_a_busy_endpoint() {
    let server = Server::start(|number, request| match number {
        1 => embeddings("429 Too Many Requests", request),
        _ => embeddings("200 OK", request),
    });

    assert_eq!(embed_lengths(&server, 40), Vec::from_iter(0..40));
    assert_eq!(server.heads.try_iter().count(), 3);
}

#[test]
fn a_remote_embedder_posts_with_its_key() {
    let server = Server::start(|_, request| embeddings("200 OK", request));

    embed_lengths(&server, 1);

    let head = server.heads.try_recv().unwrap();
    assert!(head.starts_with("post /v1/embeddings "), "{head}");
    assert!(head.contains("authorization: bearer key"), "{head}");
}

#[test]
fn a_remote_embedder_that_hangs_is_given_up() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", silent.local_addr().unwrap());
    let embedder = RemoteEmbedder::new(&url, "small", None, Duration::from_millis(100));

    let error = embedder.embed(&["x"], Role::Query).unwrap_err();

    assert!(error.to_string().contains("timeout"), "{error}");
}
