//! From PTX to machine code, without blocking the GPU's other users.
//!
//! Loading PTX as a module compiles it under a lock that every launch needs. The driver's linker
//! avoids the lock, but its function calls are so slow that formulas run a third slower. Both use
//! one library of the driver's, with the `nvPTXCompiler` interface, so this calls it directly.

use super::driver::Handle;
use super::exit;
use libloading::Library;
use std::ffi::{CString, c_char};
use std::ptr::null_mut;
use std::sync::{LazyLock, Once};

type Cancelled = extern "C" fn(Handle, Handle) -> i32;

/// Each function returns 0 on success.
struct Interface {
    create: unsafe extern "C" fn(*mut Handle, usize, *const u8) -> i32,
    compile: unsafe extern "C" fn(Handle, i32, *const *const c_char) -> i32,
    size: unsafe extern "C" fn(Handle, *mut usize) -> i32,
    copy: unsafe extern "C" fn(Handle, *mut u8) -> i32,
    destroy: unsafe extern "C" fn(*mut Handle) -> i32,
    /// Older drivers lack it.
    cancel_if: Option<unsafe extern "C" fn(Handle, Cancelled, Handle) -> i32>,
    _library: Library,
}

static INTERFACE: LazyLock<Option<Interface>> = LazyLock::new(|| {
    // SAFETY: it is the driver's library, and the types are those of `nvPTXCompiler.h`.
    unsafe {
        let library = Library::new("libnvidia-ptxjitcompiler.so.1").ok()?;
        Some(Interface {
            create: *library.get(b"nvPTXCompilerCreate").ok()?,
            compile: *library.get(b"nvPTXCompilerCompile").ok()?,
            size: *library.get(b"nvPTXCompilerGetCompiledProgramSize").ok()?,
            copy: *library.get(b"nvPTXCompilerGetCompiledProgram").ok()?,
            destroy: *library.get(b"nvPTXCompilerDestroy").ok()?,
            cancel_if: library.get(b"nvPTXCompilerSetFlowCallback").ok().map(|symbol| *symbol),
            _library: library,
        })
    }
});

/// Makes the library register its exit handlers, which it does when loaded and at its first
/// compile. That must come before [`exit::register_handler`], so that ours runs first.
pub fn warm_up(sm: u32) {
    static ONCE: Once = Once::new();
    const EMPTY: &str = ".version 6.3\n.target sm_70\n.address_size 64\n.entry empty() { ret; }";
    ONCE.call_once(|| _ = assemble(EMPTY, sm));
}

extern "C" fn is_cancelled(_: Handle, _: Handle) -> i32 {
    exit::has_begun().into()
}

/// A cubin, unless the driver lacks the library, refuses the text, or the process is exiting.
pub fn assemble(ptx: &str, sm: u32) -> Option<Vec<u8>> {
    let interface = INTERFACE.as_ref()?;
    let ptx = CString::new(ptx).ok()?;
    let target = CString::new(format!("--gpu-name=sm_{sm}")).ok()?;
    let succeeds = |code: i32| (code == 0).then_some(());
    let mut compiler = null_mut();
    let mut size = 0;
    // SAFETY: the strings outlive the compiler, and `cubin` has the size that it gave.
    unsafe {
        succeeds((interface.create)(&mut compiler, ptx.count_bytes(), ptx.as_ptr().cast()))?;
        if let Some(cancel_if) = interface.cancel_if {
            cancel_if(compiler, is_cancelled, null_mut());
        }
        let cubin = succeeds((interface.compile)(compiler, 1, &target.as_ptr())).and_then(|()| {
            succeeds((interface.size)(compiler, &mut size))?;
            let mut cubin = vec![0; size];
            succeeds((interface.copy)(compiler, cubin.as_mut_ptr())).map(|()| cubin)
        });
        (interface.destroy)(&mut compiler);
        cubin
    }
}
