//! The arguments of `#[kernel(..)]` and `#[broadcast(..)]`.

use crate::sharing::Sharing;
use syn::parse::{Parse, ParseStream};
use syn::{Error, Ident, LitInt, Result, Token, Type, parse_quote};

#[derive(Default)]
pub struct Options {
    pub lists: Vec<List>,
    pub max_threads: Option<usize>,
    /// Whether that is the only size.
    pub exact_threads: bool,
    pub min_blocks: Option<usize>,
    pub precompile: bool,
    /// For the operations of formulas, whose PTX the host pastes into its own kernels.
    pub is_routine: bool,
    /// For our own functions whose type parameters are given by group.
    pub sharing: Option<Sharing>,
}

/// The types that one type parameter takes.
pub struct List {
    pub parameter: Ident,
    /// The sealed trait whose implementors these are, if the list was given by that name.
    pub group: Option<Ident>,
    pub members: Vec<Member>,
}

/// One type of a list.
pub struct Member {
    pub ty: Type,
    /// Its name, such as `f32`, if the list is a group.
    pub name: Option<&'static str>,
}

impl Parse for Options {
    fn parse(input: ParseStream) -> Result<Self> {
        let mut options = Self::default();
        while !input.is_empty() {
            let key: Ident = input.parse()?;
            match key.to_string().as_str() {
                "precompile" => options.precompile = true,
                "__routine" => options.is_routine = true,
                name @ ("threads" | "max_threads") => {
                    options.max_threads = Some(number(input, 1024)?);
                    options.exact_threads = name == "threads";
                }
                "min_blocks" => options.min_blocks = Some(number(input, 32)?),
                name if Sharing::named(name).is_some() => options.sharing = Sharing::named(name),
                _ => options.lists.push(list(key, input)?),
            }
            if !input.is_empty() {
                input.parse::<Token![,]>()?;
            }
        }
        if options.min_blocks.is_some() && options.max_threads.is_none() {
            return Err(input.error("`min_blocks` needs `threads` or `max_threads`"));
        }
        Ok(options)
    }
}

fn number(input: ParseStream, most: usize) -> Result<usize> {
    input.parse::<Token![=]>()?;
    let literal: LitInt = input.parse()?;
    match literal.base10_parse()? {
        value if (1..=most).contains(&value) => Ok(value),
        _ => Err(Error::new(literal.span(), format!("this must be 1 to {most}"))),
    }
}

fn list(parameter: Ident, input: ParseStream) -> Result<List> {
    const HELP: &str = "the options are `T = [types]`, `T = Float`, `Integer`, `Number` or \
                        `Scalar`, `threads = N`, `max_threads = N`, `min_blocks = N` and `precompile`";
    input.parse::<Token![=]>().map_err(|_| Error::new(parameter.span(), HELP))?;
    if input.peek(syn::token::Bracket) {
        let types;
        syn::bracketed!(types in input);
        let types = types.parse_terminated(Type::parse, Token![,])?;
        if types.is_empty() {
            return Err(Error::new(parameter.span(), "list at least one type"));
        }
        let members = types.into_iter().map(|ty| Member { ty, name: None }).collect();
        return Ok(List { parameter, group: None, members });
    }
    let group: Ident = input.parse().map_err(|error| Error::new(error.span(), HELP))?;
    let names = match group.to_string().as_str() {
        "Float" => "f32 f64",
        "Integer" => "i8 i16 i32 i64 u8 u16 u32 u64",
        "Number" => "i8 i16 i32 i64 u8 u16 u32 u64 f16 bf16 f32 f64",
        "Scalar" => "bool i8 i16 i32 i64 u8 u16 u32 u64 f16 bf16 f32 f64",
        _ => return Err(Error::new(group.span(), HELP)),
    };
    let member = |name: &'static str| {
        let ident = Ident::new(name, group.span());
        let ty = match name {
            "f16" | "bf16" => parse_quote!(::warpwise_gpu::#ident),
            _ => parse_quote!(#ident),
        };
        Member { ty, name: Some(name) }
    };
    let members = names.split(' ').map(member).collect();
    Ok(List { parameter, group: Some(group), members })
}
