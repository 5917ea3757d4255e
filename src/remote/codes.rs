//! Codes and logins as people read and type them.

use canopy_protocol::Error;
use rand::seq::IndexedRandom;
use sha2::{Digest, Sha256};

use crate::github::{LONGEST_LOGIN, is_login};

const CROCKFORD: &[u8; 32] = b"0123456789ABCDEFGHJKMNPQRSTVWXYZ";
pub const INVITE_SYMBOLS: usize = 16;

pub fn random(symbols: usize) -> String {
    let mut random = rand::rng();
    (0..symbols).filter_map(|_| CROCKFORD.choose(&mut random)).map(|&it| char::from(it)).collect()
}

pub fn dashed(symbols: &str, group: usize) -> String {
    let groups: Vec<_> = symbols.as_bytes().chunks(group).map(String::from_utf8_lossy).collect();
    groups.join("-")
}

pub fn invite_code(symbols: &str) -> String {
    format!("CNR-{}", dashed(symbols, 4))
}

pub fn hash(invite_code: &str) -> String {
    hex::encode(Sha256::digest(invite_code))
}

/// The invite code that was meant, whatever its case, dashes, spaces and look-alike letters.
pub fn typed_invite(typed: &str) -> Option<String> {
    let symbols = typed.chars().filter(|it| *it != '-' && !it.is_whitespace());
    let symbols = symbols.collect::<String>().to_uppercase().replace(['I', 'L'], "1");
    let symbols = symbols.replace('O', "0");
    let bare = symbols.strip_prefix("CNR").filter(|_| symbols.len() > INVITE_SYMBOLS);
    let bare = bare.unwrap_or(&symbols);
    let is_code = bare.len() == INVITE_SYMBOLS && bare.bytes().all(|it| CROCKFORD.contains(&it));
    is_code.then(|| invite_code(bare))
}

pub fn login(typed: &str) -> Result<String, Error> {
    let login = typed.trim().trim_start_matches('@').to_ascii_lowercase();
    if is_login(&login) {
        return Ok(login);
    }
    Err(Error::bad_request(format!(
        "`{:.60}` is not a login: use up to {LONGEST_LOGIN} letters, digits and dashes",
        crate::text::printable(typed)
    )))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_invite_reads_the_same_however_it_is_typed() {
        let code = Some("CNR-7K3Q-HM9P-2X01-1DEF".to_owned());
        assert_eq!(typed_invite(" cnr 7k3q hm9p 2xoi-ldef\n"), code);
        assert_eq!(typed_invite("7K3QHM9P2X011DEF"), code);
        assert_eq!(typed_invite("CNRQHM9P2X011DEF").unwrap(), "CNR-CNRQ-HM9P-2X01-1DEF");
        assert_eq!(typed_invite("octocat"), None);
        assert_eq!(typed_invite("7K3QHM9P2X011DEU"), None);
    }

    #[test]
    fn a_login_is_trimmed_and_in_lower_case() {
        assert_eq!(login(" @OctoCat\n").unwrap(), "octocat");
        for bad in ["", "a/b", "a\nb", "é", &"a".repeat(40)] {
            assert!(login(bad).is_err(), "{bad}");
        }
    }
}
