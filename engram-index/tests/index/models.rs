//! The real models, which are downloaded on the first run. `.ci/run` adds the tests of the larger ones.

use std::{fs, path::PathBuf};

use engram_index::{Download, Embedder, Instructions, LocalEmbedder, Model, Nli, Reranker, Role};
use serde_json::{Value, json};
use tokenizers::{Tokenizer, TruncationParams};

/// How near a vector from quantised weights must be to that from floats. The cosines of granite lie
/// closer together than those of MiniLM, so its bound is tighter.
const MIN_COSINE_OF_MINILM: f32 = 0.99;
const MIN_COSINE_OF_GRANITE: f32 = 0.9985;

/// Fetches `model` if needed, and returns the folder of all models.
pub(crate) fn fetch(model: &Model) -> PathBuf {
    let models = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("models");
    Download::new(std::env::var("HF_ENDPOINT").ok().as_deref())
        .fetch(model, &models, &mut |_, _| ())
        .unwrap();
    models
}

fn embedder(model: &Model) -> LocalEmbedder {
    LocalEmbedder::new(model, &fetch(model))
}

fn embed(embedder: &LocalEmbedder, text: &str, role: Role) -> Vec<f32> {
    embedder.embed(&[text], role).unwrap().remove(0)
}

fn dot(left: &[f32], right: &[f32]) -> f32 {
    left.iter()
        .zip(right)
        .map(|(left, right)| left * right)
        .sum()
}

/// Returns texts whose lengths reach every panel width, the window of a local layer, and the cut at
/// 256 tokens.
fn texts_of_many_lengths() -> impl Iterator<Item = String> {
    let words: Vec<&str> = include_str!("firing.txt").split_whitespace().collect();
    [0, 7, 16, 60, words.len()]
        .map(|count| words[..count].join(" "))
        .into_iter()
}

/// Checks every set of instructions that this processor has against candle.
#[track_caller]
fn assert_matches_candle(model: &Model, min_cosine: f32) {
    let reference = embedder(model).running_on(None);
    let on_each = Instructions::available().into_iter();
    let embedders: Vec<_> = on_each
        .map(|set| (set, embedder(model).running_on(Some(set))))
        .collect();
    for text in texts_of_many_lengths() {
        let expected = embed(&reference, &text, Role::Passage);
        for (instructions, embedder) in &embedders {
            let cosine = dot(&embed(embedder, &text, Role::Passage), &expected);
            assert!(
                cosine > min_cosine,
                "{instructions}, {} bytes: {cosine}",
                text.len()
            );
        }
    }
}

#[test]
fn our_kernels_match_candles_bert() {
    assert_matches_candle(&Model::MINILM, MIN_COSINE_OF_MINILM);
}

#[test]
fn our_kernels_match_candles_modern_bert() {
    assert_matches_candle(&Model::GRANITE_ENGLISH, MIN_COSINE_OF_GRANITE);
}

#[test]
fn a_modern_bert_is_read_as_transformers_5_saves_it_and_its_positions_count() {
    let model = Model::GRANITE_ENGLISH;
    let folder = copy_of(&model);
    let path = folder.path().join("config.json");
    fs::write(
        folder.path().join("1_Pooling/config.json"),
        r#"{"pooling_mode": "cls"}"#,
    )
    .unwrap();
    let mut config: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    let mut take = |key: &str| config.as_object_mut().unwrap().remove(key).unwrap();
    let global_theta = take("global_rope_theta");
    let local_theta = take("local_rope_theta");
    take("global_attn_every_n_layers");
    config["layer_types"] =
        json!(["full_attention", "sliding_attention", "sliding_attention"].repeat(4));
    let text = include_str!("firing.txt");
    let expected = embed(&embedder(&model), text, Role::Passage);
    let mut cosine_with = |local_theta: Value| {
        config["rope_parameters"] = json!({
            "full_attention": { "rope_theta": global_theta },
            "sliding_attention": { "rope_theta": local_theta },
        });
        fs::write(&path, config.to_string()).unwrap();
        let embedder = LocalEmbedder::from_folder(folder.path());
        dot(&embed(&embedder, text, Role::Passage), &expected)
    };

    assert!(cosine_with(local_theta) > 0.99999);
    assert!(cosine_with(global_theta.clone()) < MIN_COSINE_OF_GRANITE);
}

#[test]
fn our_byte_pair_encoding_matches_that_of_the_tokenizers_crate() {
    assert_tokens_match(&Model::GRANITE_ENGLISH);
}

#[test]
#[ignore = "downloads a large model"]
fn our_byte_pair_encoding_matches_for_many_languages() {
    assert_tokens_match(&Model::GRANITE_MULTILINGUAL);
}

#[track_caller]
fn assert_tokens_match(model: &Model) {
    let texts = [
        "",
        "fn main() {\n        let max_ramp_rate = 0x1F;\t// [CLS] <|return|>\r\n}",
        "It's 12345.678 °C, DON'T wait!!!   Cafe\u{301} naïve",
        "窯の温度は千二百度です。 Обжиг глазури كَتَبَ 🔥🧱",
        &"aaaaaaaaab".repeat(150),
        include_str!("../../../README.md"),
    ];
    let file = model.dir(&fetch(model)).join("tokenizer.json");
    let mut reference = Tokenizer::from_file(file).unwrap();
    let truncation = TruncationParams {
        max_length: 256,
        ..TruncationParams::default()
    };
    reference.with_truncation(Some(truncation)).unwrap();
    let embedder = embedder(model);
    for text in texts {
        let expected = reference.encode(text, true).unwrap();
        assert_eq!(embedder.tokens(text).unwrap(), expected.get_ids(), "{text}");
    }
}

/// Returns a folder with the files of `model`, and an empty folder for its pooling.
fn copy_of(model: &Model) -> tempfile::TempDir {
    let source = model.dir(&fetch(model));
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    fs::create_dir(folder.path().join("1_Pooling")).unwrap();
    for name in ["config.json", "tokenizer.json", "model.safetensors"] {
        fs::copy(source.join(name), folder.path().join(name)).unwrap();
    }
    folder
}

/// Returns a folder with the files of MiniLM, and these further `files`.
fn folder_with(files: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = copy_of(&Model::MINILM);
    for (name, text) in files {
        fs::write(folder.path().join(name), text).unwrap();
    }
    folder
}

#[test]
fn a_folder_is_pooled_as_its_files_say_in_any_of_their_forms() {
    let folder = folder_with(&[]);
    let with_pooling = |config: &str| {
        fs::write(folder.path().join("1_Pooling/config.json"), config).unwrap();
        let embedder = LocalEmbedder::from_folder(folder.path());
        let vectors = embedder.embed(&["Vent the kiln"], Role::Passage);
        (
            embedder.id().to_owned(),
            vectors.map_err(|error| error.to_string()),
        )
    };

    let (mean_id, mean) = with_pooling(r#"{"pooling_mode": "mean"}"#);
    let (first_token_id, first_token) = with_pooling(r#"{"pooling_mode_cls_token": true}"#);

    assert_ne!(mean_id, first_token_id);
    assert_ne!(mean.unwrap(), first_token.clone().unwrap());
    assert_eq!(with_pooling(r#"{"pooling_mode": ["cls"]}"#).1, first_token);
    for unsupported in [
        r#"{"pooling_mode": "max"}"#,
        r#"{"pooling_mode": ["cls", "max"]}"#,
    ] {
        assert!(
            with_pooling(unsupported)
                .1
                .unwrap_err()
                .contains("only cls and mean")
        );
    }
}

#[test]
fn a_folder_gets_the_prefixes_of_its_files() {
    let prompts = r#"{"prompts": {"query": "ask: ", "document": "tell: "}}"#;
    let folder = folder_with(&[("config_sentence_transformers.json", prompts)]);
    let prefixed = LocalEmbedder::from_folder(folder.path());
    let plain = LocalEmbedder::from_folder(folder.path()).with_prefixes(Some(""), Some(""));

    assert_ne!(prefixed.id(), plain.id());
    for (role, text) in [(Role::Query, "ask: kiln"), (Role::Passage, "tell: kiln")] {
        assert_eq!(embed(&prefixed, "kiln", role), embed(&plain, text, role));
    }
}

#[test]
fn a_model_that_the_kernels_lack_runs_on_candle() {
    let folder = folder_with(&[]);
    let config = folder.path().join("config.json");
    fs::write(
        &config,
        fs::read_to_string(&config).unwrap().replace("gelu", "relu"),
    )
    .unwrap();

    let vector = embed(
        &LocalEmbedder::from_folder(folder.path()),
        "kiln",
        Role::Query,
    );

    assert!((dot(&vector, &vector) - 1.0).abs() < 0.001);
}

#[test]
fn a_config_with_no_attention_heads_is_refused() {
    let folder = folder_with(&[]);
    let path = folder.path().join("config.json");
    let mut config: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    config["num_attention_heads"] = 0.into();
    fs::write(path, config.to_string()).unwrap();

    let error = LocalEmbedder::from_folder(folder.path())
        .load()
        .unwrap_err();

    assert!(error.to_string().contains("config.json"), "{error}");
}

#[test]
#[ignore = "downloads a large model"]
fn candle_is_not_trusted_with_another_activation_than_its_own() {
    let on_candle = embedder(&Model::GRANITE_MULTILINGUAL).running_on(None);
    assert!(on_candle.load().unwrap_err().to_string().contains("silu"));
}

#[test]
#[ignore = "downloads a large model"]
fn the_multilingual_model_gives_the_vector_that_sentence_transformers_does() {
    let mut lines = include_str!("multilingual_vector.txt").lines().skip(1);
    let text = lines.next().unwrap();
    let numbers = lines.flat_map(str::split_whitespace);
    let expected: Vec<f32> = numbers.map(|number| number.parse().unwrap()).collect();

    let actual = embed(&embedder(&Model::GRANITE_MULTILINGUAL), text, Role::Passage);

    assert!(
        dot(&actual, &expected) > 0.998,
        "{}",
        dot(&actual, &expected)
    );
}

#[test]
fn damaged_weights_are_named_and_damaged_quantised_ones_are_made_again() {
    let folder = folder_with(&[]);
    let models = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let dir = Model::MINILM.dir(models.path());
    fs::rename(folder.path(), &dir).unwrap();
    let damage = |path: PathBuf| {
        let mut bytes = fs::read(&path).unwrap();
        bytes[1_000_000..1_100_000].fill(1);
        fs::write(path, bytes).unwrap();
    };
    let embed_anew =
        || LocalEmbedder::new(&Model::MINILM, models.path()).embed(&["kiln"], Role::Query);
    let vectors = embed_anew().unwrap();

    let mut files = fs::read_dir(&dir)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    damage(
        files
            .find(|path| path.to_string_lossy().contains("safetensors.prepared"))
            .unwrap(),
    );
    assert_eq!(embed_anew().unwrap(), vectors);

    damage(dir.join("model.safetensors"));
    let error = embed_anew().unwrap_err().to_string();
    assert!(error.contains("model.safetensors is damaged"), "{error}");
}

/// Checks that `question` is relevant to a passage on refunds, and closer to it than to another.
#[track_caller]
fn assert_finds_the_refund(embedder: &LocalEmbedder, question: &str) {
    let passages = [
        "The backup runs every night at two.",
        "Refunds are paid within thirty days.",
    ];
    let question = embed(embedder, question, Role::Query);
    let passages = embedder.embed(&passages, Role::Passage).unwrap();
    let backup = dot(&question, &passages[0]);
    let refund = dot(&question, &passages[1]);
    let relevant = embedder.thresholds().unwrap().relevant;
    assert!(refund > relevant, "{refund} is not above {relevant}");
    assert!(refund > backup, "{refund} is not above {backup}");
}

#[test]
#[ignore = "downloads a large model"]
fn the_multilingual_embedder_answers_a_german_question() {
    let embedder = embedder(&Model::MULTILINGUAL);
    assert_finds_the_refund(&embedder, "Wann bekomme ich mein Geld zurück?");
}

#[test]
#[ignore = "downloads a large model"]
fn the_multilingual_embedder_reads_queries_and_passages_alike() {
    let embedder = embedder(&Model::MULTILINGUAL);
    assert_eq!(
        embed(&embedder, "Geld", Role::Query),
        embed(&embedder, "Geld", Role::Passage)
    );
}

#[test]
#[ignore = "downloads a large model"]
fn e5_answers_a_question() {
    assert_finds_the_refund(&embedder(&Model::E5), "how long until my refund is paid");
}

#[test]
#[ignore = "downloads a large model"]
fn e5_reads_queries_and_passages_differently() {
    let embedder = embedder(&Model::E5);
    assert_ne!(
        embed(&embedder, "money", Role::Query),
        embed(&embedder, "money", Role::Passage)
    );
}

#[test]
fn the_reranker_prefers_the_passage_that_answers() {
    let passages = [
        "Berlin is known for its museums.",
        "Berlin has about 3.5 million inhabitants.",
    ];
    let reranker = Reranker::new(&fetch(&Model::RERANKER));

    let logits = reranker
        .score("How many people live in Berlin?", &passages)
        .unwrap();

    assert!(logits[0] < 0.0, "{logits:?}");
    assert!(logits[1] > 5.0, "{logits:?}");
}

#[test]
#[ignore = "downloads a large model"]
fn nli_tells_a_contradiction_from_a_paraphrase() {
    let claim = "Backups run daily.";
    let pairs = [
        (claim, "Backups run once a month."),
        (claim, "There is a backup every day of the week."),
    ];
    let nli = Nli::load(&fetch(&Model::NLI)).unwrap();

    let probabilities = nli.contradiction(&pairs).unwrap();

    assert!(probabilities[0] > 0.9, "{probabilities:?}");
    assert!(probabilities[1] < 0.1, "{probabilities:?}");
}
