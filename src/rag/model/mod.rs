//! The embedding model that the settings name, fetched and loaded when it is first needed.

mod hub;
mod vectors;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use canopy_protocol::Event;
use parking_lot::Mutex;
use tokio::sync::watch;
use tokio::task::{AbortHandle, spawn_blocking};

use super::meter::Meter;
use crate::dispatch::Services;
use crate::home;
pub use hub::ENDPOINT_VARIABLE;
pub use vectors::{Model, similarity};

/// Nothing while it is fetched or loaded; then the model, or why there is none.
type Outcome = Option<Result<Arc<Model>, String>>;

pub struct Models {
    services: Arc<Services>,
    meter: Arc<Meter>,
    attempt: Mutex<Option<Attempt>>,
}

struct Attempt {
    name: String,
    outcome: watch::Receiver<Outcome>,
    task: AbortHandle,
}

impl Drop for Attempt {
    fn drop(&mut self) {
        self.task.abort();
    }
}

impl Models {
    pub fn new(services: Arc<Services>, meter: Arc<Meter>) -> Self {
        Self { services, meter, attempt: Mutex::default() }
    }

    pub fn name(&self) -> Option<String> {
        Some(self.services.config.current().rag_model.trim().to_owned()).filter(|it| !it.is_empty())
    }

    /// Lets go of a model that the settings no longer name, and stops its download.
    pub fn release_outdated(&self) {
        let name = self.name();
        self.attempt.lock().take_if(|attempt| Some(&attempt.name) != name.as_ref());
    }

    /// The next `prepare` then begins again, unless one is under way.
    pub fn release_finished(&self) {
        self.attempt.lock().take_if(|attempt| attempt.outcome.borrow().is_some());
    }

    /// Tells whether it has begun anything. `then` runs once that model is ready.
    pub fn prepare(&self, endpoint: Option<String>, then: impl FnOnce() + Send + 'static) -> bool {
        self.release_outdated();
        let mut attempt = self.attempt.lock();
        let Some(name) = self.name().filter(|_| attempt.is_none()) else { return false };
        let (services, meter, wanted) = (self.services.clone(), self.meter.clone(), name.clone());
        let (tell, outcome) = watch::channel(None);
        let task = tokio::spawn(async move {
            let model = obtain(&services, &meter, &wanted, endpoint).await;
            let model =
                model.map_err(|cause| format!("the model `{wanted}` cannot be used: {cause:#}"));
            tell.send_replace(Some(model.map(Arc::new)));
            then();
            services.events.publish(Event::RagChanged);
        });
        *attempt = Some(Attempt { name, outcome, task: task.abort_handle() });
        true
    }

    /// Ends when no model is on its way.
    pub async fn settled(&self) {
        let outcome = self.attempt.lock().as_ref().map(|attempt| attempt.outcome.clone());
        if let Some(mut outcome) = outcome {
            let _ = outcome.wait_for(Option::is_some).await;
        }
    }

    pub fn ready(&self) -> Option<Arc<Model>> {
        self.outcome()?.ok()
    }

    pub fn trouble(&self) -> Option<String> {
        self.outcome()?.err()
    }

    fn outcome(&self) -> Outcome {
        self.release_outdated();
        self.attempt.lock().as_ref()?.outcome.borrow().clone()
    }
}

async fn obtain(
    services: &Services,
    meter: &Meter,
    name: &str,
    endpoint: Option<String>,
) -> Result<Model> {
    let folder: PathBuf = home::expand(name, std::env::home_dir());
    if folder.is_absolute() {
        return spawn_blocking(move || Model::load(&folder)).await?;
    }
    hub::fetch(name, endpoint, &services.home.join("models"), meter).await
}
