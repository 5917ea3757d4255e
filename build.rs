//! Links a debug build at a fixed address. Relocating it would be half the cost of each of the
//! thousands of commands that the tests run. A release build keeps its random address.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let is = |variable, wanted| std::env::var(variable).is_ok_and(|value| value == wanted);
    if is("PROFILE", "debug")
        && is("CARGO_CFG_TARGET_OS", "linux")
        && is("CARGO_CFG_TARGET_ENV", "gnu")
    {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
