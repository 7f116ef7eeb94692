//! Stopping a thread without harming the device: it fills in the launch's record and runs `exit`.
//! `trap` would ruin the context for the whole process.

use crate::arch::{self, Place, Site};
use crate::atomic::{Relaxed, scope};
use crate::fault::{Lines, PRINT_BYTES, Record, Report};
use crate::{Atomic, Global};
use core::arch::{asm, global_asm};
use core::marker::PhantomData;

// The panic handler has no parameters, so each thread leaves the launch's `Report` here. The
// builder's `report.rs` knows these two instructions, and rewrites them in the kernel itself.
global_asm!(".shared .align 8 .b8 warpwise_report[8];");

#[inline(always)]
pub fn remember(report: Report) {
    // SAFETY: the variable is 8 bytes, and every thread writes the same ones.
    unsafe {
        asm!("st.shared.b64 [warpwise_report], {};", in(reg64) report.record, options(nomem, nostack));
    }
}

/// The launch's record.
#[inline(always)]
fn recall() -> *mut Record {
    let record;
    // SAFETY: this thread has written the variable, and this leaves it as it is.
    unsafe {
        asm!("atom.shared.cas.b64 {}, [warpwise_report], 0, 0;", out(reg64) record,
            options(nomem, nostack));
    }
    record
}

#[inline(always)]
pub fn word<'a, O>(address: *mut u32) -> Place<'a, u32, Global, scope::Device, O> {
    Place { address, mode: PhantomData }
}

/// The address of [`Record::state`].
#[inline(always)]
pub fn state() -> *mut u32 {
    // SAFETY: the record is alive for the whole launch.
    unsafe { &raw mut (*recall()).state }
}

/// [`Record::ticket`].
#[inline(always)]
pub fn own_ticket<'a>() -> &'a [Atomic<u32>] {
    // SAFETY: the record is global memory that outlives the launch, and only this reaches the field.
    unsafe { core::slice::from_raw_parts((&raw const (*recall()).ticket).cast(), 1) }
}

/// Calls `write` with room for a line of `len` bytes, or counts that line as dropped.
#[inline(always)]
pub fn print(len: usize, write: impl FnOnce(*mut u8)) {
    // SAFETY: the record and the lines outlive the launch, and threads touch the counts only atomically.
    unsafe {
        let lines = core::ptr::with_exposed_provenance_mut::<Lines>((*recall()).lines as usize);
        let add = |address: *mut u64, count: usize| {
            let place = Place::<u64, Global, scope::Device, Relaxed> { address, mode: PhantomData };
            place.native::<true>(arch::Native::Add, count as u128).unwrap_or(0) as usize
        };
        let start = add(&raw mut (*lines).wanted, len);
        if start == 0 {
            word::<Relaxed>(core::ptr::with_exposed_provenance_mut((*lines).flag as usize))
                .store(1);
        }
        if start + len <= PRINT_BYTES {
            add(&raw mut (*lines).kept, len);
            write(lines.add(1).cast::<u8>().add(start));
        } else {
            add(&raw mut (*lines).dropped, 1);
        }
    }
}

#[inline(always)]
pub fn exit() -> ! {
    // SAFETY: it ends this thread alone.
    unsafe { asm!("exit;", options(noreturn)) }
}

#[inline(always)]
pub fn exit_if_failed() {
    if word::<Relaxed>(state()).load() as u32 & Record::FAILED != 0 {
        exit();
    }
}

/// The message of the launch's first fault, being written.
pub struct Message(*mut Record);

/// Records where this thread failed, or ends it if another failed first.
#[inline(always)]
pub fn claim(site: Site) -> Message {
    // A thread may fail before its launch has waited for the one before.
    arch::await_previous();
    exit_if_failed();
    let before = word::<Relaxed>(state()).native::<true>(arch::Native::Or, Record::FAILED.into());
    if before.unwrap_or(0) as u32 & Record::FAILED != 0 {
        exit();
    }
    let record = recall();
    // SAFETY: only the thread that claimed the record writes these fields.
    unsafe {
        // Launches run one after another, so no other thread is counting.
        let alarm =
            word::<Relaxed>(core::ptr::with_exposed_provenance_mut((*record).alarm as usize));
        (*record).order = (alarm.load() as u32).saturating_add(1);
        alarm.store((*record).order.into());
        (*record).block = arch::block();
        (*record).thread = arch::thread();
        (*record).line = site.line();
        (*record).column = site.column();
        let (file, room) = (site.file().as_bytes(), &mut (*record).file);
        let tail = &file[file.len().saturating_sub(room.len())..];
        append(room, &mut (*record).file_len, tail);
    }
    Message(record)
}

/// Adds as much of `bytes` as fits.
#[inline(always)]
fn append(room: &mut [u8], len: &mut u32, bytes: &[u8]) {
    for byte in bytes {
        let Some(next) = room.get_mut(*len as usize) else { return };
        // SAFETY: it is a reference. Volatile keeps the loop small, and so its registers few.
        unsafe { (&raw mut *next).write_volatile(*byte) };
        *len += 1;
    }
}

impl Message {
    #[inline(always)]
    pub fn bytes(self, bytes: &[u8]) -> Self {
        // SAFETY: only the thread that claimed the record writes these fields.
        unsafe { append(&mut (*self.0).message, &mut (*self.0).message_len, bytes) };
        self
    }

    #[inline(always)]
    pub fn text(self, text: &str) -> Self {
        self.bytes(text.as_bytes())
    }

    #[inline(always)]
    pub fn number(self, tag: u8, bits: u64) -> Self {
        // SAFETY: only the thread that claimed the record writes these fields.
        let (room, len) = unsafe { (&mut (*self.0).message, &mut (*self.0).message_len) };
        append(room, len, &[tag]);
        (0..8).for_each(|byte| append(room, len, &[(bits >> (8 * byte)) as u8]));
        self
    }

    #[inline(always)]
    pub fn exit(self) -> ! {
        exit()
    }
}
