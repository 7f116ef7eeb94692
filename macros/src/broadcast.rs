//! `#[broadcast]`.

use crate::handle::{Expansion, Fusion, Handle, Marker};
use crate::parameter::{Kind, Parameter, bare, described, is_shared, list_type, nested};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Error, Result, ReturnType, Type};

pub fn expand(handle: &Handle) -> Result<TokenStream> {
    let signature = &handle.function.sig;
    if !handle.options.threads.lengths().is_empty() {
        return Err(Error::new(signature.ident.span(), "a broadcast chooses its own block size"));
    }
    if let Some(unsafety) = signature.unsafety {
        let why =
            "a broadcast cannot be an `unsafe fn`: use `#[kernel]`, whose launch can be unsafe";
        return Err(Error::new_spanned(unsafety, why));
    }
    let private = quote!(warpwise_gpu::__private);
    let (mut sources, mut coordinates) = (vec![], vec![]);
    let (mut descriptions, mut names, mut values) = (vec![], vec![], vec![]);
    for (i, Parameter { name, ty, kind }) in handle.parameters()?.into_iter().enumerate() {
        if needs_threads(&kind) {
            let why = "a broadcast has no threads or blocks of its own: \
                       take a `Position<N>`, or use `#[kernel]`";
            return Err(Error::new_spanned(ty, why));
        }
        let variable = format_ident!("__input{i}");
        let borrow = matches!(kind, Kind::Borrowed(_)).then(|| quote!(&));
        values.push(quote!(#borrow #variable));
        if let Kind::Position(rank) = kind {
            let argument = quote!(#private::Coordinates #rank);
            descriptions.push(described(&name, &argument));
            coordinates.push((variable, argument));
        } else {
            let argument = kind.argument().unwrap_or_else(|| quote!(#private::Source<#ty>));
            descriptions.push(described(&name, &argument));
            sources.push((variable, argument));
            names.push(name);
        }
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
    descriptions.extend(sinks.iter().map(|sink| described("return", sink)));
    let outputs: Vec<_> = (0..results.len()).map(|i| format_ident!("__output{i}")).collect();
    let returned = if is_tuple { quote!((#(#outputs,)*)) } else { quote!(#(#outputs)*) };
    let (sinks, outputs, callee) = (list_type(&sinks), nested(&outputs), handle.callee());

    let mut body = quote!(#callee(#(#values),*));
    if !results.is_empty() {
        body = quote!({ let #returned = #body; #outputs });
    }
    let assert_safe_to_call = handle.assert_safe_to_call();
    let sweep = quote!(#private::Sweep<#private::Pair<#passed, #implied>, #sinks>);
    let may_gather = !handle.options.is_adjacent;
    let function = quote!(#[inline(always)] |(#passed_names, #implied_names)| #body);
    let entry = quote! {
        type Arguments = #sweep;
        const AWAITS_PREVIOUS: bool = true;

        #[inline(always)]
        unsafe fn run(__arguments: &Self::Arguments) {
            #assert_safe_to_call
            unsafe { __arguments.run::<#may_gather>(#function) }
        }
    };
    let items = quote! {
        type Sources = #passed;
        type Passed = #private::Named<<Self as #private::HasNames>::Names, #passed>;
        type Implied = #implied;
        type Results = #sinks;
        const GATHERS: bool = #may_gather && <#sweep>::GATHERS;
    };
    let marker = Marker { unsafety: quote!(), name: quote!(Function), items };
    let mut expansions = Vec::new();
    for (number, consumer) in handle.options.consumers.iter().enumerate() {
        let bound = quote!(#private::Consumer<#sinks>);
        let of = quote!(<#consumer as #bound>);
        let entry = quote! {
            type Arguments = #private::Fused<#private::Pair<#passed, #implied>, #of::Written, #of::Arguments>;
            const THREADS: (usize, usize) = #of::THREADS;
            const AWAITS_PREVIOUS: bool = true;

            #[inline(always)]
            unsafe fn run(__arguments: &Self::Arguments) {
                unsafe { __arguments.run::<#may_gather, #sinks, #consumer>(#function) }
            }
        };
        let own = [
            ("the reduction", quote!(Settings)),
            ("its state", quote!(State)),
            ("its output", quote!(Output)),
        ];
        let own = own.map(|(name, ty)| described(name, &quote!(#private::Value<#of::#ty>)));
        expansions.push(Expansion {
            entry,
            marker: Marker { unsafety: quote!(), name: quote!(Feeds), items: quote!() },
            descriptions: descriptions.iter().cloned().chain(own).collect(),
            fusion: Some(Fusion { number, consumer: consumer.clone(), bound }),
        });
    }
    expansions.push(Expansion { entry, marker, descriptions, fusion: None });
    Ok(handle.expand(&names, expansions))
}

/// Shared memory under an alias passes here. Then no argument fits it.
fn needs_threads(kind: &Kind) -> bool {
    match kind {
        Kind::Thread | Kind::Cooperative => true,
        Kind::Array(item, _) => is_shared(item),
        _ => false,
    }
}
