//! The pages that trip browser tools up.

use serde_json::{Value, json};

use super::shop::PASSWORD;
use super::support::{Rig, assert_has, on_both_transports, ref_of};

on_both_transports!(
    a_login_works_and_its_password_is_nowhere,
    a_hidden_or_covered_element_is_refused_with_the_reason,
    refs_reach_into_open_and_closed_shadow_roots,
    refs_reach_into_a_cross_origin_frame,
    failures_ride_along_with_results,
    a_page_from_the_back_forward_cache_is_waited_for,
    refs_stay_with_their_rows,
    a_background_tab_draws_and_what_fades_in_is_waited_for,
    a_long_page_comes_whole_in_pages,
);

fn a_login_works_and_its_password_is_nowhere(rig: Rig) {
    let (agent, page) = rig.visit("/account");
    assert_eq!((&page["title"], &page["url"]), (&json!("Sign in"), &json!(rig.shop.url("/login"))));
    agent.fill(ref_of(&page, "User"), "ada");
    let mut seen = vec![agent.fill(ref_of(&page, "password"), PASSWORD), agent.snapshot()];
    assert_has(seen[1]["snapshot"].clone(), "password \"Password\" (filled)");
    seen.extend([agent.click(ref_of(&page, "Show")), agent.click(ref_of(&page, "Check"))]);
    let calls = agent.ok("browser_requests", json!({}));
    assert_eq!(calls["requests"][0]["sent"], r#"{"word":"[password]"}"#);
    seen.push(
        agent.ok("browser_request_body", json!({"request": calls["requests"][0]["request"]})),
    );
    seen.extend([agent.snapshot(), agent.ok("browser_console", json!({}))]);
    seen.push(agent.eval("document.forms[0].secret.value"));

    let entered = agent.ok(
        "browser_act",
        json!({"action": "press", "key": "Enter", "ref": ref_of(&page, "User")}),
    );
    assert_has(entered["after"].clone(), &format!("loaded {}", rig.shop.url("/account")));
    assert_eq!(agent.ok("browser_read", json!({}))["text"], "Welcome, Ada\n1 order");
    let call = &agent.ok("browser_requests", json!({"filter": "ORDERS"}))["requests"][0];
    let response = agent.ok("browser_request_body", json!({"request": call["request"]}));
    assert_eq!(response["text"], r#"{"orders":[{"id":7}]}"#);
    assert_eq!(
        agent.eval("(await (await fetch('/api/orders')).json()).orders"),
        json!([{"id": 7}])
    );

    let id = agent.ok("browser_status", json!({}))["sessions"][0]["id"].take();
    agent.ok("session_end", json!({}));
    let log =
        rig.world.read(format!(".canopy/browser/sessions/{}/actions.jsonl", id.as_str().unwrap()));
    assert_has(log.as_str(), r#"password \"Password\" with [password]"#);
    let everything = format!("{}{log}", Value::from(seen));
    assert!(!everything.contains("hunter2"), "{everything}");
}

fn a_hidden_or_covered_element_is_refused_with_the_reason(rig: Rig) {
    let (agent, page) = rig.visit("/modal");
    for unseen in ["Faded", "Unspoken", "Inert", "Yes", "Take over"] {
        assert!(!page["snapshot"].as_str().unwrap().contains(unseen), "{page}");
    }
    let refusal =
        |name| agent.refused("browser_act", json!({"action": "click", "ref": ref_of(&page, name)}));
    assert_eq!(agent.click(ref_of(&page, "Nothing"))["after"], "NO CHANGE DETECTED");
    assert_has(refusal("Publish"), "is disabled");

    assert_has(agent.click(ref_of(&page, "Delete"))["after"].take(), "a modal opened; new text");
    assert_has(refusal("Save"), "button \"Save\" is covered by <dialog#sure> \"Are you sure?\"");
    let modal = agent.snapshot();
    assert_eq!(modal["snapshot"].as_str().unwrap().lines().count(), 2, "{modal}");
    assert_has(agent.click(ref_of(&modal, "Yes"))["after"].take(), "new text: \"deleted\"");

    agent.click(ref_of(&page, "Show banner"));
    assert_has(refusal("Save"), "is covered by <div#banner> \"We use cookies\"");
    agent.ok("browser_act", json!({"action": "click", "x": 400, "y": 400}));
    agent.click(ref_of(&page, "Hide"));
    assert_has(refusal("Save"), "is hidden by display: none");
    assert_eq!(agent.eval("said.textContent"), "deleted");
}

fn refs_reach_into_open_and_closed_shadow_roots(rig: Rig) {
    let (agent, page) = rig.visit("/shadow");
    for mode in ["open", "closed"] {
        agent.fill(ref_of(&page, &format!("{mode} name")), mode);
        let clicked = agent.click(ref_of(&page, &format!("Greet {mode}")));
        assert_eq!(clicked["after"], format!("new text: \"Hello, {mode} true\""));
    }
    assert_has(
        agent.ok("browser_read", json!({}))["text"].take(),
        "Greet open slotted\nHello, open",
    );
}

fn refs_reach_into_a_cross_origin_frame(rig: Rig) {
    let (agent, page) = rig.visit("/frames");
    assert_has(page["snapshot"].clone(), "frame \"Payment\"\n  [");
    assert_eq!(
        agent.eval("document.querySelector('[title=Payment]').contentDocument"),
        Value::Null
    );
    agent.fill(ref_of(&page, "Card"), "4242");
    let paid = agent.click(ref_of(&page, "Pay"));
    assert_has(paid["after"].clone(), "in a frame, new text: \"Paid with 4242\"");
    assert_has(paid["warnings"].clone(), "/api/broken: HTTP 500");
    assert_has(agent.click(ref_of(&page, "Unread"))["after"].take(), "new text: \"Read\"");
    assert_has(agent.ok("browser_read", json!({}))["text"].take(), "Paid with 4242");
}

fn failures_ride_along_with_results(rig: Rig) {
    let (agent, page) = rig.visit("/failing");
    let unauthorised = format!("request failed: GET {}: HTTP 401", rig.shop.url("/api/orders"));
    assert_eq!(page["warnings"], json!(["console error: no config", unauthorised]));
    assert_eq!(agent.snapshot()["warnings"], Value::Null);
    let saved = agent.click(ref_of(&page, "Save"));
    assert_eq!(
        saved["warnings"],
        json!([format!("request failed: POST {}: HTTP 500", rig.shop.url("/api/broken"))])
    );
    assert_has(agent.click(ref_of(&page, "Throw"))["warnings"].take(), "Uncaught TypeError");
    assert_eq!(agent.ok("browser_console", json!({}))["console"].as_array().unwrap().len(), 4);
    assert_eq!(
        agent.ok("browser_console", json!({"all": true}))["console"][0]["text"],
        "starting {step: 1}"
    );

    let did_not_load = "THE PAGE DID NOT LOAD: net::ERR_NAME_NOT_RESOLVED";
    assert_eq!(agent.click(ref_of(&page, "Away"))["warnings"][0], did_not_load);
    assert_has(agent.refused("browser_read", json!({})), did_not_load);
    assert_eq!(agent.ok("browser_navigate", json!({"url": "back"}))["title"], "Failing");
    let dead = agent.ok("browser_navigate", json!({"url": "nowhere.invalid/a"}));
    assert_eq!((&dead["warnings"][0], &dead["snapshot"]), (&json!(did_not_load), &Value::Null));
    assert_has(
        agent.ok("browser_navigate", json!({"url": rig.shop.url("/absent")}))["warnings"].take(),
        "404",
    );
}

fn a_page_from_the_back_forward_cache_is_waited_for(rig: Rig) {
    let (agent, _) = rig.visit("/list");
    // Its first moment back is long, and the browser has stopped loading before that is over.
    agent.eval(
        "document.addEventListener('resume', () => {
            for (const end = Date.now() + 500; Date.now() < end;);
            document.title = 'Back';
        })",
    );
    let go = |url| agent.ok("browser_navigate", json!({"url": url}));
    assert_has(go("nowhere.invalid")["warnings"].take(), "THE PAGE DID NOT LOAD");
    let back = go("back");
    assert_eq!((&back["title"], &back["warnings"]), (&json!("Back"), &Value::Null));
    assert_has(agent.click(ref_of(&back, "apples"))["after"].take(), "text gone");
}

fn refs_stay_with_their_rows(rig: Rig) {
    let (agent, page) = rig.visit("/list");
    let [apples, beans] = ["apples", "beans"].map(|row| ref_of(&page, &format!("by \"{row}\"")));
    assert_eq!(agent.click(ref_of(&page, "Reverse"))["after"], "the text is in a new order");
    assert_eq!(ref_of(&agent.snapshot(), "by \"apples\""), apples);
    assert_has(agent.click(apples)["after"].take(), "text gone: \"apples Remove\"");
    let again = json!({"action": "click", "ref": apples});
    assert_has(agent.refused("browser_act", again), "has left the page");

    agent.click(ref_of(&page, "Redraw"));
    agent.click(beans);
    assert_eq!(agent.ok("browser_read", json!({"selector": "li"}))["text"], "corn Remove");
    agent.ok("browser_navigate", json!({"url": "reload"}));
    assert_has(
        agent.refused("browser_act", json!({"action": "click", "ref": beans})),
        "take a new snapshot",
    );
}

fn a_long_page_comes_whole_in_pages(rig: Rig) {
    let (agent, _) = rig.visit("/long");
    let whole = |tool, field: &str| {
        let pages = agent.ok(tool, json!({}))["pages"].as_u64().unwrap();
        assert_has(agent.refused(tool, json!({"page": pages + 1})), &format!("from 1 to {pages}"));
        let page = |page| agent.ok(tool, json!({"page": page}))[field].as_str().unwrap().to_owned();
        String::from_iter((1..=pages).map(page))
    };
    let snapshot = whole("browser_snapshot", "snapshot");
    assert_eq!(
        [snapshot.lines().count(), whole("browser_read", "text").lines().count()],
        [1200; 2]
    );
    let scrolled = agent.ok("browser_act", json!({"action": "scroll", "dy": 500}));
    assert_has(scrolled["after"].clone(), "the page is scrolled to 500 of");
    let last = ref_of(&json!({"snapshot": snapshot}), "Pick 1200");
    assert_has(agent.click(last)["after"].take(), "number 1200 Picked");
}

fn a_background_tab_draws_and_what_fades_in_is_waited_for(rig: Rig) {
    let (agent, page) = rig.visit("/fading");
    // At one frame a second, this would run out of time.
    agent.eval(
        "for (let n = 0; n < 60; n++) { await new Promise(requestAnimationFrame); \
         document.body.style.background = `rgb(${n} 255 255)`; }",
    );
    assert_eq!(agent.click(ref_of(&page, "Open"))["after"], "new text: \"Inside\"");
    for told in ["new text: \"Saved\"", "text gone: \"Saved\""] {
        assert_eq!(agent.click(ref_of(&page, "Toast"))["after"], told);
    }
}
