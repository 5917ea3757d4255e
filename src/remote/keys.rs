//! The host's key, and the signatures and MACs of pairing and of offers.

use std::path::Path;

use anyhow::{Context, Result, anyhow};
use base64::prelude::{BASE64_STANDARD, Engine};
use ring::rand::SystemRandom;
use ring::signature::{
    ECDSA_P256_SHA256_FIXED, ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair, KeyPair,
    UnparsedPublicKey,
};
use ring::{hmac, pbkdf2};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::home;

/// The DER of a P-256 SubjectPublicKeyInfo, up to its point.
const SPKI_HEAD: &[u8] = b"\x30\x59\x30\x13\x06\x07\x2a\x86\x48\xce\x3d\x02\x01\
    \x06\x08\x2a\x86\x48\xce\x3d\x03\x01\x07\x03\x42\x00";
const POINT_BYTES: usize = 65;
const PAIRING_ROUNDS: std::num::NonZeroU32 = std::num::NonZeroU32::new(600_000).unwrap();

/// What is signed. Each purpose has a first line of its own, so that no text can serve two.
pub fn statement(purpose: &str, parts: &[&str]) -> String {
    format!("canopy-remote/v1/{purpose}\n{}", parts.join("\n"))
}

pub struct HostKey {
    pair: EcdsaKeyPair,
    pub public: PublicKey,
    pub id: String,
}

impl HostKey {
    /// Makes one if there is none. It blocks.
    pub fn load(path: &Path) -> Result<Self> {
        let (algorithm, random) = (&ECDSA_P256_SHA256_FIXED_SIGNING, SystemRandom::new());
        if !path.try_exists()? {
            let made = EcdsaKeyPair::generate_pkcs8(algorithm, &random)
                .map_err(|_| anyhow!("the system gave no random numbers"))?;
            home::create_private_folder(path.parent().unwrap_or(path))?;
            home::replace_file(path, made.as_ref())?;
        }
        let shown = path.display();
        let der = std::fs::read(path).with_context(|| format!("cannot read {shown}"))?;
        let pair = EcdsaKeyPair::from_pkcs8(algorithm, &der, &random).map_err(|_| {
            anyhow!("{shown} is not a P-256 key; put it back, or delete it and pair again")
        })?;
        let spki = [SPKI_HEAD, pair.public_key().as_ref()].concat();
        let public = PublicKey(BASE64_STANDARD.encode(spki));
        Ok(Self { pair, id: public.id(), public })
    }

    pub fn sign(&self, statement: &str) -> Result<String> {
        let signature = self.pair.sign(&SystemRandom::new(), statement.as_bytes());
        Ok(BASE64_STANDARD.encode(signature.map_err(|_| anyhow!("signing failed"))?))
    }
}

/// A SubjectPublicKeyInfo in base64.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct PublicKey(pub String);

impl PublicKey {
    fn point(&self) -> Option<Vec<u8>> {
        let spki = BASE64_STANDARD.decode(&self.0).ok()?;
        spki.strip_prefix(SPKI_HEAD).filter(|point| point.len() == POINT_BYTES).map(Into::into)
    }

    pub fn is_p256(&self) -> bool {
        self.point().is_some()
    }

    pub fn id(&self) -> String {
        hex::encode(&Sha256::digest(BASE64_STANDARD.decode(&self.0).unwrap_or_default())[..8])
    }

    pub fn has_signed(&self, statement: &str, signature: &str) -> bool {
        self.point().zip(BASE64_STANDARD.decode(signature).ok()).is_some_and(
            |(point, signature)| {
                let key = UnparsedPublicKey::new(&ECDSA_P256_SHA256_FIXED, point);
                key.verify(statement.as_bytes(), &signature).is_ok()
            },
        )
    }
}

/// What both ends derive from a code, in hex.
#[derive(Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub struct SharedKey(String);

impl SharedKey {
    /// Slow on purpose: a relay sees a MAC, and could guess at a code of 50 bits.
    pub fn of_pairing(symbols: &str, host_id: &str) -> Self {
        let (salt, mut key) = (statement("pair", &[host_id]), [0; 32]);
        let algorithm = pbkdf2::PBKDF2_HMAC_SHA256;
        pbkdf2::derive(algorithm, PAIRING_ROUNDS, salt.as_bytes(), symbols.as_bytes(), &mut key);
        Self(hex::encode(key))
    }

    pub fn of_invite(secret: &str, host_id: &str) -> Self {
        Self(hex::encode(Sha256::digest(statement("invite", &[host_id, secret]))))
    }

    /// None if what was stored is no key, since an empty one is known to everybody.
    fn key(&self) -> Option<hmac::Key> {
        let bytes = hex::decode(&self.0).ok().filter(|bytes| bytes.len() == 32)?;
        Some(hmac::Key::new(hmac::HMAC_SHA256, &bytes))
    }

    pub fn mac(&self, statement: &str) -> Option<String> {
        Some(BASE64_STANDARD.encode(hmac::sign(&self.key()?, statement.as_bytes())))
    }

    pub fn has_made(&self, statement: &str, mac: &str) -> bool {
        let given = self.key().zip(BASE64_STANDARD.decode(mac).ok());
        given.is_some_and(|(key, mac)| hmac::verify(&key, statement.as_bytes(), &mac).is_ok())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_protocols_check_values_hold() {
        let of_scalar_0x11 = PublicKey("MFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAEAhfmF/C2RDkoJ4+WmZ5pojpPLBUr321s32bluAKC1O0ZSn3ry5dxLS3aPKhaqHZaVvRfx1hZllLyiXxlMG5XlA==".into());
        assert!(of_scalar_0x11.is_p256());
        assert_eq!(of_scalar_0x11.id(), "76805a63a6980c18");
        assert_eq!(
            SharedKey::of_pairing("7K3QHM9P2X", "76805a63a6980c18").0,
            "4ef92258602a96db9c8331090f7fdcfcda87d47480d5e0efc0ac2e80cfdb74c0"
        );
    }
}
