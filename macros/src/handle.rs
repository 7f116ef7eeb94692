//! What both attributes make of a function: a handle type, a CPU entry, and a PTX entry for each
//! instantiation.
//!
//! A function's const parameters become the handle's own, so that a caller writes `matmul::<32>`.
//! Its type parameters stay with `call`, and are inferred from a launch's arguments.

use crate::instances::{choices, representatives, symbols};
use crate::options::{List, Member, Options};
use crate::outline;
use crate::parameter::{Parameter, nested};
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::{Error, GenericParam, Generics, Ident, ItemFn, Result, parse_quote};

pub struct Handle {
    pub function: ItemFn,
    /// Its `lists` have moved to the next two fields.
    pub options: Options,
    /// The list of each const parameter, in order.
    constants: Vec<List>,
    /// The list of each type parameter, in order.
    types: Vec<List>,
}

/// One impl of `Entry`. A broadcast has one of its own, and one for each of its consumers.
pub struct Expansion {
    /// The items of the `Entry` impl, but for its names.
    pub entry: TokenStream,
    pub marker: Marker,
    /// A `Parameter` constant for each parameter and result that has a layout.
    pub descriptions: Vec<TokenStream>,
    pub fusion: Option<Fusion>,
}

/// What makes an entry feed a consumer.
pub struct Fusion {
    /// The consumer's place among the function's.
    pub number: usize,
    pub consumer: TokenStream,
    /// The trait that it must implement.
    pub bound: TokenStream,
}

/// The argument of `Entry`, given a function's type arguments.
fn entry_argument(types: TokenStream, fusion: Option<&Fusion>) -> TokenStream {
    match fusion {
        Some(Fusion { consumer, .. }) => quote!(warpwise_gpu::__private::Fed<(#types), #consumer>),
        None => quote!((#types)),
    }
}

/// The impl of the trait that gives the handle its methods on the host.
pub struct Marker {
    pub unsafety: TokenStream,
    pub name: TokenStream,
    pub items: TokenStream,
}

impl Handle {
    pub fn parse(options: proc_macro::TokenStream, item: proc_macro::TokenStream) -> Result<Self> {
        let is_large = outline::is_large(item.clone().into());
        let mut options: Options = syn::parse(options)?;
        let mut function: ItemFn = syn::parse(item)?;
        if is_large {
            outline::cut(&mut function);
        }
        let signature = &function.sig;
        if signature.asyncness.is_some() || signature.abi.is_some() {
            let why = "this must be a plain `fn`: not `async` or `extern`";
            return Err(Error::new_spanned(signature, why));
        }
        let mut given = std::mem::take(&mut options.lists);
        let (mut constants, mut types) = (vec![], vec![]);
        for parameter in &signature.generics.params {
            let (ident, lists, what, example) = match parameter {
                GenericParam::Type(it) => (&it.ident, &mut types, "types", "f32, f64"),
                GenericParam::Const(it) => (&it.ident, &mut constants, "values", "16, 32"),
                GenericParam::Lifetime(_) => {
                    let why =
                        "a parameter lives for one launch: remove the lifetime, or write `'_`";
                    return Err(Error::new_spanned(parameter, why));
                }
            };
            let Some(at) = given.iter().position(|list| list.parameter == *ident) else {
                let why = format!("list the {what} for `{ident}`, as in `{ident} = [{example}]`");
                return Err(Error::new(ident.span(), why));
            };
            lists.push(given.remove(at));
        }
        match given.first() {
            Some(List { parameter, .. }) => {
                Err(Error::new(parameter.span(), "the function has no such generic parameter"))
            }
            None => Ok(Self { function, options, constants, types }),
        }
    }

    pub fn parameters(&self) -> Result<Vec<Parameter<'_>>> {
        self.function.sig.inputs.iter().map(Parameter::parse).collect()
    }

    /// The path of the function, with its type arguments.
    pub fn callee(&self) -> TokenStream {
        let types = self.type_parameters();
        quote!(Self::call::<#types>)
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
        let names = self.types.iter().map(|list| &list.parameter);
        quote!(#(#names,)*)
    }

    /// The handle's type, with its const parameters.
    fn own_type(&self) -> TokenStream {
        let (name, constants) = (&self.function.sig.ident, self.constants.iter());
        let constants = constants.map(|list| &list.parameter);
        quote!(#name<#(#constants),*>)
    }

    /// The handle's type, with these const arguments.
    fn type_with(&self, constants: &[&Member]) -> TokenStream {
        let (name, constants) = (&self.function.sig.ident, constants.iter().map(|it| &it.argument));
        quote!(#name<#(#constants),*>)
    }

    /// The type that stands for the function in `Listed`, whatever its const arguments.
    fn list_owner(&self) -> TokenStream {
        self.type_with(&choices(&self.constants)[0])
    }

    /// The function's generics, held to the listed types and values.
    fn generics(&self) -> Generics {
        let (private, owner) = (quote!(warpwise_gpu::__private), self.list_owner());
        let mut generics = self.function.sig.generics.clone();
        let predicates = &mut generics.make_where_clause().predicates;
        for (n, List { parameter, group, .. }) in self.types.iter().enumerate() {
            predicates.push(match group {
                Some(group) => parse_quote!(#parameter: warpwise_gpu::#group),
                None => parse_quote!(#parameter: #private::Listed<#owner, #n>),
            });
        }
        if !self.constants.is_empty() {
            predicates.push(parse_quote!(Self: #private::ListedConstants));
        }
        generics
    }

    /// The impls that number the members of the lists, and the statements that set `__index` to the
    /// number of the instantiation.
    fn numbering(&self) -> (TokenStream, TokenStream) {
        let (private, owner) = (quote!(warpwise_gpu::__private), self.list_owner());
        let (mut impls, mut statements) = (TokenStream::new(), quote!(let __index = 0;));
        if !self.constants.is_empty() {
            for (index, constants) in choices(&self.constants).iter().enumerate() {
                let handle = self.type_with(constants);
                impls.extend(quote! {
                    impl #private::ListedConstants for #handle { const INDEX: usize = #index; }
                });
            }
            statements = quote!(let __index = <Self as #private::ListedConstants>::INDEX;);
        }
        for (n, List { parameter, group, members }) in self.types.iter().enumerate() {
            let (count, each) = (members.len(), members.iter().map(|member| &member.argument));
            let position = if group.is_some() {
                quote!(#private::index_of::<#parameter>(&[#(#private::scalar_id::<#each>()),*]))
            } else {
                let positions = 0..count;
                impls.extend(quote! {
                    #(impl #private::Listed<#owner, #n> for #each { const INDEX: usize = #positions; })*
                });
                quote!(<#parameter as #private::Listed<#owner, #n>>::INDEX)
            };
            statements.extend(quote!(let __index = __index * #count + #position;));
        }
        (impls, statements)
    }

    /// The PTX entries, and the name of the one that each instantiation uses.
    fn entries(&self, fusion: Option<&Fusion>) -> (Vec<TokenStream>, Vec<String>) {
        let instances = choices(self.constants.iter().chain(&self.types));
        let mut symbols = symbols(&self.function, &self.options, &instances);
        if let Some(Fusion { number, .. }) = fusion {
            symbols.iter_mut().for_each(|symbol| *symbol += &format!("_fused{number}"));
        }
        let representatives = representatives(&self.options, &instances);
        let is_wanted = fusion.is_some() || !self.options.is_only_fused;
        let with_entries =
            (0..instances.len()).filter(|&index| is_wanted && representatives[index] == index);
        let entries = with_entries.map(|index| {
            let (constants, types) = instances[index].split_at(self.constants.len());
            let (symbol, handle) = (&symbols[index], self.type_with(constants));
            let types = types.iter().map(|it| &it.argument);
            let argument = entry_argument(quote!(#(#types,)*), fusion);
            quote!(warpwise_gpu::__entry!(#symbol, #handle, #argument);)
        });
        (entries.collect(), representatives.iter().map(|&index| symbols[index].clone()).collect())
    }

    /// `Entry::annotate`, which tells the builder the options, and the layouts of `count` parameters.
    fn annotation(&self, count: usize, fusion: Option<&Fusion>) -> TokenStream {
        let Options { threads, min_blocks, precompile, fma, is_routine, .. } = &self.options;
        let (mut words, mut size) = (String::new(), TokenStream::new());
        let most = match fusion {
            Some(Fusion { consumer, bound, .. }) => Some(quote!(<#consumer as #bound>::THREADS.1)),
            None => (!threads.lengths().is_empty()).then(|| threads.most()),
        };
        if let Some(most) = most {
            words += " .maxntid {threads}";
            size = quote!(, #most);
        }
        words.extend(min_blocks.map(|blocks| format!(" .minnctapersm {blocks}")));
        let flags = [(precompile, " precompile"), (fma, " fma"), (is_routine, " routine")];
        words.extend(flags.iter().filter(|(is_set, _)| **is_set).map(|(_, word)| *word));
        let argument = entry_argument(self.type_parameters(), fusion);
        let indices = (0..count).map(syn::Index::from);
        quote!(warpwise_gpu::__annotate!(#words, #argument, [#(#indices)*] #size);)
    }

    /// The handle, and the function as its method `call`.
    fn definition(&self) -> TokenStream {
        let ItemFn { attrs, vis, sig, block } = &self.function;
        let (name, own_type) = (&sig.ident, self.own_type());
        let (docs, attrs): (Vec<_>, Vec<_>) = attrs.iter().partition(|a| a.path().is_ident("doc"));
        let inline = attrs.iter().all(|a| !a.path().is_ident("inline")).then(|| quote!(#[inline]));
        let mut call = syn::Signature { ident: Ident::new("call", name.span()), ..sig.clone() };
        call.generics.params =
            sig.generics.type_params().cloned().map(GenericParam::Type).collect();
        let constants: Vec<_> = sig.generics.const_params().collect();
        // The function's `# Safety` section is on the handle, with the rest of its documentation.
        let safety = sig.unsafety.map(|_| quote!(#[allow(clippy::missing_safety_doc)]));
        quote! {
            #(#docs)*
            #[allow(non_camel_case_types)]
            #[derive(Clone, Copy, Debug)]
            #vis struct #name<#(#constants),*>;

            impl<#(#constants),*> #own_type {
                /// The function itself, to call from other code.
                #safety
                #(#attrs)*
                #inline
                #[allow(clippy::too_many_arguments)]
                #vis #call #block
            }
        }
    }

    /// The impl of `HasNames`, with an empty type for each of `names`.
    fn name_types(&self, names: &[String]) -> TokenStream {
        let names = if self.options.is_unnamed { &[] } else { names };
        let mut types: Vec<Ident> = vec![];
        for (name, number) in names.iter().zip(1_usize..) {
            // A pattern is no name, and hygiene lets a macro give two parameters the same one.
            let word = name.strip_prefix("r#").unwrap_or(name);
            let is_name = word != "_" && word.chars().all(|c| c == '_' || c.is_alphanumeric());
            // It is raw because it may be a keyword in this crate's edition.
            let ident = is_name.then(|| Ident::new_raw(word, Span::call_site()));
            let ident = ident.filter(|ident| !types.contains(ident));
            types.push(ident.unwrap_or_else(|| format_ident!("__number_{number}")));
        }
        let module = if self.function.sig.ident == "parameter" { "argument" } else { "parameter" };
        let module = Ident::new(module, Span::call_site());
        let list = nested(&types.iter().map(|it| quote!(#module::#it)).collect::<Vec<_>>());
        let (constants, own_type) = (self.function.sig.generics.const_params(), self.own_type());
        quote! {
            const _: () = {
                #[doc(hidden)]
                #[allow(non_camel_case_types)]
                pub mod #module { #(pub enum #types {})* }

                impl<#(#constants),*> warpwise_gpu::__private::HasNames for #own_type {
                    type Names = #list;
                }
            };
        }
    }

    /// `names` has the parameter of each node in the list of arguments.
    pub fn expand(&self, names: &[String], expansions: Vec<Expansion>) -> TokenStream {
        let (definition, name_types) = (self.definition(), self.name_types(names));
        let (listed, choose) = self.numbering();
        let entries = expansions.into_iter().map(|expansion| self.entry(expansion, &choose));
        quote!(#definition #name_types #listed #(#entries)*)
    }

    /// `choose` sets `__index` to the number of the instantiation.
    fn entry(&self, expansion: Expansion, choose: &TokenStream) -> TokenStream {
        let Expansion { entry, marker, descriptions, fusion } = expansion;
        let Marker { unsafety, name: marker, items: marker_items } = marker;
        let (private, types) = (quote!(warpwise_gpu::__private), self.type_parameters());
        let (label, is_routine) = (self.function.sig.ident.to_string(), self.options.is_routine);
        let is_built_in = std::env::var("CARGO_CRATE_NAME").is_ok_and(|it| it == "warpwise_gpu");
        let (mut generics, own_type) = (self.generics(), self.own_type());
        let mut marker_arguments = quote!((#types));
        if let Some(Fusion { consumer, bound, .. }) = &fusion {
            generics.make_where_clause().predicates.push(parse_quote!(#consumer: #bound));
            marker_arguments.extend(quote!(, #consumer));
        }
        let (declared, _, bounds) = generics.split_for_impl();
        let argument = entry_argument(types, fusion.as_ref());
        let (entries, symbols) = self.entries(fusion.as_ref());
        let annotation = self.annotation(descriptions.len(), fusion.as_ref());

        quote! {
            unsafe impl #declared #private::Entry<#argument> for #own_type #bounds {
                const NAME: &'static str = #label;
                const DEFINITION: (&'static str, u32, u32) =
                    (::core::file!(), ::core::line!(), ::core::column!());
                const PARAMETERS: &'static [#private::Parameter] = &[#(#descriptions),*];
                const IS_BUILT_IN: bool = #is_built_in;
                const IS_ROUTINE: bool = #is_routine;
                const SYMBOL: &'static str = {
                    #choose
                    [#(#symbols),*][__index]
                };

                #annotation
                #entry
            }

            #unsafety impl #declared #private::#marker<#marker_arguments> for #own_type #bounds { #marker_items }

            #(#entries)*
        }
    }
}
