//! A temporary folder in which the `stlc` command runs.
#![allow(dead_code, reason = "each test file uses its own part")]

use std::path::{Path, PathBuf};
use std::process::Command;

pub struct Folder(tempfile::TempDir);

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// The files of one of the repository's folders.
    pub fn copy_of(path: &str) -> Self {
        let files = std::fs::read_dir(repository(path)).unwrap().flatten();
        files.filter(|file| file.path().is_file()).fold(Self::new(), |folder, file| {
            folder.with(file.file_name().to_str().unwrap(), std::fs::read(file.path()).unwrap())
        })
    }

    pub fn with(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn json(&self, name: &str) -> serde_json::Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    /// Of all that lies directly in it, in order.
    pub fn names(&self) -> Vec<String> {
        let entries = std::fs::read_dir(self.0.path()).unwrap().flatten();
        let mut names: Vec<String> =
            entries.map(|entry| entry.file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_stlc"));
        command.args(line.split_whitespace()).current_dir(self.0.path());
        command
    }

    pub fn stlc(&self, line: &str) -> Ran {
        self.stlc_with(line, &[])
    }

    /// `more` may have blanks.
    pub fn stlc_with(&self, line: &str, more: &[&str]) -> Ran {
        let output = self.command(line).args(more).output().unwrap();
        let text = |bytes: Vec<u8>| String::from_utf8(bytes).unwrap();
        let code = output.status.code().expect("stlc ends by itself");
        Ran { code, stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl Ran {
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap()
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        let all = format!("{} {}", self.stdout, self.stderr);
        assert!(!all.contains(text), "`{text}` is in:\n{all}");
        self
    }

    /// In either stream, with any run of blanks as one, and with `/` in paths.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let all = format!("{} {}", self.stdout, self.stderr);
        let squeezed = all.split_whitespace().collect::<Vec<_>>().join(" ").replace('\\', "/");
        assert!(squeezed.contains(text), "`{text}` is not in:\n{all}");
        self
    }
}
