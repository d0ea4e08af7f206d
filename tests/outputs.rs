//! The files that the command writes, and those that it must leave alone.

mod common;

use common::Folder;

fn project() -> Folder {
    Folder::new()
        .with("p.awl", b"// F\xFCllstand\nA I 0.0\n= Q 0.0")
        .with("other.txt", "A I 0.0; NOT; = Q 0.0")
        .with("t.tat", "TEST_CASE \"a\" RUN(Cycles := 1); ASSERT.False(Q0.0); END_TEST_CASE")
        .with("in.csv", "cycle,I0.0\n0,TRUE\n")
}

/// Each command, with `{}` for the name that it writes.
const WRITERS: [(&str, &str); 11] = [
    ("run p.awl --cycles 1 --trace {}", "trace.csv"),
    ("run p.awl --cycles 1 --dump-state {}", "state.csv"),
    ("serve p.awl --cycles 1 --retain {}", "retain.csv"),
    ("serve p.awl --cycles 1 --record {}", "recording.csv"),
    ("build p.awl -o {}", "built.csv"),
    ("build p.awl -o p.o --header {}", "header.csv"),
    ("build p.awl --emit ir -o {}", "listing.csv"),
    ("test p.awl t.tat --junit {}", "junit.csv"),
    ("test p.awl t.tat --lcov {}", "lcov.csv"),
    ("diff p.awl other.txt --cycles 9 --save {}", "saved.csv"),
    ("run p.awl --cycles 1 --trace {}", "trace.vcd"),
];

#[test]
fn an_output_replaces_only_a_file_of_its_own_kind() {
    let folder =
        project().with("v.scl", "FUNCTION FC 9").with("s.sdf", "\"a\",\"I 0.0\",\"BOOL\",\"\"");
    let write = |command: &str, name: &str| folder.stlc(&command.replace("{}", name));
    for (command, own) in WRITERS {
        write(command, own).never_says("error");
    }
    let names = WRITERS
        .map(|(_, own)| own)
        .into_iter()
        .chain(["p.awl", "t.tat", "in.csv", "v.scl", "s.sdf"]);
    for name in names {
        for (command, own) in WRITERS {
            let is_same_kind = own == name || own.starts_with("trace") && name.starts_with("trace");
            if is_same_kind && !command.contains("--record") {
                write(command, name).never_says("error");
                continue;
            }
            let before = std::fs::read(folder.path(name)).unwrap();
            assert_ne!(write(command, name).says("error").code, 0);
            assert!(
                std::fs::read(folder.path(name)).unwrap() == before,
                "{command} has changed {name}"
            );
        }
    }
    assert_eq!(folder.names().iter().filter(|name| name.starts_with('.')).count(), 0);
}

#[test]
fn two_outputs_never_share_a_file() {
    let folder = project();
    let before = folder.names();
    let commands = [
        "build p.awl -o x --header ./x",
        "run p.awl --cycles 1 --trace x.csv --dump-state x.csv",
        "serve p.awl --cycles 1 --record x --retain x",
        "test . --junit x --lcov x",
        "test . --junit index.html --html .",
    ];
    for command in commands {
        folder.stlc(command).exits(2).says("two outputs");
        assert_eq!(folder.names(), before);
    }
}

#[test]
fn of_two_runs_that_record_at_once_one_is_refused() {
    let folder = project();
    let ran = std::thread::scope(|scope| {
        let runs = [(); 2]
            .map(|()| scope.spawn(|| folder.stlc("serve p.awl --cycles 9 --record r.jsonl")));
        runs.map(|run| run.join().unwrap().code)
    });
    assert!(ran == [0, 2] || ran == [2, 0], "{ran:?}");
    folder.stlc("run p.awl --replay r.jsonl").exits(0).says("After 9 scans");
}

#[test]
fn paths_are_checked_before_the_work_starts() {
    let folder = project();
    folder.stlc("run p.awl --cycles 1 --inputs in.csv --dump-state s.json").exits(0);
    let before = folder.read("s.json");
    folder
        .stlc("run p.awl --cycles 1 --dump-state s.json --trace no/t.csv")
        .exits(1)
        .says("no/t.csv");
    assert_eq!(folder.read("s.json"), before);
    // These would never end.
    folder.stlc("serve p.awl --dump-state no/s.json").exits(1).says("no/s.json");
    folder.stlc("serve p.awl --retain no/r").exits(1).says("no/r");
    folder.stlc("diff p.awl p.awl --for 9999d --save no/d.csv").exits(1).says("no/d.csv");
}

#[cfg(unix)]
#[test]
fn a_file_that_cannot_be_finished_leaves_the_old_one() {
    let folder = project().with("p.awl", "L MW 0; + 1; T MW 0");
    let run = "run p.awl --watch MW0 --trace t.csv --cycles";
    folder.stlc(&format!("{run} 2")).exits(0);
    let before = folder.read("t.csv");
    // A limit on a file's size stands in for a full disk.
    let limited = format!("trap '' XFSZ; ulimit -f 8; exec \"$0\" {run} 9000");
    let mut shell = std::process::Command::new("sh");
    let output = shell
        .args(["-c", &limited, env!("CARGO_BIN_EXE_stlc")])
        .current_dir(folder.path(""))
        .output()
        .unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("cannot write t.csv"), "{output:?}");
    assert_eq!(folder.read("t.csv"), before);
    assert!(folder.names().iter().all(|name| !name.starts_with('.')));
}

#[cfg(unix)]
#[test]
fn a_link_is_followed_and_a_stream_is_written_in_place() {
    let folder = project();
    for (target, link) in [("real.json", "link.json"), ("p.awl", "source.json")] {
        std::os::unix::fs::symlink(target, folder.path(link)).unwrap();
    }
    folder.stlc("run p.awl --cycles 1 --inputs in.csv --dump-state link.json").exits(0);
    assert_eq!(folder.json("real.json")["Q"], "01");
    folder.stlc("run p.awl --cycles 1 --dump-state source.json").exits(2).says("is an input");
    folder
        .stlc("run p.awl --cycles 1 --inputs in.csv --dump-state /dev/stdout")
        .exits(0)
        .says("\"Q\": \"01\"");
}

#[test]
fn a_run_that_cannot_start_leaves_no_green_report() {
    let reports = ["out/j.xml", "cover/l.info", "h/index.html"];
    let breakages = [
        ("p.awl", "A MW 0", "takes a bit"),
        ("t.tat", "TEST_CASE", "expected a name"),
        ("t.tat", "", "no tests found"),
        ("stlc.toml", "accus = 3", "must be 2 or 4"),
    ];
    for (file, text, reason) in breakages {
        let command = "test . --junit out/j.xml --lcov cover/l.info --html h";
        let folder = project();
        folder.stlc(command).exits(0);
        let folder = folder.with(file, text);
        folder.stlc(command).exits(1);
        let [junit, lcov, html] = reports.map(|report| folder.read(report));
        assert!(
            [&junit, &lcov, &html].iter().all(|report| report.contains("the run could not start"))
        );
        assert!(
            junit.contains(reason) && html.contains(reason) && !lcov.contains("DA:"),
            "{junit}"
        );
    }
}

#[test]
fn a_junit_class_is_its_file() {
    let case = "TEST_CASE \"a\" RUN(1); ASSERT.False(Q0.0); END_TEST_CASE";
    let folder = project().with("line/tank.v2.tat", case);
    folder.stlc("test . --junit j.xml").exits(0);
    assert!(
        ["classname=\"t\"", "classname=\"line.tank_v2\""]
            .iter()
            .all(|class| folder.read("j.xml").contains(class))
    );
}

/// Each accessor's name, after the bit that it reads.
fn accessors(symbols: &[&str]) -> Vec<String> {
    let rows = symbols.iter().zip(0..).map(|(name, bit)| format!("\"{name}\" = 'I 0.{bit}'\n"));
    let folder = Folder::new()
        .with("p.awl", "NOP 0")
        .with("stlc.toml", format!("[symbols]\n{}", rows.collect::<String>()));
    folder.stlc("build . -o p.o --header p.h").exits(0);
    let header = folder.read("p.h");
    let readers =
        header.lines().filter_map(|line| line.split_once("stlc_read_")?.1.split_once('('));
    let mut found: Vec<String> = readers
        .map(|(name, rest)| format!("{} {name}", rest.split(", ").nth(3).unwrap()))
        .collect();
    found.sort();
    found
}

#[test]
fn a_c_name_depends_on_its_own_symbol_alone() {
    let names = ["0 Jog_x2B", "1 Jog_x2D", "2 _u0414_u0430", "3 High_level", "4 Jog"];
    let symbols = ["Jog+", "Jog-", "Да", "High level", "Jog"];
    assert_eq!(accessors(&symbols[..4]), names[..4]);
    assert_eq!(accessors(&symbols), names);
    assert_eq!(accessors(&["High level", "High_level"]), ["0 _High_x20level", "1 _High_x5Flevel"]);
}

#[test]
fn colour_follows_the_environment() {
    let folder = Folder::new().with("p.awl", "A MW 0");
    let is_coloured = |variables: &[(&str, &str)]| {
        let mut command = folder.command("check p.awl");
        command.env_remove("NO_COLOR").env_remove("CLICOLOR_FORCE").envs(variables.iter().copied());
        command.output().unwrap().stderr.contains(&0x1B)
    };
    assert!(!is_coloured(&[]));
    assert!(is_coloured(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "")]));
    assert!(!is_coloured(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]));
}

#[test]
fn inputs_that_look_like_an_output_are_kept() {
    let folder = project()
        .with("a.csv", "cycle,I0.0\n0,1\n100,\n")
        .with("b.csv", "cycle,time,I0.0\n0,0ms,1\n");
    folder.stlc("diff p.awl other.txt --cycles 9 --save a.csv").exits(2).says("is not overwritten");
    folder.stlc("run p.awl --cycles 1 --trace b.csv").exits(2).says("is not overwritten");
}

#[test]
fn a_wrong_option_leaves_no_old_report() {
    let folder = project();
    for wrong in ["--shard 0/3 --junit j.xml", "--junit=j.xml --no-such-option"] {
        folder.stlc("test p.awl t.tat --junit j.xml");
        assert!(!folder.read("j.xml").contains("--"));
        folder.stlc(&format!("test p.awl t.tat {wrong}")).exits(2);
        assert!(folder.read("j.xml").contains("--help"));
    }
}
