//! The standard traits that the public types promise.

use std::fmt::Debug;
use warpwise::formula::{Compilation, Diagnostic, Expr, Input, Output};
use warpwise::prelude::*;
use warpwise::scatter::{Bins, Op};
use warpwise::{CpuOptions, Error, Fault, Pinned, Recording};

#[test]
fn host_types_print_and_cross_threads() {
    fn shared<T: Debug + Send + Sync + Unpin>() {}
    fn cloned<T: Clone + Debug + Send + Sync + Unpin>() {}

    shared::<(Array<f32>, ViewMut<f32>, Output, Recording, Pinned<f32>)>();
    cloned::<(Device, CpuOptions, Grid, View<f32>, Bins, Op)>();
    cloned::<(Formula, Compilation, Expr, Input, Error, Fault, Diagnostic)>();
}
