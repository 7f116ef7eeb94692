//! The host's GPU code, on a stand-in for the driver. These tests need no GPU.

mod faults;
mod foreign;
mod loading;
mod memory;
mod opening;
mod own_kernels;
mod replay;
mod stand_in;
#[allow(dead_code)]
#[path = "../suite/support.rs"]
mod support;
mod transfers;

use stand_in::Card;
use warpwise::{Device, Result};

warpwise::include_kernels!("test-kernels");

/// Runs `test` on a machine with these cards. Warpwise keeps what it learns of a card until the
/// process ends, so each test has a process of its own.
fn with_cards(cards: &[Card], test: impl FnOnce() -> Result<()>) {
    support::in_own_process("", || {
        stand_in::driver().cards = cards.into();
        test()
    });
}

fn on_an_h100(test: impl FnOnce(&Device) -> Result<()>) {
    with_cards(&[Card::H100], || test(&Device::gpu(0)?));
}
