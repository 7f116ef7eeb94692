//! The entries of PTX from any compiler, and the sizes of their parameters.
//!
//! It reads only text that the driver has accepted. Drivers before 12.4 cannot report these sizes.

/// One `.entry`.
#[derive(Debug, PartialEq)]
pub struct Signature {
    pub name: String,
    /// The bytes of each parameter, or `None` if one is opaque, as a texture is.
    pub sizes: Option<Vec<usize>>,
}

pub fn signatures(ptx: &str) -> Vec<Signature> {
    let (mut tokens, mut found) = (tokens(ptx).peekable(), Vec::new());
    while let Some(name) = tokens.find(|token| *token == ".entry").and_then(|_| tokens.next()) {
        let list: Vec<_> = match tokens.next_if_eq(&"(") {
            Some(_) => tokens.by_ref().take_while(|token| *token != ")").collect(),
            None => Vec::new(),
        };
        let parameters = list.split(|token| *token == ",").filter(|tokens| !tokens.is_empty());
        found.push(Signature { name: name.into(), sizes: parameters.map(size).collect() });
    }
    found
}

/// The bytes of a declaration such as `.param .align 8 .b8 name[16]`.
fn size(declaration: &[&str]) -> Option<usize> {
    let element = declaration.iter().find_map(|token| type_size(token))?;
    let lengths = declaration.windows(2).filter_map(|pair| match pair {
        ["[", length] => Some(number(length)),
        [_, vector] => vector.strip_prefix(".v").map(number),
        _ => None,
    });
    lengths.chain([Some(element)]).product()
}

fn type_size(token: &str) -> Option<usize> {
    let bits = [".bf", ".b", ".f", ".s", ".u"].iter().find_map(|kind| token.strip_prefix(kind))?;
    let bits: usize =
        bits.split('x').map(|factor| factor.parse::<usize>().ok()).product::<Option<_>>()?;
    Some(bits / 8)
}

/// An integer as C writes it.
fn number(token: &str) -> Option<usize> {
    let (digits, radix) = match token.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&token[2..], 16),
        [b'0', b'b' | b'B', ..] => (&token[2..], 2),
        [b'0', ..] => (token, 8),
        _ => (token, 10),
    };
    usize::from_str_radix(digits.trim_end_matches('U'), radix).ok()
}

/// Directives, names, numbers and single signs, without comments and strings.
fn tokens(mut rest: &str) -> impl Iterator<Item = &str> {
    let is_word = |c: char| c.is_ascii_alphanumeric() || "_$%".contains(c);
    let skipped = [("//", "\n"), ("/*", "*/"), ("\"", "\"")];
    std::iter::from_fn(move || {
        rest = rest.trim_start();
        while let Some((start, end)) = skipped.iter().find(|(start, _)| rest.starts_with(start)) {
            rest = rest[start.len()..].split_once(end)?.1.trim_start();
        }
        let first = rest.chars().next()?;
        let after = &rest[first.len_utf8()..];
        let after =
            if first == '.' || is_word(first) { after.trim_start_matches(is_word) } else { after };
        let token = &rest[..rest.len() - after.len()];
        rest = after;
        Some(token)
    })
}

#[cfg(test)]
mod tests {
    use super::signatures;

    #[test]
    fn sizes_are_read_however_the_text_is_laid_out() {
        let ptx = "// .entry commented(.param .u8 a)\r\n.file 1 \"/* .entry quoted.cu\"
            .func (.param .b32 r) helper(.param .b64 x) { ret; }
            .visible .entry _Z3addPf$1(.param .u64 .ptr .global .align 16 a, /* , */ .param.f32 b,
                .param .align 8 .b8 c[24], .param .b16 d[0x2][010], .param .v2 .f32 e,
                .param .f16x2 f, .param .bf16 g) .maxntid 32, 1, 1 { ret; }
            .entry empty() { ret; } .entry bare { ret; } .entry textured(.param .texref t) { ret; }";
        let found = signatures(ptx).into_iter().map(|entry| (entry.name, entry.sizes));
        let expected = [
            ("_Z3addPf$1", Some(vec![8, 4, 24, 32, 8, 4, 2])),
            ("empty", Some(vec![])),
            ("bare", Some(vec![])),
            ("textured", None),
        ];
        assert_eq!(Vec::from_iter(found), expected.map(|(name, sizes)| (name.into(), sizes)));
    }
}
