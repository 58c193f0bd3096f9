//! Reading Rojo projects and place files.

use super::{ONE_SERVER, completes};
use crate::support::Scratch;

const PROJECT: &str = r#"{
  // Rojo allows comments.
  "name": "game",
  "globIgnorePaths": ["**/*.spec.server.luau"],
  "tree": {
    "$className": "DataModel",
    "ReplicatedStorage": {
      "Packages": {"$path": "Packages"},
      "Extra": {"$path": {"optional": "absent"}},
      "Limit": {"$className": "IntValue", "$properties": {"Value": 7}, "$attributes": {"Unit": "coins"}},
    },
    "ServerScriptService": {"$path": "src"}
  }
}"#;

const MODEL: &str = r#"<roblox version="4"><Item class="Folder" referent="0"><Properties><string name="Name">Old</string></Properties>
<Item class="ObjectValue" referent="1"><Properties><string name="Name">Link</string><Ref name="Value">0</Ref></Properties></Item></Item></roblox>"#;

fn project(files: &[(&str, &str)]) -> Scratch {
    let scratch = Scratch::with(&ONE_SERVER.replace("game.luau", "default.project.json"));
    scratch.write("default.project.json", PROJECT);
    scratch.write("Packages/Sum.lua", r#"return require(script.Parent._Index["me_sum@1.0.0"].sum)"#);
    scratch
        .write("Packages/_Index/me_sum@1.0.0/sum/default.project.json", r#"{"name": "sum", "tree": {"$path": "lib"}}"#);
    scratch.write("Packages/_Index/me_sum@1.0.0/sum/lib/init.luau", "return require('@self/add')");
    scratch
        .write("Packages/_Index/me_sum@1.0.0/sum/lib/add.luau", "task.wait(1) return function(a, b) return a + b end");
    files.iter().for_each(|(name, text)| scratch.write(name, text));
    scratch
}

#[test]
fn a_rojo_project_has_its_packages_models_and_metadata() {
    let main = "local shared = game.ReplicatedStorage
        task.spawn(require, shared.Packages.Sum)
        assert(require(shared.Packages.Sum)(1, 2) == 3 and not shared:FindFirstChild('Extra'))
        assert(shared.Limit.Value == 7 and shared.Limit:GetAttribute('Unit') == 'coins')
        assert(require(script.prices).sword == 'a]=]' and script.note.Value == 'text')
        assert(script.Remotes.Buy:IsA('RemoteEvent') and script.Map.Link.Value == script.Map) warn('done')";
    let scratch = project(&[
        ("src/Main/init.server.luau", main),
        ("src/Main/prices.json", r#"{"sword": "a]=]"}"#),
        ("src/Main/note.txt", "text"),
        (
            "src/Main/Remotes.model.json",
            r#"{"ClassName": "Folder", "Children": [{"Name": "Buy", "ClassName": "RemoteEvent"}]}"#,
        ),
        ("src/Main/Map.rbxmx", MODEL),
        ("src/Main.spec.server.luau", "error('ignored')"),
        ("src/Off.server.luau", "error('disabled')"),
        ("src/Off.meta.json", r#"{"properties": {"Disabled": true}}"#),
        ("src/Input.client.luau", "error('of the client')"),
    ]);
    completes(&scratch, "", 1);
}

#[test]
fn run_chooses_the_scripts_and_a_module_s_error_has_the_module_s_line() {
    let scratch = project(&[
        ("src/Data.server.luau", "warn('done')"),
        ("src/Map.server.luau", "require(script.Parent.Broken)"),
        ("src/Broken.luau", "\nreturn game.ServerStorage.Missing"),
    ]);
    scratch.run("run scenario.yaml").exits(2).says("src/Broken.luau:2: Missing is not a valid member");
    completes(&scratch, "--set game.run=ServerScriptService.Data", 1);
    scratch.run("run scenario.yaml --set game.run=ServerScriptService.Dat").exits(2).says("did you mean `Data`?");
}

#[test]
fn a_script_may_be_saved_with_a_byte_order_mark_or_in_utf_16() {
    let utf16: Vec<u8> = "\u{feff}warn('done')\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in ["\u{feff}warn('done')\r\n".as_bytes(), &utf16, b"-- caf\xe9\nwarn('done')"] {
        let scratch = project(&[]);
        scratch.write("src/Data.server.lua", bytes);
        completes(&scratch, "", 1);
    }
}

#[test]
fn a_bad_project_is_refused_with_its_cause() {
    let refusal = |name: &str, text: &str, says: &str| {
        project(&[(name, text)]).run(&format!("run scenario.yaml --set game.project={name}")).exits(2).says(says);
    };
    refusal("default.project.json", PROJECT, "wally install");
    refusal("a.project.json", "{\n\"tree\": }", "a.project.json:2");
    refusal("a.project.json", r#"{"tree": {"$path": "Packages"}}"#, "not a game");
    refusal(
        "a.project.json",
        r#"{"tree": {"$className": "DataModel", "A": {"$path": "a.project.json"}}}"#,
        "contains itself",
    );
    refusal("game.rbxl", "version https://git-lfs.github.com/spec/v1", "Git LFS");
    refusal("game.rbxl", "<roblox!\u{1}", "cannot read");
    refusal("game.txt", "", "not a game's project");
}

/// A service and its script, by the specification of the format at dom.rojo.space/binary.
fn binary_place() -> Vec<u8> {
    let text = |text: &str| [&(text.len() as u32).to_le_bytes(), text.as_bytes()].concat();
    let chunk = |name: &[u8], parts: &[&[u8]]| {
        let body = parts.concat();
        [name, &[0; 4], &(body.len() as u32).to_le_bytes(), &[0; 4], &body].concat()
    };
    let class = |id: u8, name| chunk(b"INST", &[&[id, 0, 0, 0], &text(name), &[0, 1, 0, 0, 0], &[0, 0, 0, 2 * id]]);
    [
        [b"<roblox!\x89\xff\r\n\x1a\n\0\0\x02\0\0\0\x02\0\0\0".as_slice(), &[0; 8]].concat(),
        class(0, "ServerScriptService"),
        class(1, "Script"),
        chunk(b"PROP", &[&[1, 0, 0, 0], &text("Source"), &[1], &text("warn('done')")]),
        chunk(b"PRNT", &[&[0, 2, 0, 0, 0], &[0, 0, 0, 0, 0, 0, 0, 2], &[0, 0, 0, 0, 0, 0, 1, 2]]),
        chunk(b"END\0", &[b"</roblox>"]),
    ]
    .concat()
}

#[test]
fn a_binary_place_runs_and_a_damaged_one_is_refused_plainly() {
    let scratch = Scratch::new();
    scratch.write("scenario.yaml", ONE_SERVER.replace("game.luau", "game.rbxl"));
    scratch.write("game.rbxl", binary_place());
    completes(&scratch, "", 1);
    // Metadata that declares four billion entries.
    let metadata = b"META\0\0\0\0\x04\0\0\0\0\0\0\0\xff\xff\xff\xff";
    scratch.write("game.rbxl", [&binary_place()[..32], metadata, &binary_place()[32..]].concat());
    completes(&scratch, "", 1);
    // The count of instances, the first chunk's length, and its reserved bytes, on which the decoder panics.
    for at in [23, 43, 44] {
        let mut place = binary_place();
        place[at] = 0x7f;
        scratch.write("game.rbxl", place);
        let ran = scratch.run("run scenario.yaml").exits(2);
        assert!(ran.stderr.starts_with("error: cannot read"), "{}", ran.stderr);
    }
}

#[test]
fn sync_rules_decide_what_files_become() {
    let scratch = project(&[
        (
            "src/Main.srv",
            "assert(require(script.Parent.prices).sword == 3 and not script.Parent:FindFirstChild('old')) warn('done')",
        ),
        ("src/prices.data.txt", r#"{"sword": 3}"#),
        ("src/old.srv", "error('excluded')"),
        ("src/Test.server.luau", "error('ignored')"),
    ]);
    let with_rules = |rules: &str| {
        scratch
            .write("default.project.json", PROJECT.replace("\"name\"", &format!("\"syncRules\": [{rules}], \"name\"")));
        &scratch
    };
    let rules = r#"{"pattern": "*.srv", "exclude": "src/old.*", "use": "serverScript"}, {"pattern": "**/Test.*", "use": "ignore"},
        {"pattern": "*.data.txt", "use": "json", "suffix": ".data.txt"}"#;
    completes(with_rules(rules), "", 1);
    with_rules(r#"{"pattern": "*.srv", "use": "script"}"#).run("run scenario.yaml").exits(2).says("serverScript");
}

#[test]
fn a_toml_or_yaml_module_is_refused_only_if_it_is_required() {
    let files =
        |main| project(&[("src/Main.server.luau", main), ("src/wally.toml", "a = 1"), ("src/items.yml", "a: 1")]);
    completes(&files("warn('done')"), "", 1);
    files("require(script.Parent.wally)")
        .run("run scenario.yaml")
        .exits(2)
        .says("src/wally.toml:1: TOML modules are not supported");
    files("require(script.Parent.items)").run("run scenario.yaml").exits(2).says("rojo build");
}
