//! What each parameter of a function is, going by how its type is written.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Error, FnArg, GenericArgument, PathArguments, PathSegment, Result, Type, parse_quote};

pub enum Kind<'a> {
    Thread,
    Cooperative,
    /// `Position<N>`, with its `<N>`.
    Position(&'a PathArguments),
    /// `&[X]`, with its `X`.
    Slice(&'a Type),
    /// `&[[X; M]; N]`, to any depth: its `X`, and the type `[[(); M]; N]`.
    Array(&'a Type, TokenStream),
    /// `&X` for any other `X`, with its `X`.
    Borrowed(&'a Type),
    Value,
}

impl<'a> Kind<'a> {
    pub fn of(ty: &'a Type) -> Result<Self> {
        let refuse = |why| Err(Error::new_spanned(ty, why));
        Ok(match bare(ty) {
            Type::Reference(reference) if reference.mutability.is_some() => {
                return refuse(
                    "many threads run this at once, so it cannot take `&mut`: \
                     take `&[Cell<T>]` or `&[Atomic<T>]`",
                );
            }
            Type::Reference(reference) => match bare(&reference.elem) {
                Type::Slice(slice) => Self::Slice(&slice.elem),
                array @ Type::Array(_) => {
                    let (item, lengths) = innermost(array);
                    Self::Array(item, lengths)
                }
                path @ Type::Path(_) => Self::Borrowed(path),
                _ => return refuse("take this by value, or take a slice"),
            },
            ty => match last_segment(ty) {
                Some(last) if last.ident == "Thread" => Self::Thread,
                Some(last) if last.ident == "Cooperative" => Self::Cooperative,
                Some(last) if last.ident == "Position" && !last.arguments.is_none() => {
                    Self::Position(&last.arguments)
                }
                _ => Self::Value,
            },
        })
    }

    /// The type of what the host sends for a reference, which is the same for every element of a
    /// broadcast unless it is a window.
    pub fn argument(&self) -> Option<TokenStream> {
        let private = quote!(warpwise_gpu::__private);
        match self {
            Self::Slice(item) => Some(quote!(#private::Slice<#item>)),
            Self::Array(item, lengths) => Some(quote!(#private::Fixed<#item, #lengths>)),
            Self::Borrowed(ty) => {
                let ty = with_lifetime(ty, parse_quote!('static));
                Some(quote!(<#ty as #private::Borrowed>::Argument))
            }
            _ => None,
        }
    }
}

/// The item of a nested array, and the type of the same nest of `()`.
fn innermost(ty: &Type) -> (&Type, TokenStream) {
    let Type::Array(array) = bare(ty) else { return (ty, quote!(())) };
    let ((item, inner), len) = (innermost(&array.elem), &array.len);
    (item, quote!([#inner; #len]))
}

/// A type such as `Csr<'_, T>`, with another lifetime.
pub fn with_lifetime(ty: &Type, other: syn::Lifetime) -> Type {
    let mut ty = ty.clone();
    if let Type::Path(path) = &mut ty
        && let Some(PathSegment { arguments: PathArguments::AngleBracketed(list), .. }) =
            path.path.segments.last_mut()
        && let Some(GenericArgument::Lifetime(lifetime)) = list.args.first_mut()
    {
        *lifetime = other;
    }
    ty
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
        let kind = Kind::of(ty)?;
        if matches!(ty, Type::Reference(reference) if reference.lifetime.is_some()) {
            let why = "a parameter lives for one launch: remove the lifetime";
            return Err(Error::new_spanned(ty, why));
        }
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

fn last_segment(ty: &Type) -> Option<&PathSegment> {
    let Type::Path(path) = bare(ty) else { return None };
    path.path.segments.last()
}

/// Whether `ty` is written as a path that ends in `name`.
pub fn is_named(ty: &Type, name: &str) -> bool {
    last_segment(ty).is_some_and(|last| last.ident == name)
}

/// Whether `item` is spelled as a shared cell. An alias of one is not.
pub fn is_shared(item: &Type) -> bool {
    let Some(PathSegment { ident, arguments }) = last_segment(item) else { return false };
    let PathArguments::AngleBracketed(list) = arguments else { return false };
    let is_in_shared =
        matches!(list.args.last(), Some(GenericArgument::Type(it)) if is_named(it, "Shared"));
    ident == "SharedCell"
        || ident == "SharedAtomic"
        || (ident == "Cell" || ident == "Atomic") && list.args.len() == 2 && is_in_shared
}

/// The constant that describes an argument of this type.
pub fn described(name: &str, argument: &TokenStream) -> TokenStream {
    quote!(warpwise_gpu::__private::Parameter::of_argument::<#argument>(#name))
}

/// The type `Pair<A, Pair<B, ()>>`.
pub fn list_type(types: &[TokenStream]) -> TokenStream {
    let pair = quote!(warpwise_gpu::__private::Pair);
    types.iter().rfold(quote!(()), |tail, head| quote!(#pair<#head, #tail>))
}

/// The pattern, expression or type `(a, (b, ()))`.
pub fn nested(items: &[impl ToTokens]) -> TokenStream {
    items.iter().rfold(quote!(()), |tail, head| quote!((#head, #tail)))
}
