//! The certificate that the daemon makes for itself. Each new one costs every phone a warning.

use std::path::Path;

use anyhow::Result;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use rcgen::{CertificateParams, DnType, ExtendedKeyUsagePurpose, IsCa, KeyPair, KeyUsagePurpose};
use serde::{Deserialize, Serialize};

use crate::relay::Certificate;

const DAY: SignedDuration = SignedDuration::from_hours(24);
/// iOS refuses more than 825.
const VALID_DAYS: i32 = 820;
const RENEWED_DAYS_EARLY: i32 = 30;
const MOST_NAMES: usize = 16;

#[derive(Serialize, Deserialize)]
struct Made {
    /// Earlier ones stay, so a laptop that moves between networks settles on one certificate.
    names: Vec<String>,
    expires: Timestamp,
    certificate: String,
    key: String,
}

/// It blocks.
pub fn kept_or_new(path: &Path, host: &str) -> Result<Certificate> {
    as_of(Timestamp::now(), path, host)
}

fn as_of(now: Timestamp, path: &Path, host: &str) -> Result<Certificate> {
    let kept = std::fs::read(path).ok().and_then(|it| serde_json::from_slice::<Made>(&it).ok());
    if let Some(kept) = &kept
        && kept.names.iter().any(|name| name == host)
        && now + DAY * RENEWED_DAYS_EARLY < kept.expires
        && let Ok(certificate) = kept.certificate()
    {
        return Ok(certificate);
    }
    let earlier = kept.into_iter().flat_map(|kept| kept.names).filter(|name| name != host);
    let made = Made::new([host.into()].into_iter().chain(earlier).take(MOST_NAMES).collect(), now)?;
    super::keep(path, &made)?;
    made.certificate()
}

impl Made {
    fn new(names: Vec<String>, now: Timestamp) -> Result<Self> {
        let midnight_before = |moment: Timestamp| {
            let date = TimeZone::UTC.to_datetime(moment).date();
            rcgen::date_time_ymd(date.year().into(), date.month() as u8, date.day() as u8)
        };
        let expires = now + DAY * VALID_DAYS;
        let mut params = CertificateParams::new(names.clone())?;
        // A phone's clock may be behind.
        (params.not_before, params.not_after) =
            (midnight_before(now - DAY), midnight_before(expires));
        params.distinguished_name.push(DnType::CommonName, "Canopy");
        params.is_ca = IsCa::ExplicitNoCa;
        params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
        params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        let key = KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256)?;
        let certificate = params.self_signed(&key)?.pem();
        Ok(Self { names, expires, certificate, key: key.serialize_pem() })
    }

    fn certificate(&self) -> Result<Certificate> {
        Certificate::from_pem(&self.certificate, &self.key)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_made_anew_only_for_a_new_name_near_its_end_or_if_damaged() {
        let (folder, now) = (tempfile::tempdir().unwrap(), Timestamp::now());
        let path = folder.path().join("remote/certificate.json");
        let on = |day: i32, host| as_of(now + DAY * day, &path, host).unwrap().fingerprint;
        let at_home = on(0, "192.168.1.20");
        assert_eq!(on(1, "192.168.1.20"), at_home);
        let for_both = on(1, "desk.example");
        assert_ne!(for_both, at_home);
        assert_eq!(on(790, "192.168.1.20"), for_both);
        let renewed = on(791, "192.168.1.20");
        assert_ne!(renewed, for_both);
        std::fs::write(&path, "{").unwrap();
        assert_ne!(on(791, "192.168.1.20"), renewed);
    }
}
