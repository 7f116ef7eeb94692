//! An input that is given as a number.

use warpwise::formula::Input;

/// An integer stays one, so that the formula can refuse it if it would be rounded.
pub fn number(text: &str) -> Option<Input<'static>> {
    let text = text.trim();
    let integer =
        text.parse::<i64>().map(Input::from).or_else(|_| text.parse::<u64>().map(Input::from));
    integer.ok().filter(|_| text != "-0").or_else(|| text.parse::<f64>().ok().map(Input::from))
}

/// Whether this is an integer that is too long for [`number`] to keep as one, and would be rounded.
pub fn is_long_and_inexact(text: &str) -> bool {
    let digits = text.strip_prefix(['+', '-']).unwrap_or(text).trim_start_matches('0');
    let is_long = text.parse::<i64>().is_err() && text.parse::<u64>().is_err();
    let is_rounded = digits.parse().is_ok_and(|value: f64| format!("{value:.0}") != digits);
    is_long && is_rounded && digits.bytes().all(|byte| byte.is_ascii_digit())
}
