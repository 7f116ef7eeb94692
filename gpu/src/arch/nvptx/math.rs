//! Maths from libdevice, which the builder supplies as bitcode for LTO to inline.

macro_rules! declare {
    ($(
        $(#[$doc:meta])*
        $name:ident($($arg:ident),*) = $single:ident, $double:ident, $cpu:ident;
    )*) => {
        #[link(name = "device", kind = "static")]
        unsafe extern "C" {$(
            // `ffi_const` lets LLVM merge repeated calls.
            #[link_name = concat!("__nv_", stringify!($single))]
            #[unsafe(ffi_const)]
            pub safe fn $single(value: f32 $(, $arg: f32)*) -> f32;
            #[link_name = concat!("__nv_", stringify!($double))]
            #[unsafe(ffi_const)]
            pub safe fn $double(value: f64 $(, $arg: f64)*) -> f64;
        )*}
    };
}

crate::math::table::float_functions!(declare);
