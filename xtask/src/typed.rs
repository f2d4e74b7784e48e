//! Generates the Fortran functions that take typed arrays, from the algorithms' C prototypes.
//!
//! An algorithm gets them if it has the parameters `len` and `element` or `element_bytes`, and if the
//! rules of [`Typed`] cover all its others. So a new C function needs no Fortran.

use anyhow::Result;

/// A second type of array: a suffix for the function's name, its Fortran type, its constant and its
/// size. Indices have the first two.
const SECOND_TYPES: [[&str; 4]; 5] = [
    ["_i32", "integer(c_int32_t)", "ANYDEVICE_I32", "4_c_size_t"],
    ["_i64", "integer(c_int64_t)", "ANYDEVICE_I64", "8_c_size_t"],
    ["_i8", "integer(c_int8_t)", "ANYDEVICE_I8", "1_c_size_t"],
    ["_f32", "real(c_float)", "ANYDEVICE_F32", "4_c_size_t"],
    ["_f64", "real(c_double)", "ANYDEVICE_F64", "8_c_size_t"],
];

/// What a typed function does about one parameter of the C function.
struct Typed {
    /// Its own declaration of the parameter, if it has it.
    declaration: Option<String>,
    /// What it passes on. `{}` is the parameter's name. `IN` and `OUT` are the lengths of the first
    /// array that has `len` elements, and of the first that has `y_len`.
    passed: String,
}

impl Typed {
    fn of(
        c: &str,
        name: &str,
        written: &str,
        [_, second, constant, bytes]: [&str; 4],
    ) -> Option<Self> {
        let given = |kind: &str| (Some(format!("{kind}, intent(in) :: {{}}")), "{}".to_owned());
        let implied = |passed: &str| (None, passed.to_owned());
        let array = |kind: &str, len: &str| {
            (Some(format!("{kind}, pointer, intent(in) :: {{}}(:)")), format!("start({{}}, {len})"))
        };
        let (declaration, passed) = match (name, c.trim().trim_start_matches("const ")) {
            ("device" | "communicator" | "stream", _) => given("type(c_ptr)"),
            ("element" | "result_type", _) => implied("ELEMENT_TYPE"),
            ("element_bytes", _) => implied("element_bytes"),
            ("index_type", _) => implied(constant),
            ("value_bytes", _) => implied(bytes),
            ("len", _) => implied("IN"),
            ("y_len", _) => implied("OUT"),
            ("combines", _) => implied(".false._c_bool"),
            ("is_exclusive" | "is_descending", _) => {
                (given("logical").0, "logical({}, c_bool)".into())
            }
            ("bits" | "root", _) | (_, "anydevice_reduction") => given("integer(c_int32_t)"),
            ("value" | "factor" | "first" | "step", _) => {
                (given("ELEMENT, target").0, "c_loc({})".into())
            }
            ("result" | "scalar" | "first_scalar" | "step_scalar", "void *") => {
                array("ELEMENT", "1_c_size_t")
            }
            ("count" | "errors", "uint64_t *") => array("integer(c_int64_t)", "1_c_size_t"),
            ("flags", _) => array("integer(c_int8_t)", "IN"),
            ("values" | "sorted_values", _) => array(second, "IN"),
            ("indices" | "counts", _) => array(second, written),
            ("offsets", _) => array(second, "OUT + 1"),
            ("y", _) => array("ELEMENT", written),
            (_, "void *") => array("ELEMENT", "IN"),
            _ => return None,
        };
        Some(Self { declaration, passed })
    }
}

/// The name and the text of a C function's typed form, if it gets one.
fn typed(name: &str, parameters: &[(&str, &str)], second: [&str; 4]) -> Option<(String, String)> {
    let written = if parameters.iter().any(|&(_, name)| name == "y_len") { "OUT" } else { "IN" };
    let rules =
        parameters.iter().map(|&(c, name)| Some((name, Typed::of(c, name, written, second)?)));
    let rules = rules.collect::<Option<Vec<_>>>()?;
    let length = |len: &str| {
        let first = rules.iter().find(|(_, rule)| rule.passed == format!("start({{}}, {len})"));
        first.map(|(name, _)| format!("length({name})"))
    };
    let (read, written) = (length("IN")?, length(written)?);
    let (own, mut names, mut body) =
        (format!("{name}_typed{}", second[0]), Vec::new(), String::new());
    for (name, rule) in &rules {
        if let Some(declaration) = &rule.declaration {
            names.push(*name);
            body += &format!("    {}\n", declaration.replace("{}", name));
        }
    }
    let pass = |(name, rule): &(&str, Typed)| {
        rule.passed.replace("IN", &read).replace("OUT", &written).replace("{}", name)
    };
    let (names, passed) =
        (names.join(", "), Vec::from_iter(rules.iter().map(pass)).join(", &\n      "));
    let text = format!(
        "\n  integer(c_int32_t) function {own}( &\n      {names}) result(status)\n\
         {body}    status = {name}({passed})\n  end function\n"
    );
    Some((own, text))
}

/// The texts of the generic interfaces and of the functions.
pub fn render(prototypes: &[String], heading: &str) -> Result<[String; 2]> {
    let [mut generics, mut functions] = [heading, heading].map(String::from);
    for prototype in prototypes {
        let (_, name, parameters) = crate::interfaces::parse(prototype)?;
        let has = |wanted| parameters.iter().any(|&(_, name)| name == wanted);
        let seconds = match (has("index_type"), has("value_bytes")) {
            _ if !has("len") || !(has("element") || has("element_bytes")) => continue,
            (true, _) => &SECOND_TYPES[..2],
            (_, true) => &SECOND_TYPES[..],
            _ => &[[""; 4]],
        };
        let forms = seconds.iter().map(|&second| typed(name, &parameters, second));
        let Some(forms) = forms.collect::<Option<Vec<_>>>() else { continue };
        generics += &format!("  public :: {name}\n  interface {name}\n");
        for (own, text) in forms {
            generics += &format!("    module procedure {own}\n");
            functions += &text;
        }
        generics += "  end interface\n";
    }
    Ok([generics, functions])
}
