//! Host metrics.

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{Outcome, PREFIX, Socket, Terminal, World, send_signal, wait_until};

fn sample(world: &World) -> Value {
    world.canopy(&["daemon", "start"]).ok();
    let mut reply = Socket::open(world).call(json!({"t": "host.metrics"}));
    assert_eq!(reply["t"], "host.metrics", "{reply}");
    reply["metrics"].take()
}

#[test]
fn a_sample_has_every_field_and_null_for_what_is_absent() {
    let metrics = sample(&World::new());
    assert_eq!(metrics.as_object().unwrap().len(), 9, "{metrics}");
    assert_eq!(metrics.get("gpu"), Some(&Value::Null));
    assert!((0.0..=100.0).contains(&metrics["cpu_usage"].as_f64().unwrap()));
    let [used, total] =
        ["memory_used_mb", "memory_total_mb"].map(|it| metrics[it].as_u64().unwrap());
    assert!(0 < used && used <= total);
    metrics["sampled_at"].as_str().unwrap().parse::<jiff::Timestamp>().unwrap();
}

#[test]
fn the_gpu_is_the_first_that_nvidia_smi_lists() {
    let world = World::new();
    world.add_script(
        "nvidia-smi",
        "echo '37, [N/A], 512, 8192, 41.27, 170.00, RTX, Ti'; echo 1,1,1,1,1,1,b",
    );
    let metrics = sample(&world);
    let gpu = json!({"name": "RTX, Ti", "usage": 37.0, "temperature_c": null, "vram_used_mb": 512, "vram_total_mb": 8192});
    assert_eq!(metrics["gpu"], gpu);
    let power = json!({"watts": 41.3, "limit_watts": 170.0, "source": "gpu"});
    assert!(metrics["power"] == power || metrics["power"]["source"] == "battery", "{metrics}");
}

#[test]
fn a_driver_that_fails_or_hangs_costs_only_the_gpu() {
    for script in ["echo 1,1,1,1,1,1,card; exit 9", "echo no driver", "exec sleep 600"] {
        let world = World::new();
        world.add_script("nvidia-smi", script);
        let metrics = sample(&world);
        assert!(metrics["gpu"].is_null() && metrics["cpu_usage"].is_number(), "{metrics}");
    }
}

#[test]
fn a_watch_pushes_until_it_is_ended_and_nothing_is_measured_unasked() {
    let world = World::new();
    world.add_script("nvidia-smi", "echo >> ~/measured");
    world.canopy(&["daemon", "start"]).ok();
    let (mut leaving, mut staying) = (Socket::open(&world), Socket::open(&world));
    assert!(leaving.next("hello")["features"].as_array().unwrap().contains(&json!("host_metrics")));
    assert_eq!(world.read("measured"), "");

    let watch = json!({"t": "host.metrics.watch", "interval_s": 0});
    leaving.send(watch.clone());
    leaving.next("host.metrics");
    leaving.call(json!({"t": "host.metrics.unwatch"}));
    staying.send(watch);
    let pushes = [(); 2].map(|()| staying.next("host.metrics"));
    assert!(pushes.iter().all(|push| push.get("req").is_none()));
    let [first, second] = pushes.map(|it| {
        it["metrics"]["sampled_at"].as_str().unwrap().parse::<jiff::Timestamp>().unwrap()
    });
    assert!(second.duration_since(first).as_secs() >= 1);

    // Its second push would have come before the other's.
    leaving.send(json!({"t": "list", "req": "last"}));
    assert_eq!(
        leaving.next_where(|it| it["t"] == "host.metrics" || it["req"] == "last")["t"],
        "sessions"
    );
}

#[test]
#[ignore = "needs unshare, mount and user namespaces"]
fn the_sensors_card_and_battery_that_the_kernel_shows_are_read_and_are_null_where_it_shows_none() {
    let world = World::new();
    ["unshare", "mount"].iter().for_each(|tool| world.add_tool(tool));
    std::fs::create_dir(world.path("class")).unwrap();
    let start = r#"mount --bind class /sys/class && exec "$0" daemon start"#;
    let mut unshare = world.program("unshare");
    unshare.args(["--map-root-user", "--mount", "sh", "-c", start, env!("CARGO_BIN_EXE_canopy")]);
    Outcome::of(&mut unshare).ok();
    let metrics = || world.canopy(&["metrics", "--json"]).json()["metrics"].take();
    let bare = metrics();
    for part in ["cpu_temperature_c", "cpu_temp_source", "gpu", "power", "battery"] {
        assert_eq!(bare.get(part), Some(&Value::Null), "{part}");
    }
    assert_eq!(world.canopy(&["metrics"]).ok().lines().count(), 2);

    let devices = [
        ("hwmon/hwmon0", "name=nvme temp1_input=38000 temp1_label=Composite"),
        ("hwmon/hwmon1", "name=k10temp temp1_input=61250 temp1_label=Tctl"),
        ("drm/card0/device", "mem_info_vram_total=8589934592 mem_info_vram_used=536870912"),
        ("drm/card0/device", "gpu_busy_percent=37 hwmon/hwmon2/temp1_input=52000"),
        ("power_supply/BAT0", "type=Battery status=Discharging capacity=81 power_now=7250000"),
    ];
    for (device, files) in devices {
        for (file, text) in files.split(' ').filter_map(|pair| pair.split_once('=')) {
            world.write(format!("class/{device}/{file}"), &format!("{text}\n"));
        }
    }
    let written = jiff::Timestamp::now();
    wait_until("a sample that began since", || {
        let at: jiff::Timestamp = metrics()["sampled_at"].as_str().unwrap().parse().unwrap();
        at.duration_since(written).as_secs() >= 1
    });
    assert_eq!(metrics()["cpu_temperature_c"], 61.3);
    assert_eq!(metrics()["battery"], json!({"percent": 81.0, "state": "discharging"}));
    let text = world.canopy(&["metrics"]).ok();
    let ends = [
        "% · 61°C\n",
        "GPU      37% · 52°C · 512 MiB of 8.0 GiB · AMD\n",
        "81% · discharging · 7 W",
    ];
    ends.iter().for_each(|end| assert!(text.contains(end), "{end:?} in:\n{text}"));
}

/// `dd` holds 40 MiB while it waits for `sleep` to read them.
const HOARD: &str = "dd if=/dev/zero bs=40M count=1 | sleep 600";

#[test]
#[cfg(target_os = "linux")]
fn a_session_answers_for_its_children_those_that_are_brief_and_those_that_lost_their_parent() {
    use crate::support::eventually;

    let world = World::new();
    world.session("quiet", "exec cat");
    world.session("over", "exit 1");
    world.session("hoarder", &format!("({HOARD} &); exec cat"));
    // The shell itself does next to nothing, and no child lives from one reading to the next.
    world.session("builder", "while :; do seq 300000 > /dev/null; done");
    let sessions = eventually(|| {
        let sessions = world.canopy(&["metrics", "--json"]).json()["sessions"].take();
        let names = sessions.as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap());
        let is_settled = names.eq(["builder", "hoarder", "quiet"])
            && sessions[0]["cpu_usage"].as_f64() > Some(10.0)
            && sessions[1]["memory_mb"].as_f64() > Some(40.0)
            && sessions[1]["processes"] == 3;
        if is_settled { Ok(sessions) } else { Err(sessions.to_string()) }
    });
    assert!(sessions[0]["cpu_usage"].as_f64() < Some(210.0), "{sessions}");
    assert!(sessions[1]["memory_mb"].as_f64() < Some(80.0), "{sessions}");
    let quiet = &sessions[2];
    assert_eq!(
        [&quiet["id"], &quiet["cpu_usage"], &quiet["processes"]],
        [&world.item("quiet")["id"], &json!(0.0), &json!(1)]
    );

    let text = world.canopy(&["metrics"]).ok();
    assert!(text.starts_with("CPU ") && text.contains("PROCESSES\nbuilder "), "{text}");
    let unasked = Socket::open(&world).call(json!({"t": "host.metrics"}));
    assert_eq!(unasked.get("sessions"), None);
}

/// Counts the samples, and has a daemon in another home as a clock that ticks as often.
struct Watch {
    world: World,
    ticks: Socket,
    _clock: World,
}

impl Watch {
    fn new() -> Self {
        let (world, clock) = (World::new(), World::new());
        world.add_script("nvidia-smi", "echo >> ~/measured");
        clock.canopy(&["daemon", "start"]).ok();
        Self { world, ticks: Socket::open(&clock), _clock: clock }
    }

    fn samples(&self) -> usize {
        self.world.read("measured").len()
    }

    fn open_view(&self) -> Terminal {
        let mut terminal = self.world.tui_with_shell("work");
        assert_eq!(self.samples(), 0);
        terminal.send(format!("{PREFIX}="));
        terminal.wait_for("PROCESSES");
        terminal
    }

    #[track_caller]
    fn goes_on(&self) {
        let before = self.samples();
        wait_until("another sample", || self.samples() > before);
    }

    /// The first tick is time for a sample under way to end, and the next two span an interval.
    #[track_caller]
    fn has_stopped(&mut self) {
        self.ticks.send(json!({"t": "host.metrics.watch", "interval_s": 2, "sessions": true}));
        self.ticks.next("host.metrics");
        let before = self.samples();
        (0..2).for_each(|_| drop(self.ticks.next("host.metrics")));
        assert_eq!(self.samples(), before);
    }
}

#[test]
fn enter_goes_to_the_session_and_a_hidden_view_is_not_sampled_for() {
    let mut watch = Watch::new();
    let mut terminal = watch.open_view();
    watch.goes_on();
    terminal.send("\r");
    terminal.wait("the shell", |it| it.contains("│$") && !it.contains("PROCESSES"));
    watch.has_stopped();
    terminal.send(format!("{PREFIX}="));
    watch.goes_on();
}

#[test]
fn a_closed_view_is_not_sampled_for() {
    let mut watch = Watch::new();
    let mut terminal = watch.open_view();
    terminal.send("q");
    terminal.wait("the view's end", |it| !it.contains("metrics"));
    watch.has_stopped();
}

#[test]
fn a_lost_client_is_not_sampled_for() {
    let mut watch = Watch::new();
    let mut terminal = watch.open_view();
    send_signal(terminal.pid(), Signal::KILL);
    terminal.wait_for_exit();
    watch.has_stopped();
}

#[test]
fn a_suspended_client_is_not_sampled_for_until_it_is_back() {
    let mut watch = Watch::new();
    let mut terminal = watch.open_view();
    terminal.send(format!("{PREFIX}\x1a"));
    terminal.wait("the terminal's own screen", |it| !it.contains("PROCESSES"));
    watch.has_stopped();
    send_signal(terminal.pid(), Signal::CONT);
    watch.goes_on();
    terminal.wait_for("PROCESSES");
}
