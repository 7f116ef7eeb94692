//! What reaches the driver for another compiler's kernel, and what is refused before it.

use crate::on_an_h100;
use crate::stand_in::driver;
use crate::support::assert_error;
use test_kernels::faults::look_up;
use warpwise::foreign::{Argument, Kernel, Module};
use warpwise::prelude::*;
use warpwise::{Error, Result};

const NVCC: &str = include_str!("../suite/foreign/nvcc.ptx");
const RUSTC: &str = include_str!("../suite/foreign/rustc.ptx");

fn launch(kernel: &Kernel, arguments: &[Argument]) -> Result<()> {
    // SAFETY: the stand-in runs no kernel.
    unsafe { kernel.launch(1, 1, 0, arguments) }
}

#[test]
fn a_slice_is_a_pointer_and_a_length() {
    on_an_h100(|device| {
        let module = Module::load(device, RUSTC)?;
        let (x, mut y) = (device.zeros::<f32>([2, 3])?, device.zeros::<f32>([5])?);
        let words =
            [x.device_ptr()?, 6, y.device_ptr()?, 5].map(|word| word.to_ne_bytes().to_vec());
        driver().parameters = vec![vec![0; 8]; 4];
        launch(&module.kernel("add")?, &[Argument::slice(&x), Argument::slice_mut(&mut y)])?;
        assert_eq!(driver().parameters, words);
        driver().parameters = vec![vec![0; 16], vec![0; 8]];
        launch(&module.kernel("total")?, &[Argument::slice(&x), Argument::pointer_mut(&mut y)])?;
        assert_eq!(driver().parameters, [words[..2].concat(), words[2].clone()]);
        Ok(())
    });
}

#[test]
fn wrong_arguments_and_grids_never_reach_the_driver() {
    on_an_h100(|device| {
        let module = Module::load(device, NVCC)?;
        assert_error(module.kernel("saxpy"), &["no entry `saxpy`", "\"axpy\", \"reverse\""]);
        assert_error(Module::load(&Device::cpu(), NVCC), &["needs a GPU"]);
        let (axpy, x) = (module.kernel("axpy")?, device.zeros::<f32>([4])?);
        let (strided, elsewhere) = (x.slice(s![..;2])?, Device::gpu(0)?.zeros::<f32>([4])?);
        let good = || {
            let (a, n) = (Argument::value(2.0_f32), Argument::value(4));
            vec![a, Argument::pointer(&x), Argument::pointer(&x), n]
        };
        let before = driver().launches.len();
        for (position, argument, why) in [
            (0, Argument::value(2.0), "argument 0, for parameter 0, is a value of 8 bytes"),
            (2, Argument::slice(&x), "argument 2, for parameter 2, is a slice"),
            (1, Argument::pointer(&strided), "argument 1 is not contiguous"),
            (1, Argument::pointer(&elsewhere), "argument 1 is not on the module's device"),
        ] {
            let mut arguments = good();
            arguments[position] = argument;
            assert_error(launch(&axpy, &arguments), &["cannot launch `axpy`", why]);
        }
        assert_error(launch(&axpy, &good()[..3]), &["[4, 8, 8, 4] bytes", "fill only 3"]);
        let too_many = Vec::from_iter(good().into_iter().chain(good()));
        assert_error(launch(&axpy, &too_many), &["none is left for argument 4"]);
        assert_error(device.record(|| launch(&axpy, &good())), &["cannot be recorded"]);
        // SAFETY: the stand-in runs no kernel.
        unsafe {
            assert_error(axpy.launch((1, 65_536), 1, 0, &good()), &["not [1, 65536, 1]"]);
            assert_error(axpy.launch(1, (64, 32), 0, &good()), &["1 to 1024 threads"]);
            assert_error(axpy.launch(1, 0, 0, &good()), &["1 to 1024 threads"]);
            assert_error(axpy.launch(1, 1, 1 << 20, &good()), &["not 1048576"]);
            axpy.launch(0, 1, 0, &good())?;
        }
        assert_eq!(driver().launches.len(), before);
        launch(&axpy, &good())?;
        assert_eq!(driver().launches[before..], [("axpy".into(), 0)]);

        driver().errors.insert("cuModuleLoadDataEx", 218);
        assert!(matches!(Module::load(device, NVCC), Err(Error::Invalid(_))));
        driver().errors.insert("cuModuleLoadDataEx", 2);
        assert!(matches!(Module::load(device, NVCC), Err(Error::Driver { .. })));
        Ok(())
    });
}

#[test]
fn poison_passes_through_a_foreign_kernel() {
    on_an_h100(|device| {
        let add = Module::load(device, RUSTC)?.kernel("add")?;
        let (mut y, untouched) = (device.zeros::<f32>([1])?, device.zeros::<f32>([1])?);
        let failed = look_up.map((&device.zeros([1])?, &device.zeros([1])?))?;
        launch(&add, &[Argument::slice(&failed), Argument::slice_mut(&mut y)])?;
        launch(&add, &[Argument::slice(&failed), Argument::slice(&untouched)])?;
        assert_error(y.to_vec(), &["look_up", "oops"]);
        untouched.to_vec()?;
        assert_error(launch(&add, &[Argument::slice(&y), Argument::slice(&y)]), &["failed launch"]);
        Ok(())
    });
}
