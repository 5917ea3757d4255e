//! What a host shows stays text, and what a relay alters is refused.

use serde_json::json;

use super::{Phone, agent, begin, host, paired, pairing_link};

const MARKUP: &str = "<img src=x onerror=localStorage.ran=1>";

#[test]
#[ignore = "needs Chromium"]
fn markup_stays_text_and_a_shelved_svg_or_page_runs_no_script() {
    let world = host();
    let mut phone = paired(&world);
    let [mut asker, mut sender] = [agent(&world), agent(&world)];
    world.canopy(&["autonomy", "flow"]).ok();
    let has_no_markup = "!document.querySelector('img, body script') && !localStorage.ran";

    begin(&mut asker, "ask_user", json!({"question": MARKUP, "options": [MARKUP]}));
    phone.see(MARKUP).until(has_no_markup);
    world.session("<i>x", &format!("printf '\\033]8;;javascript:1\\a{MARKUP}\\033]8;;\\a'; cat"));
    phone.tap("Sessions").tap("<i>x").see(MARKUP).until(has_no_markup);
    phone.until("!document.querySelector('i, a')").tap("Back").tap("Shelf");

    phone.evaluate(
        "{ const create = URL.createObjectURL;
           window.blobs = [];
           URL.createObjectURL = (blob) => blobs[blobs.push(create(blob)) - 1]; 0 }",
    );
    let mut shelve = |name: &str| {
        sender.call("session_send_file", json!({"paths": [name], "caption": MARKUP})).unwrap();
    };
    let script = "<script>localStorage.ran=1</script>";
    let svg = format!("<svg xmlns='http://www.w3.org/2000/svg'>{script}</svg>");
    let page = format!("<!doctype html>{script}");
    for (name, content) in [("a.svg", &svg), ("b.html", &page), ("c.png", &svg)] {
        world.write(name, content);
        shelve(name);
        phone.tap(name).see(script).until(has_no_markup);
        phone.then(json!(["download", world.path("saved")])).tap("Back");
        assert_eq!(&world.read("saved"), content);
    }
    let blobs = phone.evaluate("blobs");
    assert_eq!(blobs.as_array().unwrap().len(), 3);
    for blob in blobs.as_array().unwrap() {
        assert_eq!(phone.act(json!(["visit", blob])), "download");
    }
    phone.until(has_no_markup);

    image::RgbImage::new(40, 30).save(world.path("real.png")).unwrap();
    shelve("real.png");
    phone
        .tap("real.png")
        .see("Download")
        .until("document.querySelector('img')?.naturalWidth === 40");
    phone.tap("Delete").tap("Delete").see("a.svg").miss("real.png");
}

#[test]
#[ignore = "needs Chromium"]
fn an_altered_replayed_or_foreign_answer_is_never_used() {
    let world = host();
    let mut phone = Phone::new(&world);
    let link = pairing_link(&world);
    phone.open(link.split_once("/pair").unwrap().0).evaluate("localStorage.meddling = 'key'");
    phone.open(&link).see("That was not your host");
    let pinned = "import('/app/link/vault.js').then((vault) => vault.knownHosts())";
    assert_eq!(phone.evaluate(pinned), json!([]));

    phone.evaluate("delete localStorage.meddling");
    phone.tap("Try again").see("That code is not in use");
    phone.fill("Pairing code", &pairing_link(&world)).tap("Pair").see("Nothing needs you");
    for way in ["fingerprint", "signer", "replay"] {
        phone.evaluate(&format!("localStorage.meddling = '{way}'"));
        phone.reload().see("That was not your host");
        assert_eq!(
            phone.evaluate("peers.map((it) => it.remoteDescription)"),
            json!([null]),
            "{way}"
        );
    }
    phone.evaluate("delete localStorage.meddling");
    phone.tap("Try again").see("Nothing needs you");
}
