//! A session's screen on the phone, and the ways to type into it.

use serde_json::{Value, json};

use super::{host, paired};
use crate::support::{World, eventually, wait_until};

const FONT: &str = "parseFloat(document.querySelector('.sheet').style.fontSize)";

fn size(world: &World) -> [Value; 2] {
    ["cols", "rows"].map(|side| world.item("shell")[side].take())
}

#[test]
#[ignore = "needs Chromium"]
fn rows_are_drawn_in_their_columns_scroll_back_zoom_and_resize_only_when_fitted() {
    let world = host();
    let before = size(&world);
    let mut phone = paired(&world);
    phone.tap("Sessions").tap("shell");
    phone.send(r"seq -f 'row-%g.' 3000; printf '漢é😀\033[38;2;1;2;3m%s\033[m\n' dark$((1))");
    phone.see("dark1").miss("row-1.");
    let run = "(() => {
        const run = document.querySelector('.run[style]');
        const [left, cursor] = [run.offsetLeft, document.querySelector('.cursor').getBoundingClientRect()];
        return [getComputedStyle(run).color, Math.round(left / cursor.width)];
    })()";
    assert_eq!(phone.evaluate(run), json!(["rgb(1, 2, 3)", 5]));

    phone.then(json!(["drag", [200, 200, 200, 600]])).see("row-2900.");
    phone.until("(document.querySelector('.terminal').scrollTop = 0) === 0").see("row-1.");
    phone.tap("To the end").see("dark1");
    let font = phone.evaluate(FONT).as_f64().unwrap();
    phone.then(json!(["drag", [170, 400, 140, 400], [230, 400, 260, 400]]));
    phone.until(&format!("Math.abs({FONT} - 2 * {font}) < 0.1"));
    assert_eq!(size(&world), before);

    phone.tap("Fit");
    wait_until("it is as narrow as the phone", || size(&world)[0].as_u64() < Some(50));
    let tall = size(&world)[1].as_u64();
    phone.then(json!(["resize", 390, 500])).see("dark1");
    wait_until("it makes room for a keyboard", || size(&world)[1].as_u64() < tall);
    phone.tap("Back");
    wait_until("it has its size back", || size(&world) == before);

    world.session("raw", r"stty raw -echo; printf '\033[?1049hready'; cat > typed");
    phone.tap("raw").see("ready").tap("Esc").tap("Tab").tap("Left").tap("Ctrl").tap("Ctrl+C");
    phone.tap("Each key at once").then(json!(["type", "é"])).tap("Ctrl");
    phone.then(json!(["type", "ab\n"])).then(json!(["drag", [200, 100, 200, 150]]));
    let wanted = "\x1b\t\x1b[D\x03é\x01b\r\x1b[A\x1b[A\x1b[A";
    eventually(|| {
        let typed = world.read("typed");
        if typed == wanted { Ok(()) } else { Err(format!("{wanted:?}, not {typed:?}")) }
    });
}
