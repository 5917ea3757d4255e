//! Downloads a model from Hugging Face, or from a mirror of it, once.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use canopy_protocol::rag::Stage;
use tokio::io::AsyncWriteExt;
use tokio::task::spawn_blocking;

use super::vectors::{FILES, Model};
use crate::rag::meter::{Gauge, Meter};
use crate::web::{self, Url};

pub const ENDPOINT_VARIABLE: &str = "HF_ENDPOINT";
const HUGGING_FACE: &str = "https://huggingface.co";
const MAX_FILE_KIB: u32 = 1 << 20;

/// Only a model that loads is given its place in `models`, so a bad download is never kept.
pub async fn fetch(
    name: &str,
    endpoint: Option<String>,
    models: &Path,
    meter: &Meter,
) -> Result<Model> {
    let (owner, model) = name
        .split_once('/')
        .filter(|(owner, model)| is_plain(owner) && is_plain(model))
        .context("give a name such as minishlab/potion-base-8M, or a folder's whole path")?;
    let place = models.join(format!("{owner}--{model}"));
    if !tokio::fs::try_exists(&place).await? {
        let hub = web::address(endpoint.as_deref().unwrap_or(HUGGING_FACE))
            .context("mend HF_ENDPOINT")?;
        let (unfinished, gauge) = (models.join("unfinished"), meter.gauge(Stage::Downloading));
        tokio::fs::create_dir_all(&unfinished).await?;
        let downloaded = async {
            for file in FILES {
                let url = web::inside(&hub, &[owner, model, "resolve", "main", file]);
                let saved = save(&url, &unfinished.join(file), &gauge).await;
                saved.with_context(|| format!("its {file} cannot be downloaded"))?;
            }
            let folder = unfinished.clone();
            spawn_blocking(move || Model::load(&folder).map(drop)).await?
        };
        if let Err(cause) = downloaded.await {
            let _ = tokio::fs::remove_dir_all(&unfinished).await;
            return Err(cause);
        }
        tokio::fs::rename(&unfinished, &place).await?;
    }
    spawn_blocking(move || Model::load(&place)).await?
}

fn is_plain(part: &str) -> bool {
    part.starts_with(|it: char| it.is_ascii_alphanumeric())
        && part.chars().all(|it| it.is_ascii_alphanumeric() || "-_.".contains(it))
}

async fn save(url: &Url, path: &Path, gauge: &Gauge<'_>) -> Result<()> {
    let mut response = web::begin_get(url, MAX_FILE_KIB).await?;
    let (mut file, mut done) = (tokio::fs::File::create(path).await?, 0);
    let total = response.content_length().unwrap_or(0);
    web::check_size(total, MAX_FILE_KIB)?;
    while let Some(chunk) = response.chunk().await.map_err(|it| it.without_url())? {
        done += chunk.len() as u64;
        web::check_size(done, MAX_FILE_KIB)?;
        file.write_all(&chunk).await?;
        gauge.show(done, total);
    }
    ensure!(done > 0, "the server sent nothing; try again later");
    file.flush().await?;
    Ok(file.sync_all().await?)
}
