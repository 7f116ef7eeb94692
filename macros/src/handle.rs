//! What both attributes make of a function: a handle type, a CPU entry, and a PTX entry for each
//! instantiation.

use crate::options::{List, Member, Options};
use crate::parameter::Parameter;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use std::hash::{DefaultHasher, Hash, Hasher};
use syn::{Error, GenericParam, Generics, ItemFn, Result, parse_quote};

pub struct Handle {
    pub function: ItemFn,
    /// The lists are in the order of the type parameters.
    pub options: Options,
}

/// What differs between the two attributes.
pub struct Expansion {
    /// The items of the `Entry` impl, but for its names.
    pub entry: TokenStream,
    pub marker: Marker,
    /// A `Parameter` constant for each parameter and result that has a layout.
    pub parameters: Vec<TokenStream>,
    /// The PTX directives of each entry.
    pub directives: String,
}

/// The impl of the trait that gives the handle its methods on the host.
pub struct Marker {
    pub unsafety: TokenStream,
    pub name: TokenStream,
    pub items: TokenStream,
}

impl Handle {
    pub fn parse(options: proc_macro::TokenStream, item: proc_macro::TokenStream) -> Result<Self> {
        let (mut options, function): (Options, ItemFn) = (syn::parse(options)?, syn::parse(item)?);
        let signature = &function.sig;
        if signature.asyncness.is_some() || signature.abi.is_some() {
            let why = "this must be a plain `fn`: not `async` or `extern`";
            return Err(Error::new_spanned(signature, why));
        }
        let mut given = std::mem::take(&mut options.lists);
        for parameter in &signature.generics.params {
            let GenericParam::Type(syn::TypeParam { ident, .. }) = parameter else {
                return Err(Error::new_spanned(parameter, "only type parameters are supported"));
            };
            let Some(at) = given.iter().position(|list| list.parameter == *ident) else {
                let why = format!("list the types for `{ident}`, as in `{ident} = [f32, f64]`");
                return Err(Error::new(ident.span(), why));
            };
            options.lists.push(given.remove(at));
        }
        match given.first() {
            Some(List { parameter, .. }) => {
                Err(Error::new(parameter.span(), "the function has no such type parameter"))
            }
            None => Ok(Self { function, options }),
        }
    }

    pub fn parameters(&self) -> Result<Vec<Parameter<'_>>> {
        self.function.sig.inputs.iter().map(Parameter::parse).collect()
    }

    /// The path of the function, with its type arguments.
    pub fn callee(&self) -> TokenStream {
        let (name, types) = (&self.function.sig.ident, self.type_parameters());
        quote!(#name::call::<#types>)
    }

    /// A statement that compiles only if a safe function needs no `unsafe` to be called, which one
    /// with `#[target_feature]` does.
    pub fn assert_safe_to_call(&self) -> TokenStream {
        let (signature, callee) = (&self.function.sig, self.callee());
        let inputs = signature.inputs.iter().map(|_| quote!(_));
        match signature.unsafety {
            None => quote!(let _: fn(#(#inputs),*) -> _ = #callee;),
            Some(_) => quote!(),
        }
    }

    fn type_parameters(&self) -> TokenStream {
        let names = self.options.lists.iter().map(|list| &list.parameter);
        quote!(#(#names,)*)
    }

    /// The function's generics, held to the listed types.
    fn generics(&self) -> Generics {
        let (name, mut generics) = (&self.function.sig.ident, self.function.sig.generics.clone());
        for (n, List { parameter, group, .. }) in self.options.lists.iter().enumerate() {
            generics.make_where_clause().predicates.push(match group {
                Some(group) => parse_quote!(#parameter: ::warpwise_gpu::#group),
                None => parse_quote!(#parameter: ::warpwise_gpu::__private::Listed<#name, #n>),
            });
        }
        generics
    }

    /// Every choice of one type from each list, the last list varying fastest.
    fn instances(&self) -> Vec<Vec<&Member>> {
        self.options.lists.iter().fold(vec![vec![]], |chosen, list| {
            let extend = |chosen: &Vec<_>, member| [chosen.as_slice(), &[member]].concat();
            chosen.iter().flat_map(|c| list.members.iter().map(move |m| extend(c, m))).collect()
        })
    }

    /// Tells this function from others of its name, alike in the host's build and the device's.
    fn fingerprint(&self) -> u64 {
        let (span, mut hasher) = (self.function.sig.ident.span().unwrap(), DefaultHasher::new());
        let file = span.file();
        (file.rsplit(['/', '\\']).next(), span.line(), span.column()).hash(&mut hasher);
        std::env::var("CARGO_PKG_VERSION").ok().hash(&mut hasher);
        self.function.sig.to_token_stream().to_string().hash(&mut hasher);
        self.function.block.to_token_stream().to_string().hash(&mut hasher);
        (self.options.max_threads, self.options.exact_threads).hash(&mut hasher);
        hasher.finish()
    }

    /// For each of `instances`, the index of the one whose PTX entry it uses.
    fn representatives(&self, instances: &[Vec<&Member>]) -> Vec<usize> {
        let names: Vec<Option<Vec<_>>> =
            instances.iter().map(|types| types.iter().map(|it| it.name).collect()).collect();
        let shared = |index: usize| {
            let wanted = self.options.sharing?.representative(names[index].as_ref()?);
            names.iter().position(|names| names.as_ref().is_some_and(|names| *names == wanted))
        };
        (0..instances.len()).map(|index| shared(index).unwrap_or(index)).collect()
    }

    /// The PTX names of `instances`: `crate_function_types_hash`.
    fn symbols(&self, instances: &[Vec<&Member>]) -> Vec<String> {
        let (fingerprint, name) = (self.fingerprint(), &self.function.sig.ident);
        let owner = std::env::var("CARGO_CRATE_NAME").unwrap_or_default();
        let symbol = |(index, instance): (usize, &Vec<&Member>)| {
            let types = instance.iter().map(|member| member.ty.to_token_stream().to_string());
            let types = types.collect::<Vec<_>>().join(" ").replace("warpwise_gpu", "");
            let text = format!("{owner} {name} {types} {:08x}", fingerprint as u32 ^ index as u32);
            let words = text.split(|c: char| !c.is_ascii_alphanumeric());
            words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_")
        };
        instances.iter().enumerate().map(symbol).collect()
    }

    pub fn expand(&self, expansion: Expansion) -> TokenStream {
        let Expansion { entry, marker, parameters, mut directives } = expansion;
        let Marker { unsafety, name: marker, items: marker_items } = marker;
        let is_routine = self.options.is_routine;
        if self.options.precompile {
            directives += " precompile";
        }
        if is_routine {
            directives += " routine";
        }
        let (private, types) = (quote!(::warpwise_gpu::__private), self.type_parameters());
        let ItemFn { attrs, vis, sig, block } = &self.function;
        let (name, label) = (&sig.ident, sig.ident.to_string());
        let (docs, attrs): (Vec<_>, Vec<_>) = attrs.iter().partition(|a| a.path().is_ident("doc"));
        let inline = attrs.iter().all(|a| !a.path().is_ident("inline")).then(|| quote!(#[inline]));
        let call = syn::Signature { ident: syn::Ident::new("call", name.span()), ..sig.clone() };
        // The function's `# Safety` section is on the handle, with the rest of its documentation.
        let safety = sig.unsafety.map(|_| quote!(#[allow(clippy::missing_safety_doc)]));
        let generics = self.generics();
        let (declared, _, bounds) = generics.split_for_impl();

        let (mut listed, mut choose) = (TokenStream::new(), TokenStream::new());
        for (n, List { parameter, group, members }) in self.options.lists.iter().enumerate() {
            let (count, each) = (members.len(), members.iter().map(|member| &member.ty));
            let position = if group.is_some() {
                quote!(#private::index_of::<#parameter>(&[#(#private::scalar_id::<#each>()),*]))
            } else {
                let positions = 0..count;
                listed.extend(quote! {
                    #(impl #private::Listed<#name, #n> for #each { const INDEX: usize = #positions; })*
                });
                quote!(<#parameter as #private::Listed<#name, #n>>::INDEX)
            };
            choose.extend(quote!(let __index = __index * #count + #position;));
        }
        let instances = self.instances();
        let (symbols, representatives) =
            (self.symbols(&instances), self.representatives(&instances));
        let with_entries = (0..instances.len()).filter(|&index| representatives[index] == index);
        let entries = with_entries.map(|index| {
            let (symbol, types) = (&symbols[index], instances[index].iter().map(|it| &it.ty));
            quote!(::warpwise_gpu::__entry!(#symbol, #name, (#(#types,)*));)
        });
        let symbols = representatives.iter().map(|&index| &symbols[index]);
        let indices = (0..parameters.len()).map(syn::Index::from);

        quote! {
            #(#docs)*
            #[allow(non_camel_case_types)]
            #[derive(Clone, Copy, Debug)]
            #vis struct #name;

            impl #name {
                /// The function itself, to call from other code.
                #safety
                #(#attrs)*
                #inline
                #[allow(clippy::too_many_arguments)]
                #vis #call #block
            }

            #listed

            unsafe impl #declared #private::Entry<(#types)> for #name #bounds {
                const NAME: &'static str = #label;
                const DEFINITION: (&'static str, u32, u32) =
                    (::core::file!(), ::core::line!(), ::core::column!());
                const PARAMETERS: &'static [#private::Parameter] = &[#(#parameters),*];
                const IS_ROUTINE: bool = #is_routine;
                const SYMBOL: &'static str = {
                    let __index = 0;
                    #choose
                    [#(#symbols),*][__index]
                };

                ::warpwise_gpu::__annotate!(#directives, (#types), [#(#indices)*]);

                #entry
            }

            #unsafety impl #declared #private::#marker<(#types)> for #name #bounds { #marker_items }

            #(#entries)*
        }
    }
}
