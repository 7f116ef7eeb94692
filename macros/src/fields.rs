//! `#[derive(Fields)]`.

use crate::parameter::{Kind, list_type, with_lifetime};
use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, Error, Result, Type, parse_quote};

pub fn expand(input: &DeriveInput) -> Result<TokenStream> {
    let private = quote!(warpwise_gpu::__private);
    let (name, mut generics) = (&input.ident, input.generics.clone());
    let (Data::Struct(data), 1) = (&input.data, generics.lifetimes().count()) else {
        let why = "`Fields` needs a struct with one lifetime, which its slices borrow for";
        return Err(Error::new(name.span(), why));
    };
    let (mut arguments, mut fields, mut rest) = (vec![], vec![], quote!(list));
    for (field, member) in data.fields.iter().zip(data.fields.members()) {
        let ty = &field.ty;
        arguments.push(match Kind::of(ty)? {
            Kind::Value => quote!(#private::Value<#ty>),
            kind => kind.argument().ok_or_else(|| {
                Error::new_spanned(ty, "a field is a slice, an array, a `Tensor` or a value")
            })?,
        });
        fields.push(quote!(#member: #rest.0.get()));
        rest = quote!(#rest.1);
    }
    for parameter in generics.type_params_mut() {
        parameter.bounds.push(parse_quote!(warpwise_gpu::Element));
    }
    let (declared, given, bounds) = generics.split_for_impl();
    let own: Type = parse_quote!(#name #given);
    let unbounded = with_lifetime(&own, parse_quote!('static));
    let lent = with_lifetime(&own, parse_quote!('__lent));
    let list = list_type(&arguments);
    let names = data.fields.members().map(|member| quote!(#member).to_string());
    Ok(quote! {
        impl #declared #private::Borrowed for #own #bounds {
            type Argument = #private::Grouped<#unbounded>;
        }

        impl #declared #private::FieldList for #unbounded #bounds {
            type List = #list;
            type Lent<'__lent> = #lent;
            const NAMES: &'static [&'static str] = &[#(#names),*];

            #[inline(always)]
            #[allow(unused_unsafe)]
            unsafe fn lend(list: &Self::List) -> Self::Lent<'_> {
                unsafe { #name { #(#fields),* } }
            }
        }
    })
}
