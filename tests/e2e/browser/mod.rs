//! The browser lane, in real Chromium.

mod lane;
mod shop;
mod suite_acting;
mod suite_control;
mod suite_pages;
mod support;
