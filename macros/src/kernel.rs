//! `#[kernel]`.

use crate::handle::{Expansion, Handle, Marker};
use crate::options::Threads;
use crate::parameter::{Kind, Parameter, described, is_named, is_shared};
use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, Result, ReturnType, Type};

/// A kernel's parameters, as its entry obtains them.
#[derive(Default)]
struct Inputs {
    /// The type of each node of the list of arguments, given the type of the rest.
    nodes: Vec<Box<dyn Fn(TokenStream) -> TokenStream>>,
    /// The parameter of each node.
    names: Vec<String>,
    descriptions: Vec<TokenStream>,
    /// The statements that take the nodes from `__rest`, in order.
    statements: Vec<TokenStream>,
    /// The expression for each parameter.
    values: Vec<TokenStream>,
    /// The bytes of shared memory that each array takes.
    shared: Vec<TokenStream>,
    is_cooperative: bool,
    has_position: bool,
}

impl Inputs {
    fn add(&mut self, parameter: Parameter, threads: &Threads) -> Result<()> {
        let private = quote!(warpwise_gpu::__private);
        let Parameter { name, ty, kind } = parameter;
        let variable = format_ident!("__input{}", self.values.len());
        let argument = kind.argument().unwrap_or_else(|| quote!(#private::Value<#ty>));
        let value = match (&kind, threads) {
            (Kind::Thread, Threads::Exactly(_) | Threads::Shape(_)) => {
                let size = threads.most();
                quote!(__provider.thread(Some(const { #size } as u32)))
            }
            (Kind::Thread, _) => quote!(__provider.thread(None)),
            (Kind::Cooperative, _) => {
                self.is_cooperative = true;
                quote!(__provider.cooperative())
            }
            // Without a block's shape, a type of this name is the user's own.
            (Kind::Value, Threads::Shape(shape)) if is_named(ty, "ThreadPosition") => {
                self.has_position = true;
                quote!(__arguments.0.position([#(#shape),*]))
            }
            (Kind::Position(_), _) => return Err(has_no_shape(ty)),
            (Kind::Borrowed(borrowed), _) if is_named(borrowed, "Window") => {
                return Err(has_no_shape(ty));
            }
            (Kind::Array(item, lengths), _) => {
                let item_trait = quote_spanned!(item.span()=> <#item as #private::ArrayItem>);
                self.shared.push(quote!(#private::shared_bytes::<#item, #lengths>()));
                self.statements.push(quote! {
                    let (#variable, __rest) = #item_trait::take::<#lengths, _>(__rest, &__provider);
                });
                // Where it can, the list leaves out the item, which may be a private type.
                let (is_shared, lengths) = (is_shared(item), lengths.clone());
                self.push(name, &argument, move |rest| match is_shared {
                    true => quote!(#private::Skip<#rest>),
                    false => quote!(#item_trait::Then<#lengths, #rest>),
                });
                quote!(#variable)
            }
            _ => {
                self.statements
                    .push(quote!(let (#variable, __rest) = (__rest.0.get(), &__rest.1);));
                let head = argument.clone();
                self.push(name, &argument, move |rest| quote!(#private::Pair<#head, #rest>));
                if matches!(kind, Kind::Borrowed(_)) {
                    quote!(&#variable)
                } else {
                    quote!(#variable)
                }
            }
        };
        self.values.push(value);
        Ok(())
    }

    fn push(
        &mut self,
        name: String,
        argument: &TokenStream,
        node: impl Fn(TokenStream) -> TokenStream + 'static,
    ) {
        self.descriptions.push(described(&name, argument));
        self.names.push(name);
        self.nodes.push(Box::new(node));
    }
}

fn has_no_shape(ty: &Type) -> Error {
    Error::new_spanned(ty, "a kernel has no shape: take a `Thread`, or use `#[broadcast]`")
}

pub fn expand(handle: &Handle) -> Result<TokenStream> {
    let (signature, options) = (&handle.function.sig, &handle.options);
    if let ReturnType::Type(_, ty) = &signature.output {
        let why = "a kernel returns nothing: write to a `&[Cell<T>]`, or use `#[broadcast]`";
        return Err(Error::new_spanned(ty, why));
    }
    if options.is_adjacent {
        return Err(Error::new(signature.ident.span(), "`adjacent` is for `#[broadcast]`"));
    }
    if !options.consumers.is_empty() {
        let why = "`reduce`, `scatter` and `histogram` are for `#[broadcast]`";
        return Err(Error::new(signature.ident.span(), why));
    }
    let private = quote!(warpwise_gpu::__private);
    let mut inputs = Inputs::default();
    for parameter in handle.parameters()? {
        inputs.add(parameter, &options.threads)?;
    }
    let Inputs { nodes, names, mut descriptions, statements, values, shared, .. } = inputs;
    let mut list = nodes.iter().rfold(quote!(()), |rest, node| node(rest));
    let mut start = quote!(&__arguments.0);
    if inputs.has_position {
        let rank = options.threads.lengths().len();
        list = quote!(#private::Gridded<#rank, #list>);
        start = quote!(&__arguments.0.tail);
    }
    if !options.threads.is_literal() {
        let lengths = options.threads.lengths();
        descriptions.push(quote!(#private::Parameter::of_block(&[#(#lengths),*])));
    }

    let (callee, assert_safe_to_call) = (handle.callee(), handle.assert_safe_to_call());
    let (least, most) = (options.threads.least(), options.threads.most());
    let is_cooperative = inputs.is_cooperative;
    let entry = quote! {
        type Arguments = #private::Named<<Self as #private::HasNames>::Names, #list>;
        const SHARED: usize = 0 #(+ #shared)*;
        const COOPERATIVE: bool = #is_cooperative;
        const THREADS: (usize, usize) = (#least, #most);

        #[inline(always)]
        #[allow(unused_unsafe)]
        unsafe fn run(__arguments: &Self::Arguments) {
            #assert_safe_to_call
            let __provider = #private::Provider::default();
            let __rest = #start;
            unsafe {
                #(#statements)*
                #callee(#(#values),*)
            }
        }
    };
    let marker = match signature.unsafety {
        None => Marker { unsafety: quote!(unsafe), name: quote!(Kernel), items: quote!() },
        Some(_) => Marker { unsafety: quote!(), name: quote!(UnsafeKernel), items: quote!() },
    };
    Ok(handle.expand(&names, vec![Expansion { entry, marker, descriptions, fusion: None }]))
}
