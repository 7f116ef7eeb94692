//! `#[kernel]`.

use crate::handle::{Expansion, Handle, Marker};
use crate::parameter::{Kind, Parameter, described, list_type};
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, Result, ReturnType};

pub fn expand(handle: &Handle) -> Result<TokenStream> {
    if let ReturnType::Type(_, ty) = &handle.function.sig.output {
        let why = "a kernel returns nothing: write to a `&[Cell<T>]`, or use `#[broadcast]`";
        return Err(Error::new_spanned(ty, why));
    }
    let private = quote!(::warpwise_gpu::__private);
    let (mut passed, mut values, mut shared, mut cooperative) = (vec![], vec![], vec![], false);
    let options = &handle.options;
    let most = options.max_threads.unwrap_or(1024);
    let exact = if options.exact_threads { quote!(Some(#most as u32)) } else { quote!(None) };
    let mut parameters = vec![];
    for Parameter { name, ty, kind } in handle.parameters()? {
        let mut pass = |argument| {
            parameters.push(described(&name, &argument));
            let tails = passed.iter().map(|_| syn::Index::from(1));
            let value = quote!(__arguments #(.#tails)* .0.get());
            passed.push(argument);
            value
        };
        values.push(match kind {
            Kind::Thread => quote!(__provider.thread(#exact)),
            Kind::Cooperative => {
                cooperative = true;
                quote!(__provider.cooperative())
            }
            Kind::Shared(item, len) => {
                shared.push(quote_spanned!(item.span()=> #private::shared_bytes::<#item>(#len)));
                parameters.push(quote! {
                    #private::Parameter::of::<[#item; #len]>(#name, #private::Role::SharedCells)
                });
                quote!(__provider.shared::<#item, { #len }>())
            }
            Kind::Slice(item) => pass(quote!(#private::Slice<#item>)),
            Kind::Value => pass(quote!(#private::Value<#ty>)),
            Kind::Position(_) => {
                return Err(Error::new_spanned(ty, "a kernel has no shape: take a `Thread`"));
            }
        });
    }

    let (arguments, callee) = (list_type(&passed), handle.callee());
    let assert_safe_to_call = handle.assert_safe_to_call();
    let least = if options.exact_threads { most } else { 1 };
    let entry = quote! {
        type Arguments = #arguments;
        const SHARED: usize = 0 #(+ #shared)*;
        const COOPERATIVE: bool = #cooperative;
        const THREADS: (usize, usize) = (#least, #most);

        #[inline(always)]
        #[allow(unused_unsafe)]
        unsafe fn run(__arguments: &Self::Arguments) {
            #assert_safe_to_call
            let __provider = #private::Provider::default();
            unsafe { #callee(#(#values),*) }
        }
    };
    let directives = [(".maxntid", options.max_threads), (".minnctapersm", options.min_blocks)]
        .iter()
        .filter_map(|(name, value)| Some(format!(" {name} {}", (*value)?)))
        .collect();
    let marker = match handle.function.sig.unsafety {
        None => Marker { unsafety: quote!(unsafe), name: quote!(Kernel), items: quote!() },
        Some(_) => Marker { unsafety: quote!(), name: quote!(UnsafeKernel), items: quote!() },
    };
    Ok(handle.expand(Expansion { entry, marker, parameters, directives }))
}
