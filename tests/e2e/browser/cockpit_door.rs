//! Who gets into the cockpit, and what they can reach from there.

use serde_json::json;

use super::mirror::{Curl, Headers};
use super::support::assert_has;
use crate::support::{Socket, World, eventually};

const OWN_PAGE: (&str, &str) = ("Sec-Fetch-Site", "same-origin");
const OWN_ORIGIN: (&str, &str) = ("Origin", "http://localhost");

fn started() -> (World, Curl) {
    let world = World::new();
    world.canopy(&["daemon", "start"]).ok();
    let browser = Curl::stranger(&world).with(&[("Host", "localhost")]);
    (world, browser)
}

/// The request that following this link makes.
pub fn visit(link: &str) -> String {
    format!("GET /?{}", link.split_once("/?").unwrap().1)
}

fn cookie(world: &World, browser: &Curl) -> String {
    browser.send(&visit(&world.canopy(&["browser", "cockpit"]).ok()), "").cookie("canopy_cockpit")
}

fn dial(browser: &Curl, path: &str, headers: Headers) -> Result<Socket, u16> {
    Socket::dial(browser.port, &format!("ws://localhost{path}"), headers)
}

#[test]
fn the_shell_needs_only_the_right_host_and_comes_under_a_strict_policy() {
    let (_world, browser) = started();
    for request in ["GET /", "GET /app/cockpit/main.js", "GET /app/phone/ui/dom.js"] {
        let file = browser.send(request, "");
        assert_eq!((file.status, &*file.header("set-cookie")), (200, ""));
        assert_has(
            file.header("content-security-policy"),
            "default-src 'none'; script-src 'self';",
        );
        assert_has(file.header("content-security-policy"), "frame-ancestors 'none'");
        let rebound = browser.with(&[("Host", "rebound.example")]);
        assert_eq!(rebound.send(request, "").refusal(), "403 forbidden_host");
    }
    for path in ["phone/index.html", "cockpit/../../Cargo.toml", "cockpit/..%2f..%2fCargo.toml"] {
        assert_eq!(browser.status(&format!("GET /app/{path}")), 404);
    }
}

#[test]
fn a_link_signs_in_once_and_neither_it_nor_the_cookie_is_the_owners_token() {
    let (world, browser) = started();
    let token = world.read(".canopy/daemon.token");
    let link = world.canopy(&["browser", "cockpit", "--session", "a&b é"]).ok();
    assert!(link.starts_with(&format!("http://127.0.0.1:{}/?token=", browser.port)), "{link}");
    let answer = browser.send(&visit(&link), "");
    assert_eq!((answer.status, &*answer.header("location")), (303, "/?session=a%26b%20%C3%A9"));
    assert_has(answer.header("set-cookie"), "; HttpOnly; SameSite=Strict; Path=/;");
    let cookie = answer.cookie("canopy_cockpit");
    assert!(!link.contains(&token[8..24]) && !cookie.contains(&token[8..24]));
    let again = browser.send(&visit(&link), "");
    assert_eq!((again.status, &*again.header("set-cookie")), (401, ""));
    assert_eq!(browser.status(&format!("GET /?token={token}")), 303);

    let value = cookie.split_once('=').unwrap().1;
    assert_eq!(browser.bearing(value).status("GET /status"), 401);
    assert_eq!(browser.status(&format!("GET /?token={value}")), 401);
}

#[test]
fn the_command_opens_a_private_page_so_that_no_link_is_an_argument() {
    let (mut world, browser) = started();
    world.env.insert("DISPLAY".into(), "none".into());
    world.add_script("xdg-open", r#"(echo "$*"; ls -ld "${1%/*}"; cat "$1") > new; mv new opened"#);
    let printed = world.canopy(&["browser", "cockpit"]).ok();
    let opened =
        eventually(|| std::fs::read_to_string(world.path("opened")).map_err(|it| it.to_string()));
    let [arguments, folder, page] = opened.lines().collect::<Vec<_>>()[..] else {
        panic!("{opened}")
    };
    assert!(arguments.ends_with("/cockpit.html") && folder.starts_with("drwx------"), "{opened}");
    for link in [page.trim_end_matches("\">"), &printed] {
        assert_eq!(browser.status(&visit(link)), 303);
    }
}

#[test]
fn the_cookie_counts_only_for_the_cockpits_own_page() {
    let (world, browser) = started();
    let cookie = cookie(&world, &browser);
    let cookie = ("Cookie", &*format!("thème=été; canopy_cockpit=stale; {cookie}"));
    let (neighbour, same_site) =
        (("Origin", "http://localhost:3000"), ("Sec-Fetch-Site", "same-site"));
    let (read, write) = ("GET /status", "POST /sessions/start?name=one");
    let cases: [(_, Headers, _); 11] = [
        (read, &[cookie, OWN_PAGE], 200),
        (read, &[cookie], 403),
        (read, &[cookie, same_site], 403),
        (read, &[cookie, ("Sec-Fetch-Site", "none")], 403),
        (read, &[("Cookie", "canopy_cockpit=9999999999.00"), OWN_PAGE], 401),
        (read, &[cookie, OWN_PAGE, ("Authorization", "Bearer wrong")], 401),
        (write, &[cookie, OWN_PAGE, OWN_ORIGIN], 201),
        (write, &[cookie, OWN_PAGE], 403),
        (write, &[cookie, OWN_ORIGIN], 403),
        (write, &[cookie, OWN_PAGE, neighbour], 403),
        ("OPTIONS /tabs", &[neighbour, ("Access-Control-Request-Method", "POST")], 403),
    ];
    for (request, headers, status) in cases {
        let answer = browser.with(headers).send(request, "");
        let seen = (answer.status, answer.header("access-control-allow-origin"));
        assert_eq!(seen, (status, String::new()), "{request} {headers:?}");
    }
    let cookie = ("Cookie", cookie.1.rsplit(' ').next().unwrap());
    let refusal = |headers: Headers| dial(&browser, "/ws", headers).err();
    assert_eq!(refusal(&[cookie, OWN_ORIGIN]), None);
    assert_eq!(refusal(&[OWN_ORIGIN]), Some(401));
    assert_eq!(refusal(&[cookie, OWN_PAGE]), Some(403));
    assert_eq!(refusal(&[cookie, neighbour]), Some(403));
    assert_eq!(refusal(&[cookie, OWN_ORIGIN, same_site]), Some(403));
}

#[test]
fn the_cookie_opens_the_lane_alone_and_lasts_as_long_as_the_owners_token() {
    let (world, browser) = started();
    let cookie = cookie(&world, &browser);
    let headers = [("Cookie", &*cookie), OWN_PAGE, OWN_ORIGIN];
    let page = browser.with(&headers);
    for request in ["POST /mcp", "GET /sessions/ws", "GET /canopy/openapi.json"] {
        assert_eq!(page.status(request), 401, "{request}");
    }
    assert_eq!(page.status("POST /tabs/t1/act?action=upload&ref=1&files=/etc/hostname"), 403);

    let mut socket = dial(&browser, "/ws", &headers).unwrap();
    assert_eq!(socket.next("hello").get("home"), None);
    for name in ["list", "spawn", "browser_cockpit", "browser_eval", "browser_open", "nonsense"] {
        assert_eq!(socket.call(json!({"t": name}))["code"], "forbidden", "{name}");
    }
    world.session("shell", "cat");
    Curl::owner(&world).expect(201, "POST /sessions/start", json!({"name": "errand"}));
    assert_eq!(socket.next("browser_changed")["sessions"][0]["name"], "errand");
    assert_eq!(socket.passed_over(), [""; 0]);

    world.canopy(&["daemon", "restart"]).ok();
    assert_eq!(page.status("GET /status"), 200);
    std::fs::remove_file(world.path(".canopy/daemon.token")).unwrap();
    world.canopy(&["daemon", "restart"]).ok();
    assert_eq!(page.status("GET /status"), 401);
}

#[test]
fn a_socket_for_one_session_hears_of_no_other() {
    let (world, browser) = started();
    let cookie = cookie(&world, &browser);
    let mut socket = dial(&browser, "/ws?session=b", &[("Cookie", &cookie), OWN_ORIGIN]).unwrap();
    socket.next("hello");
    for (name, heard) in [("a", 0), ("b", 1)] {
        Curl::owner(&world).expect(201, "POST /sessions/start", json!({"name": name}));
        assert_eq!(socket.next("browser_changed")["sessions"].as_array().unwrap().len(), heard);
    }
}

#[test]
fn an_agents_token_gets_the_mirror_and_none_of_the_cockpit() {
    let (world, browser) = started();
    let script = "echo $CANOPY_CALLER > token; canopy browser cockpit; echo ended; cat";
    world.add_script("claude", script);
    world.canopy(&["session", "new", "--cli", "claude", "--name", "helper"]).ok();
    assert_has(world.await_text("helper", "ended"), "is for the user to do");
    let token = world.read("token").trim().to_owned();
    assert_eq!(browser.bearing(&token).status("GET /status"), 200);
    assert_eq!(browser.status(&format!("GET /?token={token}")), 401);
    let bearer = format!("Bearer {token}");
    assert_eq!(dial(&browser, "/ws", &[("Authorization", &bearer)]).err(), Some(403));
}
