//! The macros of Warpwise. Use them through `warpwise_gpu`.

mod atomic;
mod broadcast;
mod fields;
mod handle;
mod instances;
mod kernel;
mod options;
mod outline;
mod parameter;
mod print;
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
/// | `&Tensor<X, N>` | The same as for `&[X]`, of rank `N` and with any strides |
/// | `&[X; N]`, `&[[X; M]; N]` | The same as for `&[X]`, of that size |
/// | `&S<'_>`, where `S` derives [`Fields`] | a tuple with an argument for each field |
/// | `&[SharedAtomic<T>]`, `&[SharedCell<T>]` | the length |
/// | `&[SharedAtomic<T>; N]`, `&[SharedCell<T>; N]`, which may be nested | nothing |
/// | `Thread`, `ThreadPosition<N>`, `Cooperative` | nothing |
///
/// | Option | Meaning |
/// |---|---|
/// | `T = [f32, u8]` | Instantiates type parameter `T` for these types |
/// | `T = Float` | The same for every `Float`, `Integer`, `Number` or `Scalar` |
/// | `N = [16, 32]` | Instantiates const parameter `N` for these values. The handle is `name::<16>` |
/// | `max_threads = 512` | The largest block. The compiler keeps registers few enough for it |
/// | `threads = 256` | The only block size. Collectives are faster when they know it |
/// | `threads = [8, 32]` | The same, as a shape for `ThreadPosition`. Any constants may give a size |
/// | `min_blocks = 2` | With one of those: that many such blocks must fit a multiprocessor |
/// | `fma` | Lets a GPU fuse each multiplication with an addition, and round once |
/// | `precompile` | Also ships machine code for sm_90, so the first launch compiles nothing |
///
/// An `unsafe fn` gets the same two methods from `warpwise::UnsafeLaunch`, where they are unsafe.
///
/// Its code needs the name `warpwise_gpu`, from a dependency or from importing the whole prelude.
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
/// | `&Window<T, 5, 5>` | `array.windows([5, 5])?`, for one window at a time |
/// | `&[X]`, `&Tensor<X, N>`, `&[X; N]`, `&S<'_>` | whole arrays, as for a [`macro@kernel`] |
/// | `Position<N>` | nothing |
///
/// Each of these options builds one more kernel, whose results need no array. Its methods are in
/// `warpwise::Fuse`.
///
/// | Option | The function returns | Methods |
/// |---|---|---|
/// | `reduce = Sum`, `reduce = [Min, MyOwn]` | The value to reduce, after any results for arrays | `reduce`, `reduce_on`, `map_reduce`, `update_reduce` |
/// | `scatter = Sum`, `Min`, `Max`, or a list | An index and a value | `scatter_into` |
/// | `histogram` | A sample | `histogram` |
///
/// Generic parameters, `fma` and `precompile` are as for [`macro@kernel`].
///
/// A function with a `Window`, or with a `Position` and an array to index, is taken to read near its
/// own element, so neighbouring threads get neighbouring elements. With the option `adjacent`, each
/// thread gets a run of adjacent elements instead, as in any other broadcast. That is faster if the
/// element arguments and results are most of the traffic.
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

/// Lets a function take a struct of slices, arrays, tensors and values as one parameter, `&S<'_>`.
///
/// The host passes a tuple with an argument for each field, in order.
///
/// ```
/// use warpwise::prelude::*;
/// use warpwise_gpu::prelude::*;
///
/// #[derive(Fields)]
/// pub struct Csr<'a> {
///     starts: &'a [usize],
///     columns: &'a [usize],
///     values: &'a [f32],
/// }
///
/// #[broadcast]
/// pub fn times(Position([row]): Position<1>, matrix: &Csr<'_>, x: &[f32]) -> f32 {
///     let entries = matrix.starts[row]..matrix.starts[row + 1];
///     entries.map(|k| matrix.values[k] * x[matrix.columns[k]]).sum()
/// }
///
/// let device = Device::cpu();
/// let (starts, columns) = (device.array(&[0, 2, 3], [3])?, device.array(&[0, 1, 1], [3])?);
/// let (values, x) = (device.array(&[1.0, 2.0, 3.0], [3])?, device.array(&[10.0, 1.0], [2])?);
/// assert_eq!(times.map_in([2], ((&starts, &columns, &values), &x))?.to_vec()?, [12.0, 3.0]);
/// # Ok::<(), warpwise::Error>(())
/// ```
#[proc_macro_derive(Fields)]
pub fn fields(input: TokenStream) -> TokenStream {
    finish(syn::parse(input).and_then(|input| fields::expand(&input)))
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

/// What `println!` and `dbg!` expand to. It takes the device crate's path, whether the line is for standard
/// error, and the arguments of `format_args!`.
#[doc(hidden)]
#[proc_macro]
pub fn print_line(input: TokenStream) -> TokenStream {
    finish(syn::parse(input).and_then(print::expand))
}

fn finish(expansion: syn::Result<proc_macro2::TokenStream>) -> TokenStream {
    expansion.unwrap_or_else(syn::Error::into_compile_error).into()
}
