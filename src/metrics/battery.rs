//! The machine's batteries, taken as one.

use std::path::Path;

use canopy_protocol::metrics::{Battery, BatteryState, Power, PowerSource};

use super::in_tenths;
use super::sysfs::Device;

pub fn measure(classes: &Path) -> (Option<Battery>, Option<Power>) {
    let mut batteries = Device::all_in(&classes.join("power_supply"));
    // A mouse has a battery too, and an empty bay is listed.
    batteries.retain(|it| {
        it.text("type") == "Battery" && it.text("scope") != "Device" && it.text("present") != "0"
    });
    let any = |status| batteries.iter().any(|it| it.text("status") == status);
    let state = match (any("Discharging"), any("Charging")) {
        (true, _) => Some(BatteryState::Discharging),
        (_, true) => Some(BatteryState::Charging),
        _ => (any("Full") || any("Not charging")).then_some(BatteryState::PluggedIn),
    };
    let battery = Battery { percent: percent(&batteries), state };
    ((!batteries.is_empty()).then_some(battery), drain(&batteries))
}

/// A large battery counts for more, if all tell their size.
fn percent(batteries: &[Device]) -> Option<f64> {
    let sizes = |name| batteries.iter().map(|it| it.number(name)).collect::<Option<Vec<_>>>();
    let sizes = sizes("energy_full").or_else(|| sizes("charge_full"));
    let sizes = sizes.unwrap_or(vec![1.0; batteries.len()]);
    let held = batteries.iter().zip(&sizes).map(|(it, size)| Some(it.number("capacity")? * size));
    in_tenths((held.sum::<Option<f64>>()? / sizes.iter().sum::<f64>()).clamp(0.0, 100.0))
}

/// While one charges, its figure is not what the machine uses.
fn drain(batteries: &[Device]) -> Option<Power> {
    let each = batteries.iter().filter(|it| it.text("status") == "Discharging").filter_map(|it| {
        it.units("power_now").or_else(|| Some(it.units("current_now")? * it.units("voltage_now")?))
    });
    let watts = in_tenths(each.reduce(|sum, watts| sum + watts)?)?;
    Some(Power { watts, limit_watts: None, source: PowerSource::Battery })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::metrics::sysfs;

    #[test]
    fn only_the_machine_s_own_batteries_count_and_each_by_its_size() {
        use BatteryState::*;
        let classes = tempfile::tempdir().unwrap();
        let add = |name: &str, files: &str| {
            sysfs::add(classes.path(), &format!("power_supply/{name}"), files);
            let (battery, power) = measure(classes.path());
            (battery.map(|it| (it.percent, it.state)), power.map(|it| it.watts))
        };
        let draining = "type=Battery status=Discharging";
        assert_eq!(add("AC", "type=Mains online=1"), (None, None));
        assert_eq!(add("mouse", &format!("{draining} scope=Device power_now=9000")), (None, None));
        assert_eq!(add("BAY", "type=Battery present=0"), (None, None));
        assert_eq!(add("BAT0", "type=Battery status=Unknown"), (Some((None, None)), None));
        let held = add("BAT0", "status=Not_charging capacity=80 energy_full=30");
        assert_eq!(held, (Some((Some(80.0), Some(PluggedIn))), None));
        let charging = add("BAT0", "status=Charging power_now=40000000");
        assert_eq!(charging, (Some((Some(80.0), Some(Charging))), None));
        let second =
            add("BAT1", &format!("{draining} power_now=7250000 capacity=40 energy_full=10"));
        assert_eq!(second, (Some((Some(70.0), Some(Discharging))), Some(7.3)));
        let by_current = format!("{draining} current_now=-500000 voltage_now=12000000 capacity=30");
        assert_eq!(add("BAT2", &by_current), (Some((Some(50.0), Some(Discharging))), Some(13.3)));
    }
}
