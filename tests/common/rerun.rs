//! Runs some of these tests again, in a process with other settings.

use super::Exit;
use std::process::Command;

/// Each of `names` is a module, ending in `::`, or a part of just one test's name. A test that is
/// renamed or removed therefore fails here, and does not drop out unseen.
#[track_caller]
pub fn rerun_with(names: &[&str], settings: impl FnOnce(&mut Command)) {
    let this = || Command::new(std::env::current_exe().unwrap());
    let list = Exit::from(this().arg("--list").output().unwrap()).expect(0).stdout;
    let all: Vec<&str> = list.lines().filter_map(|line| line.strip_suffix(": test")).collect();
    let mut command = this();
    for name in names {
        let mut found: Vec<&str> = all.iter().copied().filter(|test| test.contains(name)).collect();
        if name.ends_with("::") {
            found.retain(|test| test.starts_with(name));
        } else if found.contains(name) {
            found = vec![name];
        }
        let module = name.ends_with("::") && !found.is_empty();
        assert!(module || found.len() == 1, "`{name}` names these tests: {found:?}");
        command.args(found);
    }
    settings(command.arg("--exact"));
    let Exit { code, stdout, stderr } = command.output().unwrap().into();
    assert!(code == Some(0) && stdout.contains(" 0 ignored"), "{stdout}{stderr}");
}

#[test]
#[should_panic(expected = "`a_test_that_was_renamed` names these tests: []")]
fn a_lost_name_is_noticed_among_good_ones() {
    rerun_with(&["physics::", "a_test_that_was_renamed"], |_| {});
}
