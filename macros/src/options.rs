//! The arguments of `#[kernel(..)]` and `#[broadcast(..)]`.

use crate::sharing::Sharing;
use proc_macro2::TokenStream;
use quote::quote;
use syn::parse::{Parse, ParseStream};
use syn::{Error, Expr, GenericArgument, Ident, LitInt, Result, Token, parse_quote};

#[derive(Default)]
pub struct Options {
    pub lists: Vec<List>,
    pub threads: Threads,
    pub min_blocks: Option<usize>,
    pub precompile: bool,
    pub fma: bool,
    pub is_adjacent: bool,
    /// The types of the consumers that a broadcast gets an entry for.
    pub consumers: Vec<TokenStream>,
    /// For our own functions that need no entry but those.
    pub is_only_fused: bool,
    /// For the operations of formulas, whose PTX the host pastes into its own kernels.
    pub is_routine: bool,
    /// For our own kernels that must have the same type of arguments, and so no names in it.
    pub is_unnamed: bool,
    /// For our own functions whose type parameters are given by group.
    pub sharing: Option<Sharing>,
}

/// The blocks that a kernel may be launched with. Each length is a constant expression.
#[derive(Default)]
pub enum Threads {
    #[default]
    Any,
    AtMost(Expr),
    Exactly(Expr),
    Shape(Vec<Expr>),
}

impl Threads {
    /// The length of each axis of the largest block, if one is given.
    pub fn lengths(&self) -> &[Expr] {
        match self {
            Self::Any => &[],
            Self::AtMost(size) | Self::Exactly(size) => std::slice::from_ref(size),
            Self::Shape(shape) => shape,
        }
    }

    /// Whether no `cfg` can change the lengths.
    pub fn is_literal(&self) -> bool {
        self.lengths().iter().all(|length| matches!(length, Expr::Lit(_)))
    }

    /// An expression for the size of the smallest block.
    pub fn least(&self) -> TokenStream {
        if matches!(self, Self::Any | Self::AtMost(_)) { quote!(1) } else { self.most() }
    }

    /// An expression for the size of the largest block.
    pub fn most(&self) -> TokenStream {
        match self.lengths() {
            [] => quote!(1024),
            lengths => quote!(warpwise_gpu::__private::block_size(&[#(#lengths),*])),
        }
    }
}

/// The types or values that one generic parameter takes.
pub struct List {
    pub parameter: Ident,
    /// The sealed trait whose implementors these are, if the list was given by that name.
    pub group: Option<Ident>,
    pub members: Vec<Member>,
}

/// One type or value of a list.
pub struct Member {
    pub argument: GenericArgument,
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
                "__unnamed" => options.is_unnamed = true,
                "fma" => options.fma = true,
                "adjacent" => options.is_adjacent = true,
                "__only_fused" => options.is_only_fused = true,
                "reduce" => options.consumers.extend(consumers(quote!(Reduce), input)?),
                "scatter" => options.consumers.extend(consumers(quote!(Scatter), input)?),
                "histogram" => options.consumers.push(quote!(warpwise_gpu::__private::Histogram)),
                "threads" => options.threads = threads(input)?,
                "max_threads" => options.threads = Threads::AtMost(length(value(input)?)?),
                "min_blocks" => options.min_blocks = Some(number(&value(input)?, 32)?),
                name if Sharing::named(name).is_some() => options.sharing = Sharing::named(name),
                _ => options.lists.push(list(key, input)?),
            }
            if !input.is_empty() {
                input.parse::<Token![,]>()?;
            }
        }
        if options.min_blocks.is_some() && options.threads.lengths().is_empty() {
            return Err(input.error("`min_blocks` needs `threads` or `max_threads`"));
        }
        Ok(options)
    }
}

/// What follows an option's `=`.
fn value<T: Parse>(input: ParseStream) -> Result<T> {
    input.parse::<Token![=]>()?;
    input.parse()
}

/// `= Sum` or `= [Sum, Max]`, as consumers of this kind.
fn consumers(kind: TokenStream, input: ParseStream) -> Result<Vec<TokenStream>> {
    let why = "name a reduction or a list of them, as in `reduce = Sum` or `scatter = [Min, Max]`";
    input.parse::<Token![=]>().map_err(|error| Error::new(error.span(), why))?;
    let types: Vec<syn::Type> = if input.peek(syn::token::Bracket) {
        let list;
        syn::bracketed!(list in input);
        list.parse_terminated(syn::Type::parse, Token![,])?.into_iter().collect()
    } else {
        vec![input.parse()?]
    };
    Ok(types.iter().map(|ty| quote!(warpwise_gpu::__private::#kind<#ty>)).collect())
}

fn threads(input: ParseStream) -> Result<Threads> {
    match value(input)? {
        Expr::Array(shape) if (1..=3).contains(&shape.elems.len()) => {
            shape.elems.into_iter().map(length).collect::<Result<_>>().map(Threads::Shape)
        }
        Expr::Array(shape) => Err(Error::new_spanned(shape, "a block has 1 to 3 axes")),
        size => length(size).map(Threads::Exactly),
    }
}

/// A number of threads. A literal is checked here, and any other constant by the compiler.
fn length(length: Expr) -> Result<Expr> {
    if let Expr::Group(from_macro) = length {
        return self::length(*from_macro.expr);
    }
    let Expr::Lit(syn::ExprLit { lit: syn::Lit::Int(literal), .. }) = &length else {
        return Ok(length);
    };
    number(literal, 1024).map(|value| parse_quote!(#value))
}

fn number(literal: &LitInt, most: usize) -> Result<usize> {
    match literal.base10_parse()? {
        value if (1..=most).contains(&value) => Ok(value),
        _ => Err(Error::new(literal.span(), format!("this must be 1 to {most}"))),
    }
}

fn list(parameter: Ident, input: ParseStream) -> Result<List> {
    const HELP: &str = "the options are `T = [types]`, `T = Float`, `Integer`, `Number` or \
                        `Scalar`, `N = [values]`, `threads = N` or `[Y, X]`, `max_threads = N`, \
                        `min_blocks = N`, `fma`, `adjacent`, `reduce = R`, `scatter = R`, \
                        `histogram` and `precompile`";
    input.parse::<Token![=]>().map_err(|_| Error::new(parameter.span(), HELP))?;
    if input.peek(syn::token::Bracket) {
        let types;
        syn::bracketed!(types in input);
        let types = types.parse_terminated(GenericArgument::parse, Token![,])?;
        if types.is_empty() {
            return Err(Error::new(parameter.span(), "list at least one type or value"));
        }
        let members = types.into_iter().map(|argument| Member { argument, name: None }).collect();
        return Ok(List { parameter, group: None, members });
    }
    let group: Ident = input.parse().map_err(|error| Error::new(error.span(), HELP))?;
    let names = match group.to_string().as_str() {
        "Float" => "f32 f64",
        "Integer" => "i8 i16 i32 i64 u8 u16 u32 u64",
        "Number" => "i8 i16 i32 i64 u8 u16 u32 u64 f16 bf16 f32 f64",
        "Numeric" => "i8 i16 i32 i64 u8 u16 u32 u64 f16 bf16 f32 f64 complex_f32 complex_f64",
        "Scalar" => "bool i8 i16 i32 i64 u8 u16 u32 u64 f16 bf16 f32 f64",
        _ => return Err(Error::new(group.span(), HELP)),
    };
    let member = |name: &'static str| {
        let ident = Ident::new(name, group.span());
        let argument = match name {
            "f16" | "bf16" => parse_quote!(warpwise_gpu::#ident),
            "complex_f32" => parse_quote!(warpwise_gpu::Complex<f32>),
            "complex_f64" => parse_quote!(warpwise_gpu::Complex<f64>),
            _ => parse_quote!(#ident),
        };
        Member { argument, name: Some(name) }
    };
    let members = names.split(' ').map(member).collect();
    Ok(List { parameter, group: Some(group), members })
}
