//! The instantiations of a generic function, and the PTX entry of each.

use crate::options::{List, Member, Options};
use quote::ToTokens;
use std::hash::{DefaultHasher, Hash, Hasher};
use syn::ItemFn;

/// Every choice of one member from each list, the last list varying fastest.
pub fn choices<'a>(lists: impl IntoIterator<Item = &'a List>) -> Vec<Vec<&'a Member>> {
    lists.into_iter().fold(vec![vec![]], |chosen, list| {
        let extend = |chosen: &Vec<_>, member| [chosen.as_slice(), &[member]].concat();
        chosen.iter().flat_map(|c| list.members.iter().map(move |m| extend(c, m))).collect()
    })
}

/// For each of `instances`, the index of the one whose PTX entry it uses.
pub fn representatives(options: &Options, instances: &[Vec<&Member>]) -> Vec<usize> {
    let names: Vec<Option<Vec<_>>> =
        instances.iter().map(|types| types.iter().map(|it| it.name).collect()).collect();
    let shared = |index: usize| {
        let wanted = options.sharing?.representative(names[index].as_ref()?);
        names.iter().position(|names| names.as_ref().is_some_and(|names| *names == wanted))
    };
    (0..instances.len()).map(|index| shared(index).unwrap_or(index)).collect()
}

/// The PTX names of `instances`: `crate_function_arguments_hash`.
pub fn symbols(function: &ItemFn, options: &Options, instances: &[Vec<&Member>]) -> Vec<String> {
    let (fingerprint, name) = (fingerprint(function, options), &function.sig.ident);
    let owner = std::env::var("CARGO_CRATE_NAME").unwrap_or_default();
    let symbol = |(index, instance): (usize, &Vec<&Member>)| {
        let types = instance.iter().map(|member| member.argument.to_token_stream().to_string());
        let types = types.collect::<Vec<_>>().join(" ").replace("warpwise_gpu", "");
        let text = format!("{owner} {name} {types} {:08x}", fingerprint as u32 ^ index as u32);
        let words = text.split(|c: char| !c.is_ascii_alphanumeric());
        words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_")
    };
    instances.iter().enumerate().map(symbol).collect()
}

/// Tells a function from others of its name, alike in the host's build and the device's.
fn fingerprint(function: &ItemFn, options: &Options) -> u64 {
    let (span, mut hasher) = (function.sig.ident.span().unwrap(), DefaultHasher::new());
    let file = span.file();
    (file.rsplit(['/', '\\']).next(), span.line(), span.column()).hash(&mut hasher);
    std::env::var("CARGO_PKG_VERSION").ok().hash(&mut hasher);
    function.sig.to_token_stream().to_string().hash(&mut hasher);
    function.block.to_token_stream().to_string().hash(&mut hasher);
    (options.threads.least().to_string(), options.threads.most().to_string()).hash(&mut hasher);
    // The host's plan must suit the way that the GPU takes the elements.
    options.is_adjacent.hash(&mut hasher);
    options.consumers.iter().for_each(|it| it.to_string().hash(&mut hasher));
    hasher.finish()
}
