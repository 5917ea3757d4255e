use serde_json::json;

use super::{Host, closed, device, refusal_of_host};
use crate::support::{GitHub, Http, Relay, Signalling};

fn me(relay: &Relay, cookie: &str) -> Http {
    Http::get(&format!("{}/auth/me", relay.url), &[("Cookie", cookie)])
}

#[test]
fn the_web_flow_asks_for_no_scope_and_ends_in_a_cookie_that_scripts_cannot_read() {
    let relay = Relay::start(&[]);
    assert_eq!(me(&relay, "").refusal(), "401 unauthorized");
    assert_eq!(me(&relay, "cr_session=made-up").refusal(), "401 unauthorized");
    assert_eq!(Signalling::open(&relay.url, "", "").err().unwrap(), "401 unauthorized");
    let begun = Http::get(&format!("{}/auth/login", relay.url), &[]).header("location");
    assert!(begun.starts_with(&relay.github.url) && !begun.contains("scope"), "{begun}");

    let back = relay.web_flow("alice", "?next=/g/1002/76805a63a6980c18");
    assert_eq!((back.status, &*back.header("location")), (303, "/g/1002/76805a63a6980c18"));
    let cookie = back.cookie("cr_session");
    let whole = format!("{cookie}; HttpOnly; SameSite=Lax; Path=/; Max-Age=43200");
    assert!(back.header("set-cookie").contains(&whole), "{}", back.header("set-cookie"));
    assert_eq!(me(&relay, &cookie).json(), json!({"login": "alice", "uid": GitHub::uid("alice")}));
}

#[test]
fn signing_in_never_leads_to_another_site() {
    let relay = Relay::start(&[]);
    for next in
        ["//example.com", "/%5Cexample.com", "/%09/example.com", "https://example.com", "/%0A"]
    {
        let back = relay.web_flow("alice", &format!("?next={next}"));
        assert_eq!(back.header("location"), "/", "{next}");
    }
}

#[test]
fn a_callback_needs_this_browsers_state_and_a_code_that_is_unused() {
    let relay = Relay::start(&[]);
    let begin = || Http::get(&format!("{}/auth/login", relay.url), &[]);
    let (mine, other) = (begin(), begin());
    let back = Http::get(&format!("{}&as=alice", mine.header("location")), &[]).header("location");
    let finish = |begun: &Http| Http::get(&back, &[("Cookie", &begun.cookie("cr_oauth_state"))]);
    assert_eq!(Http::get(&back, &[]).refusal(), "400 bad_state");
    assert_eq!(finish(&other).refusal(), "400 bad_state");
    assert_eq!(finish(&mine).status, 303);
    assert_eq!(finish(&mine).refusal(), "401 unauthorized");
    assert_eq!(relay.web_flow("nobody", "").refusal(), "401 unauthorized");
}

#[test]
fn a_wrong_secret_is_explained_in_the_log_and_may_be_mended_with_no_restart() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "stale-secret").unwrap();
    let relay = Relay::start(&["--github-client-secret-file", file.path().to_str().unwrap()]);
    assert_eq!(relay.web_flow("alice", "").refusal(), "502 github_unavailable");
    assert!(relay.log().contains("check the OAuth app's id") && !relay.log().contains("stale"));
    std::fs::write(&file, format!("\u{feff}{}\r\n", GitHub::CLIENT_SECRET)).unwrap();
    assert_eq!(relay.web_flow("alice", "").status, 303);
}

#[test]
fn signing_out_ends_that_session_and_its_streams() {
    let relay = Relay::start(&[]);
    let (cookie, elsewhere) = (relay.cookie("alice"), relay.cookie("alice"));
    let mut phone = Signalling::open(&relay.url, &cookie, "").unwrap();
    let sign_out = |origin| {
        let headers = [("Cookie", cookie.as_str()), ("Origin", origin)];
        Http::ask("POST", &format!("{}/auth/logout", relay.url), &headers, "")
    };
    assert_eq!(sign_out("https://example.com").refusal(), "403 forbidden_origin");
    assert_eq!(me(&relay, &cookie).status, 200);
    assert_eq!(sign_out(&relay.url).status, 303);
    assert_eq!(closed(&mut phone), "4001 signed_out");
    assert_eq!((me(&relay, &cookie).status, me(&relay, &elsewhere).status), (401, 200));
}

#[test]
fn another_sites_page_cannot_signal() {
    let relay = Relay::start(&[]);
    let (cookie, phone) = (relay.cookie("alice"), device(&relay, "alice"));
    let open = |from| Http::get(&format!("{}/signal", relay.url), &[("Cookie", &cookie), from]);
    for from in
        [("Origin", "https://example.com"), ("Origin", "null"), ("Sec-Fetch-Site", "same-site")]
    {
        assert_eq!(open(from).refusal(), "403 forbidden_origin");
        assert_eq!(Http::ask("POST", &phone.outlet, &[from], "").refusal(), "403 forbidden_origin");
    }
    assert_eq!(open(("Origin", &relay.url)).header("content-type"), "text/event-stream");
}

#[test]
fn behind_a_proxy_the_public_address_is_the_origin_and_cookies_are_secure() {
    let relay = Relay::start(&["--url", "https://Relay.example.org/"]);
    let begun = Http::get(&format!("{}/auth/login", relay.url), &[]);
    let callback = "redirect_uri=https%3A%2F%2Frelay.example.org%2Fauth%2Fcallback";
    assert!(begun.header("location").contains(callback));
    assert!(begun.header("set-cookie").contains("; Secure"));
    let from = |origin| Http::get(&format!("{}/signal", relay.url), &[("Origin", origin)]).status;
    assert_eq!((from("https://relay.example.org"), from(&relay.url)), (401, 403));
}

#[test]
fn with_a_list_of_logins_others_can_only_be_guests() {
    let relay = Relay::start(&["--allow", "ALICE,carol"]);
    let (token, cookie) = (relay.github.token_of("bob"), relay.cookie("bob"));
    assert_eq!(refusal_of_host(&relay, &token, "00000000000000ff", "desk"), "403 not_allowed");
    assert_eq!(Signalling::open(&relay.url, &cookie, "").err().unwrap(), "403 not_allowed");
    let turn = || Http::get(&format!("{}/turn", relay.url), &[("Cookie", &cookie)]);
    assert_eq!(turn().refusal(), "403 not_allowed");

    let mut host = Host::join(&relay, "alice", 1);
    host.allow(&["bob"], &[]);
    Signalling::open(&relay.url, &cookie, "?guest_of=1001").unwrap();
    assert_eq!(turn().json(), json!({"iceServers": []}));
}
