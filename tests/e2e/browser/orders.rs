//! A small site of orders: the one in the skill's examples, and a form for a scripted agent.

use serde_json::{Value, json};

use crate::support::Site;

const HTML: &str = "200 OK\r\nContent-Type: text/html";
const LIST: &str = r#"<!doctype html><title>Orders</title><link rel=icon href=data:,>
<label>Customer <input id=customer></label> <button onclick=search()>Search</button>
<button onclick="fetch('/api/export')">Export</button><p id=count role=status></p><table><tbody id=rows></table>
<script>async function search() {
  const { orders } = await (await fetch(`/api/orders?customer=${customer.value}`)).json();
  rows.innerHTML = orders.map(({ id, total }) => `<tr><td>${id}<td>${total}`).join("");
  count.textContent = `${orders.length} orders`;
}</script>"#;
const FORM: &str = r#"<!doctype html><title>New order</title><form action=/placed>
<label>Customer <input name=customer></label>
<label>Size <select name=size><option>Small<option>Large</select></label>
<label><input type=checkbox name=gift> Gift</label> <button>Place</button></form>"#;

/// What the site is asked for once `fill_the_form` is done.
pub const PLACED: &str = "/placed?customer=Zo%C3%AB+%26+Ann&size=Large&gift=on";

pub fn serve() -> Site {
    let site = Site::serve();
    let [first, second, third] = [("A-1", 40), ("A-2", 60), ("A-3", 25)]
        .map(|(id, total)| json!({"id": id, "total": total}));
    let api = |query: &str, body: Value| {
        site.put(
            &format!("/api/orders?{query}"),
            "200 OK\r\nContent-Type: application/json",
            format!("{body:#}"),
        );
    };
    api("customer=Ann", json!({"orders": [first, third]}));
    api("page=1", json!({"orders": [first, second], "next": "/api/orders?page=2"}));
    api("page=2", json!({"orders": [third]}));
    site.put("/api/export", "500 Internal Server Error", "no");
    site.put("/orders", HTML, LIST);
    site.put("/new", &format!("{HTML}; charset=utf-8"), FORM);
    site.put(PLACED, HTML, "<!doctype html><title>Placed</title><h1>Order A-4 is placed</h1>");
    site
}

/// Steps for the scripted model, which takes the tab and each ref from what the tools gave it.
pub fn fill_the_form(site: &Site) -> Vec<Value> {
    let tab = json!({"seen": r"tab\W+(t\d+)"});
    let act = |action: &str, name: &str, text: Option<&str>| {
        let target = json!({"seen": format!(r"\[(\d+)\] \w+ \W+{name}")});
        let mut args = json!({"tab": tab, "action": action, "ref": target});
        text.inspect(|&text| args["text"] = text.into());
        json!({"mcp": "browser_act", "args": args})
    };
    vec![
        json!({"mcp": "browser_open", "args": {"url": format!("{}/new", site.url)}}),
        act("fill", "Customer", Some("Zoë & Ann")),
        act("fill", "Size", Some("Large")),
        act("click", "Gift", None),
        act("click", "Place", None),
        json!({"mcp": "browser_read", "args": {"tab": tab}}),
        json!({"mcp": "browser_screenshot", "args": {"tab": tab, "caption": "The order, placed"}}),
        json!({"say": {"seen": r"Order \S+ is placed"}}),
    ]
}
