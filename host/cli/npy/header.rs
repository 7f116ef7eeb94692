//! The header: a magic string, a version, a length, and then a Python dictionary such as
//! `{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }`.

use super::dtype::Dtype;
use super::literal::{Token, tokens};
use anyhow::{Context, Result, bail, ensure};
use std::io::Read;

const MAGIC: &[u8] = b"\x93NUMPY";
/// The longest dictionary that is read, in bytes.
const LONGEST: u64 = 1 << 20;
/// The elements start at a multiple of this.
const ALIGNMENT: usize = 64;

const DAMAGED: &str = "its header is damaged";
const TRUNCATED: &str = "it is truncated inside its header";

#[derive(Debug, PartialEq)]
pub struct Header {
    pub dtype: Dtype,
    pub is_fortran_order: bool,
    pub shape: Vec<usize>,
}

impl Header {
    /// The header, and the bytes that it takes.
    pub fn read(reader: &mut impl Read) -> Result<(Self, u64)> {
        let mut next = |len| {
            let mut bytes = Vec::new();
            reader.take(len).read_to_end(&mut bytes).map(|_| bytes)
        };
        let start = next(8)?;
        let width = match (start.strip_prefix(MAGIC), &start[..]) {
            (Some([1, 0]), _) => 2,
            (Some([2 | 3, 0]), _) => 4,
            (Some([major, minor]), _) => {
                bail!("it has version {major}.{minor} of the format, and 3.0 is the latest known")
            }
            (_, []) => bail!("it is empty"),
            (_, [b'P', b'K', ..]) => {
                bail!(
                    "it is an .npz archive: save one array with `numpy.save`, or give it to `eval --inputs`"
                )
            }
            (rest, _) if rest.is_some() || MAGIC.starts_with(&start) => bail!(TRUNCATED),
            _ => bail!("it is not an .npy file"),
        };
        let len = next(width)?;
        ensure!(len.len() as u64 == width, TRUNCATED);
        let len = len.iter().rev().fold(0, |len, byte| len << 8 | u64::from(*byte));
        ensure!(len <= LONGEST, "its header claims to be {len} bytes long");
        let text = next(len)?;
        ensure!(text.len() as u64 == len, TRUNCATED);
        Ok((Self::parse(&text)?, 8 + width + len))
    }

    /// As in Python, the last value of a key counts. Unknown keys are ignored.
    fn parse(text: &[u8]) -> Result<Self> {
        let tokens = tokens(text).context(DAMAGED)?;
        let Some((b'{', entries)) = items(&tokens) else { bail!("{DAMAGED}: it is no dictionary") };
        let field = |name: &str| {
            let value = entries.iter().rev().find_map(|entry| match entry {
                [Token::Text(key), Token::Colon, value @ ..] if key == name => Some(value),
                _ => None,
            });
            value.with_context(|| format!("{DAMAGED}: it has no `{name}`"))
        };
        let dtype = dtype(field("descr")?)?;
        let &[Token::Bool(is_fortran_order)] = field("fortran_order")? else {
            bail!("{DAMAGED}: `fortran_order` is neither True nor False");
        };
        let (_, lengths) = items(field("shape")?)
            .filter(|(bracket, _)| *bracket != b'{')
            .with_context(|| format!("{DAMAGED}: its shape is no tuple"))?;
        let shape = lengths.into_iter().map(length).collect::<Result<_>>()?;
        Ok(Self { dtype, is_fortran_order, shape })
    }

    /// In version 1.0 of the format, or 2.0 if it is too long for that.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let dtype = self.dtype;
        let order = if self.is_fortran_order { "True" } else { "False" };
        let shape: String = self.shape.iter().map(|len| format!("{len}, ")).collect();
        let text =
            format!("{{'descr': '{dtype}', 'fortran_order': {order}, 'shape': ({shape}), }}");
        let padded_len =
            |before: usize| (before + text.len() + 1).next_multiple_of(ALIGNMENT) - before;
        let mut bytes = match u16::try_from(padded_len(10)) {
            Ok(len) => [MAGIC, &[1, 0], &len.to_le_bytes()].concat(),
            Err(_) => [MAGIC, &[2, 0], &u32::try_from(padded_len(12))?.to_le_bytes()].concat(),
        };
        let end = bytes.len() + padded_len(bytes.len());
        bytes.extend(text.as_bytes());
        bytes.resize(end - 1, b' ');
        bytes.push(b'\n');
        Ok(bytes)
    }
}

/// If `tokens` are one pair of brackets: the opening one, and the items between its commas.
fn items(tokens: &[Token]) -> Option<(u8, Vec<&[Token]>)> {
    let [Token::Open(bracket), inside @ .., Token::Close] = tokens else { return None };
    let (mut items, mut start, mut depth) = (Vec::new(), 0, 0_usize);
    for (at, token) in inside.iter().enumerate() {
        match token {
            Token::Open(_) => depth += 1,
            Token::Close => depth = depth.checked_sub(1)?,
            Token::Comma if depth == 0 => {
                items.push(&inside[start..at]);
                start = at + 1;
            }
            _ => {}
        }
    }
    items.extend(Some(&inside[start..]).filter(|last| !last.is_empty()));
    Some((*bracket, items))
}

fn dtype(tokens: &[Token]) -> Result<Dtype> {
    match tokens {
        [Token::Text(text)] => Dtype::parse(text),
        [Token::Open(b'['), ..] => bail!("it holds records, not numbers: save each field apart"),
        [Token::Open(b'('), ..] => bail!("it holds records or subarrays, not numbers"),
        _ => bail!("{DAMAGED}: `descr` is no type"),
    }
}

/// The length of an axis: an integer, or a sum of them.
fn length(tokens: &[Token]) -> Result<usize> {
    let not_integer = || anyhow::anyhow!("{DAMAGED}: a length in its shape is no integer");
    let mut sum = 0_i128;
    // The sign of the next integer. There is none straight after an integer.
    let mut sign = Some(1);
    for token in tokens {
        sign = match (token, sign) {
            (Token::Plus, _) => Some(sign.unwrap_or(1)),
            (Token::Minus, _) => Some(-sign.unwrap_or(1)),
            (Token::Integer(value), Some(sign)) => {
                let exact = sum.checked_add(sign * value).filter(|_| *value != i128::MAX);
                sum = exact.context("a length in its shape overflows")?;
                None
            }
            (Token::Open(_), _) => bail!("{DAMAGED}: its shape is too deeply nested"),
            _ => return Err(not_integer()),
        };
    }
    ensure!(sign.is_none(), not_integer());
    ensure!(sum >= 0, "its shape has the negative length {sum}");
    usize::try_from(sum).ok().context("a length in its shape overflows")
}

#[cfg(test)]
mod tests;
