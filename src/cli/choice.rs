//! An argument that is one of a few words, which help lists and a shell completes.

use std::str::FromStr;

use canopy_protocol::Error;
use clap::builder::{PossibleValuesParser, TypedValueParser};

pub fn one_of<T>(
    all: &[T],
    word: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> + use<T>
where
    T: Copy + FromStr<Err = Error> + Send + Sync + 'static,
{
    PossibleValuesParser::new(all.iter().copied().map(word)).try_map(|word| word.parse())
}
