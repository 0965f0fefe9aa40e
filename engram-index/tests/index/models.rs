use std::path::PathBuf;

use candle_core::{DType, Device, Tensor};
use candle_nn::VarBuilder;
use candle_transformers::models::bert::BertModel;
use engram_index::{Download, Embedder, LocalEmbedder, Model, Nli, Reranker, Role};

fn fetched(model: &Model) -> PathBuf {
    let models = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("models");
    Download::new(std::env::var("HF_ENDPOINT").ok().as_deref())
        .fetch(model, &models, &mut |_, _| ())
        .unwrap();
    models
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

#[test]
fn our_kernels_match_candles_bert() {
    let dir = Model::DEFAULT.dir(&fetched(&Model::DEFAULT));
    let config = serde_json::from_slice(&std::fs::read(dir.join("config.json")).unwrap()).unwrap();
    let weights = VarBuilder::from_buffered_safetensors(
        std::fs::read(dir.join("model.safetensors")).unwrap(),
        DType::F32,
        &Device::Cpu,
    );
    let reference = BertModel::load(weights.unwrap(), &config).unwrap();
    let ours = LocalEmbedder::from_folder(&dir);
    // These lengths reach every tile width, and the cut at 256 tokens.
    for repeats in [0, 1, 2, 4, 5, 7, 11, 40] {
        let text = "The kiln cools slowly, and 窯 glazes craze. ".repeat(repeats);
        let ids = Tensor::new(ours.tokens(&text).unwrap(), &Device::Cpu)
            .unwrap()
            .unsqueeze(0)
            .unwrap();
        let states = reference
            .forward(&ids, &ids.zeros_like().unwrap(), None)
            .unwrap();
        let theirs: Vec<f32> = states
            .mean(1)
            .unwrap()
            .flatten_all()
            .unwrap()
            .to_vec1()
            .unwrap();
        let cosine = dot(&ours.embed(&[&text], Role::Passage).unwrap()[0], &theirs)
            / dot(&theirs, &theirs).sqrt();
        assert!(cosine > 0.9999, "{repeats} repeats: {cosine}");
    }
}

#[test]
fn the_other_embedders_find_the_answer() {
    let passages = [
        "The backup runs every night at two.",
        "Refunds are paid within thirty days.",
    ];
    for (model, question) in [
        (Model::MULTILINGUAL, "Wann bekomme ich mein Geld zurück?"),
        (Model::E5, "when do I get my money back"),
    ] {
        let embedder = LocalEmbedder::new(&model, &fetched(&model));
        let asked = embedder.embed(&[question], Role::Query).unwrap().remove(0);
        let [wrong, right] = [0, 1].map(|at| {
            dot(
                &asked,
                &embedder.embed(&passages, Role::Passage).unwrap()[at],
            )
        });
        assert!(
            right > embedder.thresholds().unwrap().relevant && right > wrong,
            "{}: {right} {wrong}",
            model.name()
        );
        let has_prefixes = asked != embedder.embed(&[question], Role::Passage).unwrap()[0];
        assert_eq!(has_prefixes, model.name().contains("e5"));
    }
}

#[test]
fn the_cross_encoders_judge_pairs() {
    let passages = [
        "Berlin is known for its museums.",
        "Berlin has about 3.5 million inhabitants.",
    ];
    let logits = Reranker::new(&fetched(&Model::RERANKER))
        .score("How many people live in Berlin?", &passages)
        .unwrap();
    assert!(logits[0] < 0.0 && logits[1] > 5.0, "{logits:?}");

    let pairs = [
        ("Backups run daily.", "Backups run once a month."),
        (
            "Backups run daily.",
            "There is a backup every day of the week.",
        ),
    ];
    let scores = Nli::load(&fetched(&Model::NLI))
        .unwrap()
        .contradiction(&pairs)
        .unwrap();
    assert!(scores[0] > 0.9 && scores[1] < 0.1, "{scores:?}");
}
