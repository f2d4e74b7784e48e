//! The Jacobi example, run as a user runs it, on whichever device the environment selects.

mod support;

use serial_test::serial;
use std::fs;
use support::{Finished, Test, example, finish};

const BANNER: &str = "%%MatrixMarket matrix coordinate real general\n";
const SYSTEM: &str = "3 3 6\n1 1 4\n1 2 -1.5\n2 1 1\n2 2 3\n3 2 0.25\n3 3 -7e-1\n";

/// Runs the example on a file of this text, and gives what it wrote too.
fn solve(text: impl AsRef<[u8]>, options: &[&str]) -> (Finished, String) {
    let folder = tempfile::tempdir().unwrap();
    let (matrix, x) = (folder.path().join("a matrix.mtx"), folder.path().join("x.mtx"));
    fs::write(&matrix, text).unwrap();
    let finished = finish(example("jacobi").arg(&matrix).arg("--output").arg(&x).args(options));
    (finished, fs::read_to_string(x).unwrap_or_default())
}

/// The same iteration on the Poisson problem, in plain Rust.
fn poisson(side: usize) -> (usize, Vec<f64>) {
    let product = |x: &[f64], i: usize| {
        let neighbours = [
            i.checked_sub(side),
            (!i.is_multiple_of(side)).then(|| i - 1),
            Some(i + 1).filter(|j| j % side != 0),
            Some(i + side),
        ];
        neighbours.into_iter().flatten().filter_map(|j| x.get(j)).fold(4.0 * x[i], |sum, x| sum - x)
    };
    let (ones, mut x) = (vec![1.0; side * side], vec![0.0; side * side]);
    for sweeps in 0.. {
        let residuals: Vec<_> = (0..x.len()).map(|i| product(&ones, i) - product(&x, i)).collect();
        if residuals.iter().all(|r| r.abs() <= 1e-10 * 2.0) {
            return (sweeps, x);
        }
        x.iter_mut().zip(residuals).for_each(|(x, r)| *x += r / 4.0);
    }
    unreachable!()
}

#[test]
#[serial]
fn the_poisson_problem_has_the_bits_of_plain_rust() -> Test {
    let (file, (sweeps, wanted)) = (tempfile::NamedTempFile::new()?, poisson(13));
    let report =
        finish(example("jacobi").args(["--grid", "13", "--output"]).arg(file.path())).success();
    assert!(report.contains(&format!("sweeps     {sweeps}\n")), "{report}");
    let text = fs::read_to_string(file.path())?;
    let values = text.strip_prefix("%%MatrixMarket matrix array real general\n169 1\n").unwrap();
    assert_eq!(values.lines().map(str::parse).collect::<Result<Vec<f64>, _>>()?, wanted);
    Ok(())
}

#[test]
#[serial]
fn a_file_as_people_save_it_gives_what_a_clean_one_gives() {
    let (clean, x) = solve(format!("{BANNER}{SYSTEM}"), &[]);
    clean.success();
    assert!(
        x.lines()
            .skip(2)
            .map(|value| value.parse::<f64>().unwrap())
            .filter(|x| (x - 1.0).abs() < 1e-9)
            .count()
            == 3
    );
    let untidy =
        format!("\u{feff}{BANNER}% größe\n\n  {}% the end\n\n", SYSTEM.replace(' ', " \t"));
    assert_eq!(solve(untidy.replace('\n', " \r\n"), &[]).1, x);
}

#[test]
#[serial]
fn a_matrix_of_integers_is_solved_as_one_of_reals() {
    let solution = |field| {
        solve(format!("{}2 2 3\n1 1 4\n2 1 -1\n2 2 2\n", BANNER.replace("real", field)), &[]).1
    };
    assert!(solution("real").ends_with("\n1.0000000000000000e0\n"));
    assert_eq!(solution("Integer"), solution("real"));
}

#[test]
#[serial]
fn each_failure_is_one_line_that_names_its_cause() {
    let cases: [(&str, &[&str], &str); 9] = [
        ("2 2 2\n1 1 4\n2 2 x\n", &[], "4:"),
        ("2 2 3\n1 1 4\n2 2 4\n", &[], "3 entries"),
        ("99999999999999999999999 1 1\n", &[], "out of range"),
        ("2 3 2\n1 1 4\n2 2 4\n", &[], "not square"),
        ("2 2 2\n1 1 4\n2 1 1\n", &[], "diagonal is zero in row 2"),
        ("900000000000 900000000000 1\n1 1 4\n", &[], "diagonal"),
        (
            "2 2 4\n1 1 1\n1 2 3\n2 1 3\n2 2 1\n",
            &[],
            "diverged: the residual has grown 1e10-fold after 21 sweeps",
        ),
        (SYSTEM, &["--max-sweeps", "3"], "not converged after 3 sweeps"),
        (SYSTEM, &["--tolerance", "-1"], "--tolerance"),
    ];
    for (entries, options, cause) in cases {
        let (Finished { status, stderr, .. }, x) = solve(format!("{BANNER}{entries}"), options);
        assert!(status.code() == Some(1) && x.is_empty(), "{entries}");
        assert!(stderr.lines().count() == 1 && stderr.contains(cause), "{stderr}");
    }
}

#[test]
#[serial]
fn every_way_to_store_a_matrix_gives_the_same_solution() {
    let stored = |kind: &str, body: &str| {
        let (finished, x) = solve(format!("%%MatrixMarket matrix {kind}\n{body}"), &[]);
        finished.success();
        x
    };
    let general = "coordinate real general";
    let x = stored(general, "2 2 4\n1 1 4\n1 2 -1.5\n2 1 -1.5\n2 2 3\n");
    for (kind, body) in [
        (general, "2 2 4\n1 1 0.4D+01\n1 2 -.15d1\n2 1 -0.15+001\n2 2 +30.-001\n"),
        (general, "2 2 5\r2 2 1\r2 1 -1.5\r1 2 -1.5\r1 1 4\r2 2 2\r"),
        ("coordinate real symmetric", "2 2 3\n1 1 4\n2 1 -1.5\n2 2 3\n"),
        ("array real general", "2 2\n4\n-1.5\n-1.5\n3\n"),
        ("array real symmetric", "2 2\n4\n-1.5\n3\n"),
    ] {
        assert_eq!(stored(kind, body), x, "{body}");
    }
    // An array lists its columns, one after the other.
    assert_eq!(
        stored("array real general", "3 3\n4\n1\n0\n-1.5\n3\n0.25\n0\n0\n-7e-1\n"),
        stored(general, SYSTEM)
    );
}

#[test]
#[serial]
fn a_file_that_cannot_be_solved_gets_one_short_line_in_its_own_terms() {
    let file =
        |kind: &str, body: &str| format!("%%MatrixMarket matrix {kind}\n{body}").into_bytes();
    let general = |body: &str| file("coordinate real general", body);
    let long = "7".repeat(20 << 20);
    let cases = [
        (file("coordinate pattern general", "1 1 1\n1 1\n"), "has no values"),
        (file("coordinate complex general", "1 1 1\n1 1 4 0\n"), "only real"),
        (file("coordinate real skew-symmetric", "2 2 1\n2 1 4\n"), "diagonal is zero"),
        (b"\x1f\x8b\x08\0\0\0\0\0\0\x03\x1b[2J\xff\n".to_vec(), "gzip"),
        (Vec::new(), "empty"),
        (SYSTEM.into(), "%%MatrixMarket"),
        (
            file("coordinate real symmetric", "2 2 3\n1 1 4\n1 2 -1\n2 2 4\n"),
            "line 4: row 1, column 2 is above the diagonal",
        ),
        (general("2 2 2\n0 0 4\n1 1 4\n"), "line 3: row 0 is not within 1 to 2"),
        (general("2 2 2\n1 1 4\n2 3 4\n"), "line 4: column 3 is not within 1 to 2"),
        (general("1 1 1\n1 1 4,5\n"), "line 3: \"4,5\" is not a number"),
        (general("1 1 1\n1 1 1e999\n"), "line 3: \"1e999\" is not finite"),
        (general("1 1 1\n1 1 4 0\n"), "line 3: expected a row, a column and a value"),
        (general("1 1 1\n1 1 4\n1 1 4\n"), "line 4: the size line announces only 1"),
        (general("% no more\n"), "size line"),
        (general(&format!("1 1 1\n1 1 {long}x\n")), "line 3: \"777"),
        (file(&long, ""), "line 1"),
    ];
    let mut wrong = Vec::new();
    for (text, cause) in cases {
        let (Finished { status, stderr, .. }, x) = solve(text, &[]);
        let is_plain = stderr.len() < 300 && !stderr.trim_end().contains(char::is_control);
        if !(status.code() == Some(1) && x.is_empty() && is_plain && stderr.contains(cause)) {
            wrong.push((cause, stderr.chars().take(300).collect::<String>()));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}
