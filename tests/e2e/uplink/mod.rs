//! How a daemon becomes reachable: by its own listener, or by signing in and calling a relay.

mod account;
mod listening;
mod proxies;
mod relayed;

use std::path::PathBuf;

use serde_json::Value;

use crate::support::World;

fn set(world: &World, key: &str, value: &str) {
    world.canopy(&["config", "set", &format!("remote.{key}"), value]).ok();
}

#[track_caller]
fn await_phase(world: &World, phase: &str) -> Value {
    world.await_remote(|remote| remote["phase"] == phase)
}

#[track_caller]
fn await_error(world: &World, part: &str) -> Value {
    world.await_remote(|remote| remote["last_error"].as_str().is_some_and(|it| it.contains(part)))
}

/// The files of a certificate for 127.0.0.1 and of its key, and the certificate as DER.
fn certificate(world: &World) -> ([PathBuf; 2], Vec<u8>) {
    let made = rcgen::generate_simple_self_signed(["127.0.0.1".into()]).unwrap();
    let chain = world.write("chain.pem", &made.cert.pem());
    ([chain, world.write("key.pem", &made.signing_key.serialize_pem())], made.cert.der().to_vec())
}
