//! Generates the Fortran functions that take typed arrays, from the algorithms' C prototypes.
//!
//! An algorithm gets one if it has the parameters `element` and `len`, and if the rules of [`Typed`]
//! cover all its others. So a new C function needs no Fortran.

use anyhow::Result;

/// What a typed function does about one parameter of the C function.
struct Typed {
    /// Its own declaration of the parameter, if it has it.
    declaration: Option<&'static str>,
    /// What it passes on. `{}` is the parameter's name, and `LEN` the first array's length.
    passed: &'static str,
}

impl Typed {
    fn of(c: &str, name: &str) -> Option<Self> {
        const ARRAY: Option<&str> = Some("ELEMENT, pointer, intent(in) :: {}(:)");
        let (declaration, passed) = match (name, c.trim()) {
            ("device" | "stream", _) => (Some("type(c_ptr), intent(in) :: {}"), "{}"),
            ("element" | "result_type", _) => (None, "ELEMENT_TYPE"),
            ("len", _) => (None, "LEN"),
            ("combines", _) => (None, ".false._c_bool"),
            ("value" | "factor", _) => (Some("ELEMENT, target, intent(in) :: {}"), "c_loc({})"),
            ("result" | "scalar", "void *" | "const void *") => (ARRAY, "start({}, 1_c_size_t)"),
            (_, "void *" | "const void *") => (ARRAY, "start({}, LEN)"),
            (_, "anydevice_reduction") => (Some("integer(c_int32_t), intent(in) :: {}"), "{}"),
            _ => return None,
        };
        Some(Self { declaration, passed })
    }
}

/// The generic interface and the function for a C function, if it gets them.
fn typed(name: &str, parameters: &[(&str, &str)]) -> Option<(String, String)> {
    let has = |wanted| parameters.iter().any(|&(_, name)| name == wanted);
    let rules = parameters.iter().map(|&(c, name)| Some((name, Typed::of(c, name)?)));
    let rules = rules.collect::<Option<Vec<_>>>().filter(|_| has("element") && has("len"))?;
    let (first, _) = rules.iter().find(|(_, rule)| rule.passed == "start({}, LEN)")?;
    let (own, mut names, mut body) = (format!("{name}_typed"), Vec::new(), String::new());
    for (name, rule) in &rules {
        if let Some(declaration) = rule.declaration {
            names.push(*name);
            body += &format!("    {}\n", declaration.replace("{}", name));
        }
    }
    let pass = |(name, rule): &(&str, Typed)| {
        rule.passed.replace("LEN", &format!("length({first})")).replace("{}", name)
    };
    let (names, passed) =
        (names.join(", "), Vec::from_iter(rules.iter().map(pass)).join(", &\n      "));
    Some((
        format!(
            "  public :: {name}\n  interface {name}\n    module procedure {own}\n  end interface\n"
        ),
        format!(
            "\n  integer(c_int32_t) function {own}({names}) result(status)\n\
             {body}    status = {name}({passed})\n  end function\n"
        ),
    ))
}

/// The texts of the generic interfaces and of the functions.
pub fn render(prototypes: &[String], heading: &str) -> Result<[String; 2]> {
    let [mut generics, mut functions] = [heading, heading].map(String::from);
    for prototype in prototypes {
        let (_, name, parameters) = crate::interfaces::parse(prototype)?;
        if let Some((generic, function)) = typed(name, &parameters) {
            generics += &generic;
            functions += &function;
        }
    }
    Ok([generics, functions])
}
