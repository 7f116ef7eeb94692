//! Running the command, and its files.

use npyz::{AutoSerialize, Deserialize, NpyFile, WriterBuilder};
use std::fs::File;
use std::io::{BufReader, BufWriter};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

/// The command. A bundle says where it is with `WARPWISE_BINARY`.
pub fn binary() -> PathBuf {
    let path = std::env::var("WARPWISE_BINARY").unwrap_or(env!("CARGO_BIN_EXE_warpwise").into());
    std::path::absolute(path).unwrap()
}

pub fn warpwise(arguments: &[&str]) -> Output {
    Command::new(binary()).args(arguments).output().unwrap()
}

/// Runs a shell script in `folder`, in which `warpwise` is the command.
#[cfg(unix)]
pub fn shell(folder: &Path, script: &str) -> Output {
    let script = format!("warpwise() {{ \"$BINARY\" \"$@\"; }}; {script}");
    let mut shell = Command::new("sh");
    shell.args(["-c", &script]).env("BINARY", binary()).current_dir(folder).output().unwrap()
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into()
}

pub fn write_npy<T: AutoSerialize + Copy>(path: &Path, shape: &[u64], values: &[T]) {
    let options = npyz::WriteOptions::new().default_dtype().shape(shape);
    let mut writer =
        options.writer(BufWriter::new(File::create(path).unwrap())).begin_nd().unwrap();
    writer.extend(values.iter().copied()).unwrap();
    writer.finish().unwrap();
}

/// The shape and the values.
pub fn read_npy<T: Deserialize>(path: &Path) -> (Vec<u64>, Vec<T>) {
    let file = NpyFile::new(BufReader::new(File::open(path).unwrap())).unwrap();
    (file.shape().to_vec(), file.into_vec().unwrap())
}
