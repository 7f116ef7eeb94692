//! `#[broadcast]`.

use crate::handle::{Expansion, Handle, Marker};
use crate::parameter::{Kind, Parameter, bare, described, list_type, nested};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Error, Result, ReturnType, Type};

pub fn expand(handle: &Handle) -> Result<TokenStream> {
    let signature = &handle.function.sig;
    if handle.options.max_threads.is_some() {
        return Err(Error::new(signature.ident.span(), "a broadcast chooses its own block size"));
    }
    if let Some(unsafety) = signature.unsafety {
        let why =
            "a broadcast cannot be an `unsafe fn`: use `#[kernel]`, whose launch can be unsafe";
        return Err(Error::new_spanned(unsafety, why));
    }
    let private = quote!(::warpwise_gpu::__private);
    let (mut sources, mut coordinates, mut names) = (vec![], vec![], vec![]);
    let mut parameters = vec![];
    for (i, Parameter { name, ty, kind }) in handle.parameters()?.into_iter().enumerate() {
        let (list, argument) = match kind {
            Kind::Value => (&mut sources, quote!(#private::Source<#ty>)),
            Kind::Slice(item) => (&mut sources, quote!(#private::Slice<#item>)),
            Kind::Position(rank) => (&mut coordinates, quote!(#private::Coordinates #rank)),
            Kind::Thread | Kind::Cooperative | Kind::Shared(..) => {
                let why = "a broadcast has no threads or blocks of its own: \
                           take a `Position<N>`, or use `#[kernel]`";
                return Err(Error::new_spanned(ty, why));
            }
        };
        parameters.push(described(&name, &argument));
        names.push(format_ident!("__input{i}"));
        list.push((format_ident!("__input{i}"), argument));
    }
    let (passed_names, passed): (Vec<_>, Vec<_>) = sources.into_iter().unzip();
    let (implied_names, implied): (Vec<_>, Vec<_>) = coordinates.into_iter().unzip();
    let (passed, implied) = (list_type(&passed), list_type(&implied));
    let (passed_names, implied_names) = (nested(&passed_names), nested(&implied_names));

    let (results, is_tuple) = match &signature.output {
        ReturnType::Default => (vec![], true),
        ReturnType::Type(_, ty) => match bare(ty) {
            Type::Tuple(tuple) => (tuple.elems.iter().collect(), true),
            ty => (vec![ty], false),
        },
    };
    let sinks: Vec<_> = results.iter().map(|ty| quote!(#private::Sink<#ty>)).collect();
    parameters.extend(sinks.iter().map(|sink| described("return", sink)));
    let outputs: Vec<_> = (0..results.len()).map(|i| format_ident!("__output{i}")).collect();
    let returned = if is_tuple { quote!((#(#outputs,)*)) } else { quote!(#(#outputs)*) };
    let (sinks, outputs, callee) = (list_type(&sinks), nested(&outputs), handle.callee());

    let mut body = quote!(#callee(#(#names),*));
    if !results.is_empty() {
        body = quote!({ let #returned = #body; #outputs });
    }
    let assert_safe_to_call = handle.assert_safe_to_call();
    let entry = quote! {
        type Arguments = #private::Sweep<#private::Pair<#passed, #implied>, #sinks>;

        #[inline(always)]
        unsafe fn run(__arguments: &Self::Arguments) {
            #assert_safe_to_call
            unsafe {
                __arguments.run(#[inline(always)] |(#passed_names, #implied_names)| #body)
            }
        }
    };
    let items = quote! {
        type Passed = #passed;
        type Implied = #implied;
        type Results = #sinks;
    };
    let marker = Marker { unsafety: quote!(), name: quote!(Function), items };
    Ok(handle.expand(Expansion { entry, marker, parameters, directives: String::new() }))
}
