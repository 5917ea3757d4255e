//! The browser lane, in real Chromium.

mod cloud;
mod cockpit;
mod cockpit_door;
mod commands;
mod extension;
mod extension_support;
mod hands;
mod lane;
mod mirror;
pub mod orders;
mod pairing;
mod presence;
mod real_agents;
mod setup;
mod shop;
mod skill;
mod suite_acting;
mod suite_control;
mod suite_pages;
pub mod support;
mod view;
