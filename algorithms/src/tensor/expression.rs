//! Reads an expression such as `"eij,jk->eik"`, and matches its indices with the tensors' axes.

use super::axes::Axis;
use super::geometry::Geometry;
use crate::arrays::check_disjoint;
use device_api::Result;
use device_api::raw::Operation;

/// The most bytes of an expression.
const MAX_BYTES: usize = 256;

/// A letter of an expression. The strides of its axis are those of the inputs, and then the output's.
#[derive(Clone, Copy, Debug)]
pub struct Index {
    pub letter: char,
    pub axis: Axis,
    /// Which of the tensors have it.
    pub is_in: [bool; 3],
}

/// The indices of `expression`, in the order in which they first appear. The last of `tensors` is the
/// output, and the others are one or two inputs.
pub fn indices(
    operation: Operation,
    expression: &str,
    tensors: &[&Geometry],
) -> Result<Vec<Index>> {
    if expression.len() > MAX_BYTES {
        return Err(operation.invalid(format!("an expression has at most {MAX_BYTES} bytes")));
    }
    let all = read(expression, tensors).map_err(|cause| mistake(operation, expression, &cause))?;
    let ranges = Vec::from_iter(tensors.iter().map(|tensor| tensor.range()));
    let (inputs, output) = ranges.split_at(ranges.len() - 1);
    check_disjoint(operation, output, inputs).map(|()| all)
}

/// An error about `expression`.
pub fn mistake(operation: Operation, expression: &str, cause: &str) -> device_api::Error {
    operation.invalid(format!("in {expression:?}, {cause}"))
}

fn read(expression: &str, tensors: &[&Geometry]) -> std::result::Result<Vec<Index>, String> {
    let (example, names): (_, &[_]) = match tensors.len() {
        2 => ("ijk->ki", &["the input", "the output"]),
        _ => ("ij,jk->ik", &["the first input", "the second input", "the output"]),
    };
    let text = String::from_iter(expression.split_whitespace());
    let terms = text.split_once("->").map(|(inputs, output)| inputs.split(',').chain([output]));
    let terms = Vec::from_iter(terms.into_iter().flatten());
    if terms.len() != tensors.len() {
        return Err(format!("the form has to be that of {example:?}"));
    }
    if let Some(other) = terms.concat().chars().find(|letter| !letter.is_ascii_alphabetic()) {
        return Err(format!(
            "{other:?} is no index, since an index is one letter from a to z or A to Z"
        ));
    }
    let mut all = Vec::<Index>::new();
    for (position, ((term, tensor), name)) in terms.iter().zip(tensors).zip(names).enumerate() {
        let (rank, is_output) = (tensor.shape().len(), position == tensors.len() - 1);
        if term.len() != rank {
            return Err(format!("{name} has {rank} axes, and {} indices: {term:?}", term.len()));
        }
        for ((letter, &len), &stride) in term.chars().zip(tensor.shape()).zip(tensor.strides()) {
            let found = all.iter().position(|index| index.letter == letter);
            if found.is_none() && is_output {
                return Err(format!("index {letter} of the output is in no input"));
            }
            let new = Index { letter, axis: Axis { len, ..Axis::SINGLE }, is_in: [false; 3] };
            let found = found.unwrap_or_else(|| (all.len(), all.push(new)).0);
            let Index { axis, is_in, .. } = &mut all[found];
            if is_output && is_in[position] {
                return Err(format!("index {letter} is twice in the output"));
            }
            if axis.len != len {
                let earlier = is_in.iter().position(|&has| has).map_or(name, |first| &names[first]);
                let own = axis.len;
                return Err(format!(
                    "index {letter} has {own} values in {earlier}, and {len} in {name}"
                ));
            }
            // An index that an input has twice goes along its diagonal. A stride that no element
            // uses has not been checked.
            is_in[position] = true;
            axis.strides[position] +=
                if len > 1 && !tensor.range().is_empty() { stride } else { 0 };
        }
    }
    Ok(all)
}
