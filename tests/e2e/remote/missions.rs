//! The mission of a paired phone.

use super::Rig;
use super::browser::Browser;
use crate::missions::{Trial, Unlocked};

pub fn phone(trial: Trial) -> Unlocked {
    let mut rig = Rig::new();
    let (mut phone, code) = (Browser::new(), rig.code(None));
    assert_ne!(phone.pair(&mut rig, "AAAAA-AAAAA"), "pair_ok");
    let trial = trial.begin(&rig.world);
    assert_eq!(phone.pair(&mut rig, &code), "pair_ok");
    trial.end(&rig.world)
}
