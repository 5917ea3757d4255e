//! A Model2Vec model, and its vectors at a byte for each dimension.

use std::path::Path;

use anyhow::{Context, Result};
use model2vec_rs::model::StaticModel;

use crate::rag::walk::stamp;

pub const FILES: [&str; 3] = ["config.json", "tokenizer.json", "model.safetensors"];

pub struct Model {
    table: StaticModel,
    /// Differs if its vectors might.
    pub fingerprint: String,
}

impl Model {
    /// It blocks.
    pub fn load(folder: &Path) -> Result<Self> {
        let stamp_of = |name| {
            let found = folder.join(name).metadata();
            found
                .map(|it| stamp(&it))
                .with_context(|| format!("{} has no {name}", folder.display()))
        };
        let fingerprint = FILES.map(stamp_of).into_iter().collect::<Result<Vec<_>>>()?.join(" ");
        let table = StaticModel::from_pretrained(folder, None, None, None)
            .context("choose one in the Model2Vec format, such as minishlab/potion-base-8M")?;
        Ok(Self { table, fingerprint })
    }

    /// Scaled so that its largest part fills a signed byte. Only its direction matters.
    pub fn vector(&self, text: &str) -> Vec<u8> {
        let vector = self.table.encode_single(text);
        let largest = vector.iter().fold(f32::MIN_POSITIVE, |most, part| part.abs().max(most));
        vector.iter().map(|part| ((part / largest * 127.0).round() as i8).cast_unsigned()).collect()
    }
}

/// The cosine. A text with no known word is like nothing.
pub fn similarity(one: &[u8], other: &[u8]) -> f32 {
    let dot = |one: &[u8], other: &[u8]| {
        let parts = one.iter().zip(other);
        parts.map(|(a, b)| i32::from(a.cast_signed()) * i32::from(b.cast_signed())).sum::<i32>()
            as f32
    };
    dot(one, other) / (dot(one, one) * dot(other, other)).sqrt().max(1.0)
}
