use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpListener,
    sync::mpsc::{Receiver, channel},
    time::Duration,
};

use engram_index::{Download, Embedder, Model, RemoteEmbedder, Role};
use serde_json::{Value, json};

/// A loopback server. `answer` gets each request's number and body; the heads come out of the receiver.
fn serve(answer: impl Fn(usize, &[u8]) -> String + Send + 'static) -> (String, Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (url, (heads, received)) = (
        format!("http://{}", listener.local_addr().unwrap()),
        channel(),
    );
    std::thread::spawn(move || {
        for (number, stream) in listener.incoming().enumerate() {
            let mut stream = BufReader::new(stream.unwrap());
            let lines = stream
                .by_ref()
                .lines()
                .map_while(Result::ok)
                .take_while(|line| !line.is_empty());
            let head = lines.collect::<Vec<_>>().join("\n").to_lowercase();
            let mut body = vec![
                0;
                head.lines()
                    .find_map(|line| line.strip_prefix("content-length: ")?.parse().ok())
                    .unwrap_or(0)
            ];
            stream.read_exact(&mut body).unwrap();
            _ = heads.send(head);
            _ = stream.get_mut().write_all(answer(number, &body).as_bytes());
        }
    });
    (url, received)
}

fn reply(status: &str, length: usize, body: &str) -> String {
    format!(
        "HTTP/1.1 {status}\r\nConnection: close\r\nRetry-After: 0\r\nContent-Length: {length}\r\n\r\n{body}"
    )
}

#[test]
fn a_broken_download_leaves_no_model_behind() {
    let answers = [
        (reply("200 OK", 612, &"x".repeat(612)), "checksum"),
        (reply("200 OK", 612, "cut"), "config.json"),
        (reply("404 Not Found", 0, ""), "404"),
    ];
    for (answer, cause) in answers {
        let (models, (url, _)) = (
            tempfile::tempdir().unwrap(),
            serve(move |_, _| answer.clone()),
        );
        let error = Download::new(Some(&url))
            .fetch(&Model::DEFAULT, models.path(), &mut |_, _| ())
            .unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
        assert!(
            !Model::DEFAULT
                .dir(models.path())
                .join("config.json")
                .exists()
        );
    }
}

#[test]
fn a_remote_embedder_batches_and_retries() {
    let (url, heads) = serve(|number, body| {
        let request: Value = serde_json::from_slice(body).unwrap();
        let item = |(index, text): (usize, &Value)| json!({ "index": index, "embedding": [text.as_str().unwrap().len(), 1] });
        let body = json!({ "data": request["input"].as_array().unwrap().iter().enumerate().rev().map(item).collect::<Value>() }).to_string();
        reply(
            if number == 1 {
                "429 Too Many Requests"
            } else {
                "200 OK"
            },
            body.len(),
            &body,
        )
    });
    let texts: Vec<_> = (0..40).map(|length| "x".repeat(length)).collect();
    let embedder = RemoteEmbedder::new(
        &format!("{url}/v1/"),
        "small",
        Some("key".into()),
        Duration::from_secs(60),
    );
    let vectors = embedder
        .embed(
            &texts.iter().map(String::as_str).collect::<Vec<_>>(),
            Role::Passage,
        )
        .unwrap();
    assert!(vectors.iter().map(|vector| vector[0] as usize).eq(0..40));
    let heads: Vec<_> = heads.try_iter().collect();
    assert!(
        heads.len() == 3
            && heads[0].starts_with("post /v1/embeddings ")
            && heads[0].contains("authorization: bearer key")
    );
}

#[test]
fn a_remote_embedder_that_hangs_is_given_up() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let embedder = RemoteEmbedder::new(
        &format!("http://{}", silent.local_addr().unwrap()),
        "small",
        None,
        Duration::from_millis(100),
    );
    assert!(
        embedder
            .embed(&["x"], Role::Query)
            .unwrap_err()
            .to_string()
            .contains("timeout")
    );
}
