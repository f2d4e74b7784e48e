//! Programs from files and include folders.

use crate::common::*;
use std::fs;

#[test]
#[serial]
fn includes_mean_what_they_mean_to_a_compiler_and_are_read_at_each_load() -> Test {
    let root = tree();
    let program = tree_program(root.path());
    assert_eq!(answer(&program, 1)?, 9_874_321.0);
    assert_eq!(
        answer(&program.clone().define("MODEL", "acoustic").define("WIDE", 1), 1)?,
        9_865_321.0
    );
    fs::write(root.path().join("second/mesh/config.h"), "constexpr int MESH = 30;")?;
    assert_eq!(answer(&program, 1)?, 9_874_331.0);
    Ok(())
}

#[test]
#[serial]
fn headers_in_memory_are_found_from_the_including_files_name() -> Test {
    let source = "#include \"cell.h\"\n#include \"flux/flux.h\"\n\
                  __global__ void answer(double* out) { *out = CELL + FLUX; }";
    let program = Program::new("src/main.hip", source)
        .header("src/cell.h", "#pragma once\nconstexpr int CELL = 1;")
        .header("src/flux/flux.h", "#include \"../cell.h\"\nconstexpr int FLUX = 20 * CELL;");
    assert_eq!(answer(&program, 1)?, 21.0);
    Ok(())
}

#[test]
#[serial]
fn a_mistake_in_a_tree_names_its_file() {
    let root = folder_of(&[
        ("main.hip", b"#include HEADER"),
        ("late.h", b"#define NEXT \\\n \"empty.h\"\n#include NEXT\nint broken = undeclared;"),
        ("empty.h", b""),
        ("utf16.h", b"\xff\xfei\0n\0t\0"),
    ]);
    let load = |header| {
        try_load(&Program::from_file(root.path().join("main.hip")).define("HEADER", header))
    };
    let error = load("\"late.h\"").unwrap_err().to_string();
    assert!(error.contains("late.h:4") || error.contains("late.h(4)"), "{error}");
    assert_fails(load("\"absent.h\""), Compile, &["absent.h", "main.hip"]);
    assert_fails(load("\"utf16.h\""), Compile, &["utf16.h", "UTF-8"]);
    for (name, cause) in [("absent.hip", "No such file"), ("utf16.h", "UTF-8"), (".", "directory")]
    {
        assert_fails(
            try_load(&Program::from_file(root.path().join(name))),
            InvalidInput,
            &[name, cause],
        );
    }
    let program = Program::new("a.hip", "").include_folder(root.path().join("empty.h"));
    assert_fails(try_load(&program), InvalidInput, &["empty.h is a file"]);
}
