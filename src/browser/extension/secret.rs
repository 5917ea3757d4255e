//! The secret that the daemon and the extension share, and the proofs that stand in for it.

use std::path::Path;

use anyhow::Result;
use ring::hmac;
use sha2::{Digest, Sha256};

use crate::home;

pub struct Secret([u8; 16]);

/// What both proofs of one handshake are made over.
pub struct Handshake<'a> {
    /// So that whoever holds another port cannot relay the proofs.
    pub port: u16,
    pub daemon_nonce: &'a str,
    pub extension_nonce: &'a str,
}

impl Handshake<'_> {
    fn claim_of(&self, maker: &str) -> String {
        format!("canopy {maker} {} {} {}", self.port, self.daemon_nonce, self.extension_nonce)
    }
}

impl Secret {
    /// One that is damaged counts as absent, since no browser holds it.
    pub fn read(file: &Path) -> Option<Self> {
        let bytes = hex::decode(std::fs::read_to_string(file).ok()?.trim()).ok()?;
        bytes.try_into().ok().map(Self)
    }

    pub fn create(file: &Path) -> Result<Self> {
        let secret = Self(rand::random());
        home::replace_file(file, hex::encode(secret.0).as_bytes())?;
        Ok(secret)
    }

    /// The port, the secret and a checksum that catches a code copied in part.
    pub fn code(&self, port: u16) -> String {
        let mut bytes = [&port.to_be_bytes()[..], &self.0].concat();
        bytes.extend(&Sha256::digest(&bytes)[..4]);
        bytes.chunks(2).map(hex::encode_upper).collect::<Vec<_>>().join("-")
    }

    pub fn daemons_proof(&self, handshake: &Handshake) -> String {
        hex::encode(hmac::sign(&self.key(), handshake.claim_of("daemon").as_bytes()))
    }

    pub fn is_extensions_proof(&self, proof: &str, handshake: &Handshake) -> bool {
        let claim = handshake.claim_of("extension");
        hex::decode(proof).is_ok_and(|it| hmac::verify(&self.key(), claim.as_bytes(), &it).is_ok())
    }

    fn key(&self) -> hmac::Key {
        hmac::Key::new(hmac::HMAC_SHA256, &self.0)
    }
}
