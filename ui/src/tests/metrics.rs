//! The metrics view.

use canopy_protocol::Event as Pushed;
use canopy_protocol::layout::View;
use canopy_protocol::metrics::{UnwatchMetrics, WatchMetrics};
use serde_json::{Value, from_value, json};

use super::fixtures::{self, busy_day};
use super::rig::Rig;
use super::views::{Scene, look_as_recorded, pressing, survive_any_size};
use crate::update::Event;

const OPEN: &str = "\x02=";

fn laptop() -> Value {
    json!({
        "cpu_usage": 62.5, "cpu_temperature_c": 71.0, "cpu_temp_source": "k10temp Tctl",
        "memory_used_mb": 12_700, "memory_total_mb": 32_000,
        "gpu": {"name": "RTX 4060", "usage": 8.0, "temperature_c": 44.0, "vram_used_mb": 512, "vram_total_mb": 8192},
        "power": {"watts": 23.4, "limit_watts": null, "source": "battery"},
        "battery": {"percent": 81.0, "state": "discharging"},
        "sampled_at": fixtures::now(),
    })
}

/// The sessions, in their own order, use this much CPU and memory.
fn sample(rig: &mut Rig, metrics: Value, uses: &[(f64, f64)]) {
    let loads = rig.state.sessions.iter().zip(uses).map(|(session, (cpu, memory))| {
        json!({"id": session.id, "name": session.name, "cpu_usage": cpu, "memory_mb": memory, "processes": 3})
    });
    let sample = json!({"metrics": metrics, "sessions": Value::from_iter(loads)});
    rig.push(Pushed::HostMetrics(from_value(sample).unwrap()));
}

fn busy(cols: u16, rows: u16) -> Rig {
    let mut rig = pressing(busy_day(cols, rows), OPEN);
    sample(&mut rig, laptop(), &[(2.0, 2150.0), (184.0, 640.0), (0.0, 3.5)]);
    rig
}

fn bare(cols: u16, rows: u16) -> Rig {
    let mut rig = pressing(Rig::first_run(cols, rows), OPEN);
    let metrics = json!({"cpu_usage": 1.0, "memory_used_mb": 300, "memory_total_mb": 2048, "sampled_at": fixtures::now()});
    sample(&mut rig, metrics, &[]);
    rig
}

const SCENES: &[(&str, Scene)] = &[("metrics", busy), ("metrics_empty", bare)];

fn terminal_of(rig: &Rig, index: usize) -> View {
    View::Terminal(rig.state.sessions[index].id.clone())
}

#[test]
fn the_metrics_look_as_recorded_and_survive_any_size() {
    look_as_recorded(SCENES);
    survive_any_size(SCENES);
}

#[test]
fn enter_goes_to_the_session_under_the_cursor_though_the_rows_change_places() {
    let mut rig = pressing(busy(80, 24), "j");
    sample(&mut rig, laptop(), &[(0.0, 1.0), (90.0, 1.0), (50.0, 1.0)]);
    rig.press("\r");
    assert_eq!(*rig.state.focused_view(), terminal_of(&rig, 0));
}

#[test]
fn a_key_or_a_click_on_its_heading_orders_by_memory() {
    let by_key = pressing(busy(80, 24), "o");
    let mut by_click = busy(80, 24);
    by_click.click("MEMORY");
    for mut rig in [by_key, by_click] {
        assert!(rig.find("2.1 GiB").1 < rig.find("640 MiB").1);
        rig.press("jj\r");
        assert_eq!(*rig.state.focused_view(), terminal_of(&rig, 2));
    }
}

#[test]
fn the_host_is_watched_only_while_the_view_shows_and_again_after_an_outage() {
    let asked =
        |rig: &Rig| (rig.requests::<WatchMetrics>().len(), rig.requests::<UnwatchMetrics>().len());
    assert_eq!(asked(&busy_day(80, 24)), (0, 0));
    let mut rig = pressing(busy(80, 24), "jk");
    assert_eq!(asked(&rig), (1, 0));
    rig.press("\x021");
    assert_eq!(asked(&rig), (1, 1));
    rig.press(OPEN);
    assert_eq!(asked(&rig), (2, 1));
    assert!(rig.says("Measuring…"));
    rig.drop_link();
    rig.handle(Event::Connected);
    assert_eq!(asked(&rig), (3, 1));
    rig.press("q");
    assert_eq!(asked(&rig), (3, 2));
}
