//! A listener's certificate, which may be renewed while it listens.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use jiff::Timestamp;
use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use sha2::{Digest, Sha256};
use tokio::sync::{Mutex, watch};
use tokio::task::spawn_blocking;
use tokio_rustls::TlsAcceptor;

use crate::{text, web};

/// After this long, the next connection has the certificate fetched again.
const FRESH_FOR: Duration = Duration::from_mins(1);
const NO_CERTIFICATE: &str =
    "the first has no PEM certificate; give one from its BEGIN line to its END line";
const NO_KEY: &str =
    "the second has no PEM private key without a password; `openssl pkey -in FILE` prints one";

pub struct Certificate {
    config: Arc<ServerConfig>,
    /// Its SHA-256, as browsers show it.
    pub fingerprint: String,
}

impl Certificate {
    pub fn from_files(chain: &Path, key: &Path) -> Result<Self> {
        Self::from_pem(&read_pem(chain)?, &read_pem(key)?)
            .with_context(|| format!("cannot use {} with {}", chain.display(), key.display()))
    }

    pub fn from_pem(chain: &str, key: &str) -> Result<Self> {
        let chain = CertificateDer::pem_slice_iter(chain.as_bytes()).collect::<Result<Vec<_>, _>>();
        let chain = chain.unwrap_or_default();
        let digest = Sha256::digest(chain.first().context(NO_CERTIFICATE)?);
        let key = PrivateKeyDer::from_pem_slice(key.as_bytes()).ok();
        let key = key.context(NO_KEY)?;
        let config = ServerConfig::builder_with_provider(web::choose_cryptography());
        let config = config.with_safe_default_protocol_versions()?.with_no_client_auth();
        let config = config.with_single_cert(chain, key);
        let config = config.context("the key is not the certificate's")?;
        let pairs: Vec<_> = digest.iter().map(|byte| format!("{byte:02X}")).collect();
        Ok(Self { config: Arc::new(config), fingerprint: pairs.join(":") })
    }
}

/// One that was pasted from a page or a YAML file is indented.
fn read_pem(path: &Path) -> Result<String> {
    let name = path.display();
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {name}"))?;
    let Ok(text) = text::decode(&bytes, &name) else {
        bail!("{name} is not PEM text; convert a DER or PKCS #12 file with openssl")
    };
    Ok(Vec::from_iter(text.lines().map(str::trim)).join("\n"))
}

pub struct Tls {
    /// It may block.
    fetch: Arc<dyn Fn() -> Result<Certificate> + Send + Sync>,
    current: Mutex<(Arc<ServerConfig>, Timestamp)>,
    pub fingerprint: watch::Sender<String>,
}

impl Tls {
    pub async fn start(
        fetch: impl Fn() -> Result<Certificate> + Send + Sync + 'static,
    ) -> Result<Arc<Self>> {
        let fetch = Arc::new(fetch);
        let first = fetch.clone();
        let Certificate { config, fingerprint } = spawn_blocking(move || first()).await??;
        let current = Mutex::new((config, Timestamp::now()));
        Ok(Arc::new(Self { fetch, current, fingerprint: watch::Sender::new(fingerprint) }))
    }

    pub(super) async fn acceptor(&self) -> TlsAcceptor {
        let (config, fetched) = &mut *self.current.lock().await;
        if fetched.duration_until(Timestamp::now()).unsigned_abs() >= FRESH_FOR {
            *fetched = Timestamp::now();
            let fetch = self.fetch.clone();
            match spawn_blocking(move || fetch()).await.map_err(Into::into).flatten() {
                Ok(fresh) if fresh.fingerprint == *self.fingerprint.borrow() => {}
                Ok(fresh) => {
                    *config = fresh.config;
                    self.fingerprint.send_replace(fresh.fingerprint);
                }
                Err(fault) => tracing::warn!("the certificate stays as it was: {fault:#}"),
            }
        }
        config.clone().into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_indented_file_is_read_and_a_binary_one_is_named() {
        let folder = tempfile::tempdir().unwrap();
        let [chain, key] = ["chain", "key"].map(|name| folder.path().join(name));
        let made = rcgen::generate_simple_self_signed(["a.test".into()]).unwrap();
        std::fs::write(&key, made.signing_key.serialize_pem()).unwrap();
        let read = |bytes: &[u8]| {
            std::fs::write(&chain, bytes).unwrap();
            Certificate::from_files(&chain, &key)
                .map(|it| it.fingerprint)
                .map_err(|it| it.to_string())
        };
        let pem = made.cert.pem();
        assert_eq!(
            read(format!("  {}", pem.replace('\n', "\n  ")).as_bytes()).unwrap(),
            read(pem.as_bytes()).unwrap()
        );
        assert!(
            read(made.cert.der()).unwrap_err().contains("chain is not PEM text; convert a DER")
        );
    }

    #[tokio::test]
    async fn renewed_files_are_taken_up_after_a_minute_and_half_renewed_ones_are_not() {
        let folder = tempfile::tempdir().unwrap();
        let [chain, key] = ["chain", "key"].map(|name| folder.path().join(name));
        let [old, new] =
            [(); 2].map(|()| rcgen::generate_simple_self_signed(["a.test".into()]).unwrap());
        std::fs::write(&chain, old.cert.pem()).unwrap();
        std::fs::write(&key, old.signing_key.serialize_pem()).unwrap();
        let files = (chain.clone(), key.clone());
        let tls = Tls::start(move || Certificate::from_files(&files.0, &files.1)).await.unwrap();
        let first = tls.acceptor().await;
        let is_renewed_after = async |time: Duration| {
            tls.current.lock().await.1 -= time;
            !Arc::ptr_eq(tls.acceptor().await.config(), first.config())
        };
        std::fs::write(&chain, format!("\u{feff}{}", new.cert.pem().replace('\n', "\r\n")))
            .unwrap();
        assert!(!is_renewed_after(FRESH_FOR).await);
        std::fs::write(&key, new.signing_key.serialize_pem()).unwrap();
        assert!(!is_renewed_after(Duration::ZERO).await);
        assert!(is_renewed_after(FRESH_FOR).await);
    }
}
