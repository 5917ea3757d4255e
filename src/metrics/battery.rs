//! What the machine draws from its batteries, as Linux tells of it.

use std::fs;
use std::path::Path;

use canopy_protocol::metrics::{Power, PowerSource};

pub const SUPPLIES: &str = "/sys/class/power_supply";

pub fn drain(supplies: &Path) -> Option<Power> {
    let each = fs::read_dir(supplies).ok()?.flatten().filter_map(|supply| watts(&supply.path()));
    let watts = super::in_tenths(each.reduce(|sum, watts| sum + watts)?)?;
    Some(Power { watts, limit_watts: None, source: PowerSource::Battery })
}

fn watts(supply: &Path) -> Option<f64> {
    let read = |name| fs::read_to_string(supply.join(name)).unwrap_or_default().trim().to_owned();
    // A mouse has a battery too, and while one charges its figure is not what the machine uses.
    if read("type") != "Battery" || read("scope") == "Device" || read("status") != "Discharging" {
        return None;
    }
    let units = |name| Some(read(name).parse::<f64>().ok()?.abs() / 1e6);
    units("power_now").or_else(|| Some(units("current_now")? * units("voltage_now")?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_machine_s_own_discharging_batteries_count() {
        let supplies = tempfile::tempdir().unwrap();
        let add = |name: &str, files: &str| {
            let folder = supplies.path().join(name);
            fs::create_dir(&folder).unwrap();
            for (file, text) in files.split(' ').filter_map(|pair| pair.split_once('=')) {
                fs::write(folder.join(file), format!("{text}\n")).unwrap();
            }
            drain(supplies.path()).map(|power| power.watts)
        };
        let draining = "type=Battery status=Discharging";
        assert_eq!(add("AC", "type=Mains online=1"), None);
        assert_eq!(add("mouse", &format!("{draining} scope=Device power_now=90000")), None);
        assert_eq!(add("BAT0", "type=Battery status=Charging power_now=40000000"), None);
        assert_eq!(add("BAT1", &format!("{draining} power_now=7250000")), Some(7.3));
        let by_current = format!("{draining} current_now=-500000 voltage_now=12000000");
        assert_eq!(add("BAT2", &by_current), Some(13.3));
    }
}
