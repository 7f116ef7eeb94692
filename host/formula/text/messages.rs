//! Names in error messages: quoting them, and suggesting the one that was meant.

/// The most characters of a name that are quoted or compared.
const LONGEST: usize = 40;

/// The name in backquotes, cut short if it is long.
pub fn quoted(name: &str) -> String {
    match name.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("`{}…`", &name[..end]),
        None => format!("`{name}`"),
    }
}

/// A clause that suggests the `known` name with the least edit distance from `name`. It is empty if
/// none is known.
pub fn nearest<'a>(name: &str, what: &str, known: impl Iterator<Item = &'a str>) -> String {
    let start = |name: &str| name.chars().take(LONGEST).collect::<String>().to_lowercase();
    let name = start(name);
    let distance = |known: &str| strsim::osa_distance(&name, &start(known));
    let best = known.min_by_key(|known| (distance(known), known.len(), *known));
    best.map(|best| format!("; the nearest {what} is {}", quoted(best))).unwrap_or_default()
}
