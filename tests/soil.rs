//! The rigs of `configs/soil/`. Their results are checked by `scripts/validate.sh`.

use crate::common::{Case, OUT, SCENE};
use serde_json::Value;
use std::fs;

/// Each rig runs through all its stages, cut very short, and its report finds all that it plots.
#[test]
fn every_rig_steps_and_fills_its_plots() {
    for path in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/configs/soil")).unwrap() {
        let path = path.unwrap().path();
        // The truck is in several files, and has tests of its own.
        if path.file_stem().is_some_and(|name| name == "truck") {
            continue;
        }
        let text = fs::read_to_string(&path).unwrap();
        let few = |line: &str| match line.split_once(" = ") {
            Some(("count", _)) => "count = 40\n".to_owned(),
            Some(("duration", _)) => "duration = 0.02\n".to_owned(),
            _ => format!("{line}\n"),
        };
        let case = Case::new(&text);
        case.scree(&["check", SCENE]).expect(0);
        case.write(SCENE, text.lines().map(few).collect::<String>());
        let summary = case.run(&[]);
        assert_eq!(summary["status"], "finished", "{path:?}");
        assert_eq!(summary["escaped"], 0, "{path:?}");

        case.scree(&["report", OUT]).expect(0);
        let report = fs::read(case.path(OUT).join("report.json")).unwrap();
        let plots = &serde_json::from_slice::<Value>(&report).unwrap()["plots"];
        let titles = text.lines().filter_map(|line| line.strip_prefix("title = "));
        let drawn =
            ["curves", "means", "heaps"].map(|table| plots[table]["plot"].to_string()).concat();
        assert!(titles.clone().count() > 0, "{path:?}");
        for title in titles {
            assert!(drawn.contains(title), "{path:?} has no points in {title}: {}", plots["notes"]);
        }
    }
}
