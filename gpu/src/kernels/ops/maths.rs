//! The functions of [`Float`] as broadcasts, generated from the table in `math/table.rs`.

use crate::prelude::*;

macro_rules! maths {
    ($($name:ident($($x:ident),*);)*) => {
        functions! { Float -> T: $(
            #[doc = concat!("[`Float::", stringify!($name), "`] of each element.")]
            $name($($x),*) = Float::$name($($x),*);
        )*}
    };
}

crate::math::table::ops_functions!(maths);
