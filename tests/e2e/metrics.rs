//! Host metrics.

use serde_json::{Value, json};

use crate::support::{Socket, World};

fn sample(world: &World) -> Value {
    world.canopy(&["daemon", "start"]).ok();
    let mut reply = Socket::open(world).call(json!({"t": "host.metrics"}));
    assert_eq!(reply["t"], "host.metrics", "{reply}");
    reply["metrics"].take()
}

#[test]
fn a_sample_has_every_field_and_null_for_what_is_absent() {
    let metrics = sample(&World::new());
    assert_eq!(metrics.as_object().unwrap().len(), 8, "{metrics}");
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
