//! What lets a browser into the cockpit: a code in a link, for which it gets a cookie.
//!
//! A browser sends a cookie to every port of its host, so the cookie is no token. It is its own
//! end of life, signed: it outlives a daemon with nothing stored, and ends with the signing secret.

use std::collections::VecDeque;

use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use ring::hmac;
use sha2::{Digest, Sha256};

pub const COOKIE_LIFE: SignedDuration = SignedDuration::from_hours(30 * 24);
const CODE_LIFE: SignedDuration = SignedDuration::from_mins(5);
const MOST_CODES: usize = 32;

/// Is compared in constant time.
pub struct Secret(hmac::Key);

impl Secret {
    pub fn new(text: &str) -> Self {
        Self(hmac::Key::new(hmac::HMAC_SHA256, &Sha256::digest(text)))
    }

    pub fn is(&self, text: &str) -> bool {
        hmac::verify(&self.0, b"", hmac::sign(&Self::new(text).0, b"").as_ref()).is_ok()
    }
}

pub struct Passes {
    signer: Secret,
    /// Each with its end.
    codes: Mutex<VecDeque<(Secret, Timestamp)>>,
}

impl Passes {
    pub fn new(secret: &str) -> Self {
        Self { signer: Secret::new(&format!("cockpit {secret}")), codes: Mutex::default() }
    }

    pub fn new_code(&self) -> String {
        let (code, mut codes) = (hex::encode(rand::random::<[u8; 16]>()), self.codes.lock());
        if codes.len() == MOST_CODES {
            codes.pop_front();
        }
        codes.push_back((Secret::new(&code), Timestamp::now() + CODE_LIFE));
        code
    }

    /// Is true once for each code.
    pub fn spend(&self, code: &str, now: Timestamp) -> bool {
        let mut codes = self.codes.lock();
        let place = codes.iter().position(|(known, _)| known.is(code));
        place.and_then(|place| codes.remove(place)).is_some_and(|(_, end)| now < end)
    }

    pub fn new_cookie(&self) -> String {
        let end = (Timestamp::now() + COOKIE_LIFE).as_second().to_string();
        format!("{end}.{}", hex::encode(hmac::sign(&self.signer.0, end.as_bytes())))
    }

    pub fn honours(&self, cookie: &str, now: Timestamp) -> bool {
        let (end, signature) = cookie.split_once('.').unwrap_or_default();
        let signature = hex::decode(signature).unwrap_or_default();
        hmac::verify(&self.signer.0, end.as_bytes(), &signature).is_ok()
            && end.parse().is_ok_and(|end: i64| now.as_second() < end)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cockpit_code_works_once_and_not_for_long() {
        let passes = Passes::new("one");
        let [first, second] = [passes.new_code(), passes.new_code()];
        let now = Timestamp::now();
        assert_eq!([&first, &first, ""].map(|code| passes.spend(code, now)), [true, false, false]);
        assert!(!passes.spend(&second, now + CODE_LIFE));
    }

    #[test]
    fn a_cockpit_cookie_ends_in_time_and_with_its_secret() {
        let (cookie, now) = (Passes::new("one").new_cookie(), Timestamp::now());
        assert!(Passes::new("one").honours(&cookie, now));
        assert!(!Passes::new("two").honours(&cookie, now));
        assert!(!Passes::new("one").honours(&cookie, now + COOKIE_LIFE));
        assert!(!Passes::new("one").honours(&format!("9{cookie}"), now));
    }
}
