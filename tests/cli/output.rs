//! What `-o` does with descriptors, links, permissions and signals.

use crate::support::{binary, read_npy, shell, text, write_npy};
use std::fs::{self, Permissions};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt, symlink};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, Stdio};
use tempfile::tempdir;

/// Writes the number 7 to the path that follows.
const SEVEN: &str = "warpwise eval 7 --device cpu -o";

fn names(folder: &Path) -> Vec<String> {
    let name = |entry: std::io::Result<fs::DirEntry>| entry.unwrap().file_name().into_string();
    let mut names: Vec<_> = fs::read_dir(folder).unwrap().map(|it| name(it).unwrap()).collect();
    names.sort();
    names
}

/// The standard output of a script that must succeed.
#[track_caller]
fn succeeds(folder: &Path, script: &str) -> Vec<u8> {
    let output = shell(folder, script);
    assert!(output.status.success(), "{script}: {}", text(&output.stderr));
    output.stdout
}

#[track_caller]
fn fails(folder: &Path, script: &str, cause: &str) {
    let output = shell(folder, script);
    assert_eq!(output.status.code(), Some(1), "{script}");
    assert!(text(&output.stderr).contains(cause), "{script}: {}", text(&output.stderr));
}

fn seven() -> Vec<u8> {
    succeeds(tempdir().unwrap().path(), &format!("{SEVEN} out.npy && cat out.npy"))
}

#[test]
fn an_open_file_is_appended_to() {
    let expected = [b"hello\n", &seven()[..], b"bye\n"].concat();
    // `stdout` is a link like `/dev/stdout`, which a faulty command run as root would replace.
    for path in ["-", "stdout", "/proc/self/fd/1", "/proc/thread-self/fd/1", "/dev/fd/1", "fds/5"] {
        for script in [
            format!("echo hello > log; {{ {SEVEN} {path} 5>&1; echo bye; }} >> log"),
            format!("{{ echo hello; {SEVEN} {path} 5>&1; echo bye; }} > log"),
            format!("echo hello > log; {{ {SEVEN} {path} 5>&1; echo bye; }} 1<> log"),
            format!("{{ echo hello; {SEVEN} {path} 5>&1; echo bye; }} | cat > log"),
        ] {
            let folder = tempdir().unwrap();
            let folder = folder.path();
            symlink("/proc/self/fd/1", folder.join("stdout")).unwrap();
            symlink("/dev/fd", folder.join("fds")).unwrap();
            succeeds(folder, &script);
            assert!(fs::read(folder.join("log")).unwrap() == expected, "{script}");
            assert!(folder.join("stdout").is_symlink());
            assert_eq!(names(folder), ["fds", "log", "stdout"], "{script}");
        }
    }
}

#[test]
fn a_descriptor_of_the_shell_or_of_a_deleted_file_is_appended_to() {
    let (folder, expected) = (tempdir().unwrap(), [b"hello\n", &seven()[..]].concat());
    for script in [
        format!("echo hello > log; exec 5>> log; ({SEVEN} /proc/$$/fd/5); cat log"),
        format!("echo hello > log; exec 5>> log 6< log; rm log; {SEVEN} /dev/fd/5; cat <&6"),
    ] {
        assert!(succeeds(folder.path(), &script) == expected, "{script}");
    }
}

#[test]
fn a_descriptor_that_cannot_be_written_is_an_error() {
    let folder = tempdir().unwrap();
    fails(folder.path(), &format!("{SEVEN} /dev/fd/7 7>&-"), "cannot write /dev/fd/7");
    fails(folder.path(), &format!("echo old > in; {SEVEN} /dev/fd/0 < in"), "cannot write");
    assert_eq!(fs::read(folder.path().join("in")).unwrap(), b"old\n");
}

#[test]
fn every_command_writes_to_standard_output() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    write_npy(&folder.join("i.npy"), &[3], &[1_i64, 0, 1]);
    for command in
        ["scatter --index i.npy --values i.npy --size 2", "histogram i.npy --bins 2 --range 0.5 1"]
    {
        succeeds(folder, &format!("warpwise {command} -o - > out.npy"));
        assert_eq!(read_npy(&folder.join("out.npy")), (vec![2], vec![0_i64, 2]));
    }
}

#[test]
fn a_link_is_written_through() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    succeeds(folder, "mkdir a b; ln -s a/second first; ln -s ../b/out.npy a/second");
    // It dangles the first time.
    for value in [7, 8] {
        succeeds(folder, &format!("warpwise eval {value} --device cpu -o first"));
        assert_eq!(read_npy::<f64>(&folder.join("b/out.npy")).1, [f64::from(value)]);
    }
    fails(folder, &format!("ln -s loop loop; {SEVEN} loop"), "symbolic links");
    fails(folder, &format!("ln -s no/folder lost; {SEVEN} lost"), "cannot write lost");
    for link in ["first", "a/second", "loop", "lost"] {
        assert!(folder.join(link).is_symlink(), "{link}");
    }
}

#[test]
fn a_named_pipe_is_written_into() {
    let script = format!("mkfifo pipe; cat pipe & {SEVEN} pipe; wait; test -p pipe");
    assert!(succeeds(tempdir().unwrap().path(), &script) == seven());
}

#[test]
fn a_read_only_file_is_refused_and_another_keeps_its_mode() {
    let folder = tempdir().unwrap();
    let (folder, path) = (folder.path(), folder.path().join("out.npy"));
    succeeds(folder, "echo old > out.npy; chmod 444 out.npy; ln -s out.npy link");
    for name in ["out.npy", "link"] {
        fails(folder, &format!("{SEVEN} {name}"), "read-only");
        assert_eq!(fs::read(&path).unwrap(), b"old\n");
    }
    fs::set_permissions(&path, Permissions::from_mode(0o640)).unwrap();
    succeeds(folder, &format!("{SEVEN} out.npy"));
    assert!(fs::read(&path).unwrap() == seven());
    assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o640);
    fails(folder, &format!("{SEVEN} ."), "directory");
    fails(folder, &format!("{SEVEN} new/"), "cannot write new/");
    assert_eq!(names(folder), ["link", "out.npy"]);
}

#[test]
fn a_write_that_fails_half_way_leaves_the_old_file_alone() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    write_npy(&folder.join("x.npy"), &[10_000], &[1.0; 10_000]);
    let script =
        "echo old > x.out; ulimit -c 0; ulimit -f 8; warpwise eval x x=x.npy --device cpu -o x.out";
    assert!(!shell(folder, script).status.success());
    fails(folder, &format!("trap '' XFSZ; {script}"), "cannot write x.out");
    assert_eq!(fs::read(folder.join("x.out")).unwrap(), b"old\n");
    assert_eq!(names(folder), ["x.npy", "x.out"]);
}

#[test]
fn a_signal_leaves_no_temporary_file() {
    const SIDE: usize = 4096;
    let root = tempdir().unwrap();
    let root = root.path().canonicalize().unwrap();
    let folder = root.join("results");
    fs::create_dir(&folder).unwrap();
    write_npy(&root.join("x.npy"), &[SIDE as u64, 1], &[1.0_f32; SIDE]);
    write_npy(&root.join("y.npy"), &[SIDE as u64], &[1.0_f32; SIDE]);
    let unnamed = fs::File::options().write(true).custom_flags(libc::O_TMPFILE).open(&folder);
    let kill = unnamed.is_ok().then_some(libc::SIGKILL);

    // Sends the signal once the command has a file open in the folder. Tells whether it was in time.
    let interrupt = |signal| {
        fs::write(folder.join("out.npy"), "old").unwrap();
        let mut command = Command::new(binary());
        command.args("eval x+y x=x.npy y=y.npy --device cpu -o results/out.npy".split(' '));
        // SAFETY: `signal` may be called between `fork` and `exec`.
        unsafe {
            // A shell has its background jobs ignore SIGINT, and children inherit that.
            command.pre_exec(move || {
                libc::signal(signal, libc::SIG_DFL);
                Ok(())
            })
        };
        let mut child = command.current_dir(&root).stderr(Stdio::null()).spawn().unwrap();
        let is_draft = |path: &Path| path.starts_with(&folder) && !path.ends_with("out.npy");
        while child.try_wait().unwrap().is_none() {
            let open = fs::read_dir(format!("/proc/{}/fd", child.id())).into_iter().flatten();
            if open.flatten().any(|it| fs::read_link(it.path()).is_ok_and(|it| is_draft(&it))) {
                // SAFETY: the child is not reaped, so the id is still its own.
                unsafe { libc::kill(child.id() as i32, signal) };
                break;
            }
            std::thread::yield_now();
        }
        let status = child.wait().unwrap();
        assert_eq!(names(&folder), ["out.npy"], "after signal {signal}");
        let len = fs::metadata(folder.join("out.npy")).unwrap().len() as usize;
        assert!(len == 3 || len > 4 * SIDE * SIDE, "{len} bytes after signal {signal}");
        status.signal() == Some(signal) && len == 3
    };
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP].into_iter().chain(kill) {
        assert!((0..20).any(|_| interrupt(signal)), "signal {signal} never stopped the write");
    }
}

#[test]
fn a_non_blocking_output_gets_the_whole_result() {
    let folder = tempdir().unwrap();
    write_npy(&folder.path().join("x.npy"), &[1 << 20], &vec![1.0_f32; 1 << 20]);
    let (mut reader, writer) = std::os::unix::net::UnixStream::pair().unwrap();
    writer.set_nonblocking(true).unwrap();
    let mut child = Command::new(binary())
        .args(["eval", "x", "x=x.npy", "--device", "cpu", "-o", "-"])
        .current_dir(folder.path())
        .stdout(std::os::fd::OwnedFd::from(writer))
        .spawn()
        .unwrap();
    // Small reads keep the writer waiting.
    let (mut total, mut chunk) = (0, [0; 64]);
    while let Ok(count @ 1..) = std::io::Read::read(&mut reader, &mut chunk) {
        total += count;
    }
    assert!(child.wait().unwrap().success());
    assert_eq!(total, 128 + (4 << 20));
}

#[test]
fn a_missing_folder_is_found_before_any_work() {
    fails(
        tempdir().unwrap().path(),
        "warpwise eval 'x +' -o nowhere/out.npy",
        "cannot write nowhere/out.npy",
    );
}
