//! The macros of Warpwise. Use them through `warpwise_gpu`.

mod atomic;
mod broadcast;
mod handle;
mod kernel;
mod options;
mod parameter;
mod sharing;

use proc_macro::TokenStream;

/// Makes a function a kernel, which runs once for each thread of a grid.
///
/// The name becomes a handle with a typed `launch` method on the host. The function itself is
/// `name::call`.
///
/// | Parameter | The host passes |
/// |---|---|
/// | `T` | a value |
/// | `&[T]` | `&array` |
/// | `&[Atomic<T>]`, `&[Cell<T>]` | `&mut array` |
/// | `&[SharedAtomic<T>]`, `&[SharedCell<T>]` | the length |
/// | `&[SharedAtomic<T>; N]`, `&[SharedCell<T>; N]`, `Thread`, `Cooperative` | nothing |
///
/// | Option | Meaning |
/// |---|---|
/// | `T = [f32, u8]` | Instantiates type parameter `T` for these types |
/// | `T = Float` | The same for every `Float`, `Integer`, `Number` or `Scalar` |
/// | `max_threads = 512` | The largest block. The compiler keeps registers few enough for it |
/// | `threads = 256` | The only block size. Collectives are faster when they know it |
/// | `min_blocks = 2` | With either: that many such blocks must fit a multiprocessor |
/// | `precompile` | Also ships machine code for sm_90, so the first launch compiles nothing |
///
/// An `unsafe fn` gets the same two methods from `warpwise::UnsafeLaunch`, where they are unsafe.
///
/// The crate that uses it must depend on `warpwise-gpu` under that name.
///
/// ```
/// use warpwise::prelude::*;
/// use warpwise_gpu::prelude::*;
///
/// #[kernel(T = [u32, f32], max_threads = 512)]
/// pub fn total<T: Number>(thread: Thread, values: &[T], sum: &[Atomic<T>]) {
///     for i in thread.share_of(values.len()) {
///         sum[0].add(values[i]);
///     }
/// }
///
/// let device = Device::cpu();
/// let (values, mut sum) = (device.arange(1_u32, 101, 1)?, device.zeros([1])?);
/// total.launch(Grid::blocks(2, 32), (&values, &mut sum))?;
/// assert_eq!(sum.item()?, 5050);
/// # Ok::<(), warpwise::Error>(())
/// ```
#[proc_macro_attribute]
pub fn kernel(options: TokenStream, function: TokenStream) -> TokenStream {
    finish(handle::Handle::parse(options, function).and_then(|handle| kernel::expand(&handle)))
}

/// Makes a function run once for each element of its arguments, broadcast against each other.
///
/// The name becomes a handle with typed `map`, `map_into`, `update` and `for_each` methods on the
/// host. The function itself is `name::call`. It returns nothing, a value, or a tuple of values.
///
/// | Parameter | The host passes |
/// |---|---|
/// | `T` | `&array` or a view, for one element at a time; or a plain value |
/// | `&[T]` | `&array`, whole |
/// | `&[Atomic<T>]`, `&[Cell<T>]` | `&mut array`, whole |
/// | `Position<N>` | nothing |
///
/// Type parameters and `precompile` are as for [`macro@kernel`].
///
/// ```
/// use warpwise::prelude::*;
/// use warpwise_gpu::prelude::*;
///
/// #[broadcast]
/// pub fn divide(a: u32, b: u32) -> (u32, u32) {
///     (a / b, a % b)
/// }
///
/// assert_eq!(divide::call(7, 2), (3, 1));
///
/// let minutes = Device::cpu().array(&[59, 135], [2])?;
/// let (hours, rest) = divide.map((&minutes, 60))?;
/// assert_eq!((hours.to_vec()?, rest.to_vec()?), (vec![0, 2], vec![59, 15]));
/// # Ok::<(), warpwise::Error>(())
/// ```
#[proc_macro_attribute]
pub fn broadcast(options: TokenStream, function: TokenStream) -> TokenStream {
    finish(handle::Handle::parse(options, function).and_then(|handle| broadcast::expand(&handle)))
}

/// Makes an assignment to an `Atomic` one atomic operation.
///
/// It takes `cell += v` with any assignment operator, `cell = cell + v` with any binary operator or
/// with `.min(v)`, `.max(v)`, `.minimum(v)` or `.maximum(v)`, and the plain store `cell = v`. The
/// cell and the operand are each evaluated once.
///
/// ```
/// use warpwise::prelude::*;
/// use warpwise_gpu::prelude::*;
///
/// #[broadcast]
/// pub fn record(x: f32, stats: &[Atomic<f32>]) {
///     atomic!(stats[0] += 1);
///     atomic!(stats[1] = stats[1].max(x));
/// }
///
/// let device = Device::cpu();
/// let mut stats = device.zeros([2])?;
/// record.for_each((&device.array(&[2.0, 7.0, 4.0], [3])?, &mut stats))?;
/// assert_eq!(stats.to_vec()?, [3.0, 7.0]);
/// # Ok::<(), warpwise::Error>(())
/// ```
#[proc_macro]
pub fn atomic(assignment: TokenStream) -> TokenStream {
    finish(syn::parse(assignment).and_then(|assignment| atomic::expand(&assignment)))
}

fn finish(expansion: syn::Result<proc_macro2::TokenStream>) -> TokenStream {
    expansion.unwrap_or_else(syn::Error::into_compile_error).into()
}
