//! The real models, which are downloaded on the first run.

use std::{
    fs,
    path::{Path, PathBuf},
};

use candle_core::{DType, Device, Tensor};
use candle_nn::VarBuilder;
use candle_transformers::models::bert::BertModel;
use engram_index::{Download, Embedder, LocalEmbedder, Model, Nli, Reranker, Role};

/// Fetches `model` if needed, and returns the folder of all models.
fn fetch(model: &Model) -> PathBuf {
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

fn load_with_candle(dir: &Path) -> BertModel {
    let config = serde_json::from_slice(&fs::read(dir.join("config.json")).unwrap()).unwrap();
    let bytes = fs::read(dir.join("model.safetensors")).unwrap();
    let weights = VarBuilder::from_buffered_safetensors(bytes, DType::F32, &Device::Cpu).unwrap();
    BertModel::load(weights, &config).unwrap()
}

fn embed_with_candle(model: &BertModel, tokens: Vec<u32>) -> candle_core::Result<Vec<f32>> {
    let ids = Tensor::new(tokens, &Device::Cpu)?.unsqueeze(0)?;
    let states = model.forward(&ids, &ids.zeros_like()?, None)?;
    states.mean(1)?.flatten_all()?.to_vec1()
}

#[test]
fn our_kernels_match_candles_bert() {
    let dir = Model::DEFAULT.dir(&fetch(&Model::DEFAULT));
    let reference = load_with_candle(&dir);
    let embedder = LocalEmbedder::from_folder(&dir);
    // These lengths reach every panel width, and the cut at 256 tokens.
    for repeats in [0, 1, 2, 4, 5, 7, 11, 40] {
        let text = "The kiln cools slowly, and 窯 glazes craze. ".repeat(repeats);
        let expected = embed_with_candle(&reference, embedder.tokens(&text).unwrap()).unwrap();

        let actual = embed(&embedder, &text, Role::Passage);

        let cosine = dot(&actual, &expected) / dot(&expected, &expected).sqrt();
        assert!(cosine > 0.9999, "{repeats} repeats: {cosine}");
    }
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
fn the_multilingual_embedder_answers_a_german_question() {
    let embedder = embedder(&Model::MULTILINGUAL);
    assert_finds_the_refund(&embedder, "Wann bekomme ich mein Geld zurück?");
}

#[test]
fn the_multilingual_embedder_reads_queries_and_passages_alike() {
    let embedder = embedder(&Model::MULTILINGUAL);
    assert_eq!(
        embed(&embedder, "Geld", Role::Query),
        embed(&embedder, "Geld", Role::Passage)
    );
}

#[test]
fn e5_answers_a_question() {
    assert_finds_the_refund(&embedder(&Model::E5), "when do I get my money back");
}

#[test]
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
