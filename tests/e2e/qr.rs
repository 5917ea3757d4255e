//! The QR code's half blocks, on a terminal's own colours.

use canopy_ui::qr::{self, Ink};

use crate::support::{Scheme, Terminal, World};

#[test]
fn each_ink_scans_on_its_background_with_a_narrow_margin() {
    let (world, link) = (World::new(), "https://192.168.1.20:7756/pair#7K3QH-M9P2X");
    for (ink, scheme) in [(Ink::Light, Scheme::Dark), (Ink::Dark, Scheme::Light)] {
        let mut command = world.program("cat");
        command.arg(world.write("code", &qr::rows(link, 2, ink).unwrap().join("\n")));
        assert_eq!(Terminal::open(command, 80, 24).scan(scheme), link);
    }
}
