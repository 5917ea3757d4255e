//! Making ids, and finding the thing that a person means by one.

use canopy_protocol::Error;

pub fn new() -> String {
    uuid::Uuid::new_v4().to_string()
}

/// The part of an id that listings show.
pub fn short(id: &str) -> &str {
    id.get(..8).unwrap_or(id)
}

/// Finds an item by its id, else its name, else a prefix of its id. `noun` is the command group
/// that lists such items.
pub fn resolve<T>(
    noun: &str,
    wanted: &str,
    items: impl IntoIterator<Item = T>,
    id_and_name: impl Fn(&T) -> (&str, &str),
) -> Result<T, Error> {
    let closeness = |item: &T| {
        let (id, name) = id_and_name(item);
        [id == wanted, name == wanted, !wanted.is_empty() && id.starts_with(wanted)]
            .iter()
            .position(|&matches| matches)
    };
    let mut found: Vec<T> = items.into_iter().filter(|item| closeness(item).is_some()).collect();
    let closest = found.iter().filter_map(closeness).min();
    found.retain(|item| closeness(item) == closest);
    if found.len() > 1 {
        let candidates: Vec<String> = found
            .iter()
            .map(&id_and_name)
            .map(|(id, name)| format!("{} ({name})", short(id)))
            .collect();
        let candidates = candidates.join(", ");
        return Err(Error::bad_request(format!(
            "`{wanted}` fits several {noun}s; use one of {candidates}"
        )));
    }
    found.pop().ok_or_else(|| {
        Error::not_found(format!("there is no {noun} `{wanted}`; see `canopy {noun} list`"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn find(wanted: &str) -> Result<&'static str, String> {
        let items = [("ab12", "web"), ("ab34", "api"), ("cd56", "ab1")];
        let found = resolve("session", wanted, items, |item| (item.0, item.1));
        found.map(|item| item.0).map_err(|error| error.message)
    }

    #[test]
    fn a_name_wins_over_a_prefix() {
        assert_eq!(find("ab1"), Ok("cd56"));
        assert_eq!(find("ab3"), Ok("ab34"));
    }

    #[test]
    fn an_ambiguous_prefix_lists_the_candidates() {
        let message = "`ab` fits several sessions; use one of ab12 (web), ab34 (api)";
        assert_eq!(find("ab"), Err(message.into()));
    }

    #[test]
    fn nothing_is_no_prefix() {
        assert_eq!(find(""), Err("there is no session ``; see `canopy session list`".into()));
    }
}
