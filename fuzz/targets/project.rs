//! A game's project. The input is a place file, or the files of a Rojo project with a zero byte between them.
#![no_main]

use libfuzzer_sys::fuzz_target;
use quotasim_luau::Project;
use quotasim_scenario::MemoryFiles;

const FILES: [&str; 7] = [
    "default.project.json",
    "src/a.model.json",
    "src/b.rbxmx",
    "src/c/init.meta.json",
    "src/c/init.luau",
    "src/d.json",
    "src/e/default.project.json",
];

fuzz_target!(|input: &[u8]| {
    let files: Vec<(&str, &[u8])> = match input.first() {
        Some(b'<') => vec![("game.rbxl", input)],
        _ => FILES.into_iter().zip(input.split(|&byte| byte == 0)).collect(),
    };
    let project = files[0].0;
    let files = MemoryFiles(files.into_iter().map(|(path, bytes)| (path.into(), bytes.to_vec())).collect());
    if let Err(error) = Project::read(project.as_ref(), &files) {
        assert!(!error.render(true).is_empty(), "a refusal gives its reason");
    }
});
