//! `println!` in a kernel: from a format string to calls that encode its pieces.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream, Parser};
use syn::spanned::Spanned;
use syn::{Error, Expr, Ident, LitBool, LitStr, Result, Token};

pub struct Input {
    device_crate: TokenTree,
    to_stderr: LitBool,
    format: LitStr,
    /// Each with its name, if it has one.
    arguments: Vec<(Option<Ident>, Expr)>,
}

impl Parse for Input {
    fn parse(input: ParseStream) -> Result<Self> {
        let (device_crate, _) = (input.parse()?, input.parse::<Token![,]>()?);
        let (to_stderr, _) = (input.parse()?, input.parse::<Token![,]>()?);
        let (format, mut arguments) = (input.parse()?, Vec::new());
        while !input.is_empty() && input.parse::<Token![,]>().map(|_| !input.is_empty())? {
            let mut name = None;
            if input.peek(Ident::peek_any) && input.peek2(Token![=]) && !input.peek2(Token![==]) {
                name = Some(Ident::parse_any(input)?);
                input.parse::<Token![=]>()?;
            }
            arguments.push((name, input.parse()?));
        }
        Ok(Self { device_crate, to_stderr, format, arguments })
    }
}

enum Piece<'a> {
    Text(&'a str),
    Placeholder { argument: &'a str, spec: &'a str },
}

/// It need not notice a malformed string: `format_args!` gets that too, and reports it.
fn pieces(mut rest: &str) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    while let Some(at) = rest.find(['{', '}']) {
        let (brace, after) = rest[at..].split_at(1);
        if after.starts_with(brace) {
            pieces.push(Piece::Text(&rest[..=at]));
            rest = &after[1..];
        } else {
            let (inside, after) = after.split_once('}').unwrap_or_default();
            let (argument, spec) = inside.split_once(':').unwrap_or((inside, ""));
            let (argument, spec) = (argument.trim(), spec.trim_end());
            pieces.extend([Piece::Text(&rest[..at]), Piece::Placeholder { argument, spec }]);
            rest = after;
        }
    }
    pieces.push(Piece::Text(rest));
    pieces
}

pub fn expand(
    Input { device_crate, to_stderr, format, mut arguments }: Input,
) -> Result<TokenStream> {
    let (private, line) =
        (quote!(#device_crate::__private), Ident::new("line", Span::mixed_site()));
    let variable = |number: usize| format_ident!("value{number}", span = Span::mixed_site());
    let (text, mut next, mut calls) = (format.value(), 0.., Vec::new());
    for piece in pieces(&text) {
        let (argument, spec) = match piece {
            Piece::Text("") => continue,
            Piece::Text(text) => {
                calls.push(quote!(#line.text(#text);));
                continue;
            }
            Piece::Placeholder { argument, spec } => (argument, spec),
        };
        // Any character may be a fill, which comes before the alignment.
        if spec.rsplit(['<', '^', '>']).next().is_some_and(|it| it.contains(['$', '*', 'p'])) {
            let why =
                "a kernel cannot print an address, and needs a literal for a width or a precision";
            return Err(Error::new(format.span(), why));
        }
        let is_named =
            |(name, _): &(Option<Ident>, _)| name.as_ref().is_some_and(|it| it.unraw() == argument);
        let number = match Ident::parse_any.parse_str(argument) {
            Ok(_) if !matches!(argument, "_" | "self" | "Self" | "super" | "crate") => {
                arguments.iter().position(is_named).or_else(|| {
                    // The string's span lets it see the caller's variables.
                    let name = Ident::new_raw(argument, format.span());
                    arguments.push((Some(name.clone()), syn::parse_quote!(#name)));
                    Some(arguments.len() - 1)
                })
            }
            _ if argument.is_empty() => next.next(),
            _ => argument.parse().ok(),
        };
        let Some(number) = number.filter(|number| *number < arguments.len()) else {
            return Err(Error::new(
                format.span(),
                format!("there is no argument for `{{{argument}}}`"),
            ));
        };
        let value = variable(number);
        let add = quote_spanned!(arguments[number].1.span()=> #private::Printable::add_to(#value, #line););
        calls.push(match spec {
            "" => add,
            _ => quote!(#line.spec(#spec); #add #line.spec("");),
        });
    }
    let (names, expressions): (Vec<_>, Vec<_>) = arguments.into_iter().unzip();
    let variables = Vec::from_iter((0..names.len()).map(variable));
    let names = names.iter().map(|name| name.as_ref().map(|name| quote!(#name =)));
    Ok(quote! {
        match (#(&(#expressions),)*) {
            (#(#variables,)*) => {
                if false {
                    _ = ::core::format_args!(#format #(, #names *#variables)*);
                }
                #private::Line::print(#to_stderr, |#line| { #(#calls)* });
            }
        }
    })
}
