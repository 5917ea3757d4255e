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
mod pairing;
mod presence;
mod shop;
mod suite_acting;
mod suite_control;
mod suite_pages;
mod support;
mod view;
