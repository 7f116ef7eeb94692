//! What each parameter of a function is, going by how its type is written.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Error, Expr, FnArg, PathArguments, Result, Type};

pub enum Kind<'a> {
    Thread,
    Cooperative,
    /// `Position<N>`, with its `<N>`.
    Position(&'a PathArguments),
    /// `&[X]`, with its `X`.
    Slice(&'a Type),
    /// `&[X; N]`.
    Shared(&'a Type, &'a Expr),
    Value,
}

pub struct Parameter<'a> {
    /// Its pattern, for messages.
    pub name: String,
    pub ty: &'a Type,
    pub kind: Kind<'a>,
}

impl<'a> Parameter<'a> {
    pub fn parse(argument: &'a FnArg) -> Result<Self> {
        let FnArg::Typed(argument) = argument else {
            return Err(Error::new_spanned(argument, "a kernel is a free function"));
        };
        let ty = bare(&argument.ty);
        let refuse = |why| Err(Error::new_spanned(ty, why));
        let kind = match ty {
            Type::Reference(reference) if reference.mutability.is_some() => {
                return refuse(
                    "many threads run this at once, so it cannot take `&mut`: \
                     take `&[Cell<T>]` or `&[Atomic<T>]`",
                );
            }
            Type::Reference(reference) if reference.lifetime.is_some() => {
                return refuse("a parameter lives for one launch: remove the lifetime");
            }
            Type::Reference(reference) => match bare(&reference.elem) {
                Type::Slice(slice) => Kind::Slice(&slice.elem),
                Type::Array(array) => Kind::Shared(&array.elem, &array.len),
                _ => return refuse("take this by value, or take a slice"),
            },
            Type::Path(path) => match path.path.segments.last() {
                Some(last) if last.ident == "Thread" => Kind::Thread,
                Some(last) if last.ident == "Cooperative" => Kind::Cooperative,
                Some(last) if last.ident == "Position" && !last.arguments.is_none() => {
                    Kind::Position(&last.arguments)
                }
                _ => Kind::Value,
            },
            _ => Kind::Value,
        };
        let name = match &*argument.pat {
            syn::Pat::Ident(pattern) => pattern.ident.to_string(),
            pattern => pattern.to_token_stream().to_string(),
        };
        Ok(Self { name, ty, kind })
    }
}

/// `ty` without parentheses, or the invisible ones that `macro_rules!` adds.
pub fn bare(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => bare(&group.elem),
        Type::Paren(paren) => bare(&paren.elem),
        _ => ty,
    }
}

/// The constant that describes an argument of this type.
pub fn described(name: &str, argument: &TokenStream) -> TokenStream {
    quote!(::warpwise_gpu::__private::Parameter::of_argument::<#argument>(#name))
}

/// The type `Pair<A, Pair<B, ()>>`.
pub fn list_type(types: &[TokenStream]) -> TokenStream {
    let pair = quote!(::warpwise_gpu::__private::Pair);
    types.iter().rfold(quote!(()), |tail, head| quote!(#pair<#head, #tail>))
}

/// The pattern or expression `(a, (b, ()))`.
pub fn nested(items: &[impl ToTokens]) -> TokenStream {
    items.iter().rfold(quote!(()), |tail, head| quote!((#head, #tail)))
}
