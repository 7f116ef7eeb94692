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

// Their first parameter is an integer, which the table cannot express.
unsafe extern "C" {
    #[link_name = "__nv_jnf"]
    pub safe fn jnf(order: i32, value: f32) -> f32;
    #[link_name = "__nv_jn"]
    pub safe fn jn(order: i32, value: f64) -> f64;
    #[link_name = "__nv_ynf"]
    pub safe fn ynf(order: i32, value: f32) -> f32;
    #[link_name = "__nv_yn"]
    pub safe fn yn(order: i32, value: f64) -> f64;
}

pub mod fast {
    macro_rules! declare {
        ($($(#[$doc:meta])* $name:ident($($arg:ident),*) = $gpu:ident, $cpu:expr;)*) => {
            unsafe extern "C" {$(
                #[link_name = concat!("__nv_fast_", stringify!($gpu))]
                #[unsafe(ffi_const)]
                pub safe fn $name($($arg: f32),*) -> f32;
            )*}
        };
    }

    crate::math::table::fast_functions!(declare);
}

/// The receiver of a maths method in a very large function.
#[inline(always)]
pub fn apart<T>(value: T) -> Apart<T> {
    Apart(value)
}

/// If `T` is a float, its maths methods are never inlined. Any other type's are reached by `Deref`.
pub struct Apart<T>(T);

impl<T> core::ops::Deref for Apart<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.0
    }
}

macro_rules! never_inline {
    ($($(#[$doc:meta])* $name:ident($($arg:ident),*) = $single:ident, $double:ident, $cpu:ident;)*) => {
        impl<T: crate::Float> Apart<T> {$(
            #[inline(never)]
            pub fn $name(self $(, $arg: T)*) -> T {
                T::$name(self.0 $(, $arg)*)
            }
        )*}
    };
}

crate::math::table::float_functions!(never_inline);
