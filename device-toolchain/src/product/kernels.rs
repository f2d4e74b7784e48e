//! The kernels of `detail/product.h` that a shape gets, and how they share its work.

use super::{Product, Shape};
use crate::{Program, Target, recipe};

/// Larger sizes and strides are read when a kernel runs, so that one kernel serves them all.
const LARGEST_SIZE: usize = 128;
const LARGEST_STRIDE: usize = 4096;
/// Up to this many elements, a matrix would leave most of a tensor core's tile empty.
const TINY: usize = 32;

/// How the threads of one kernel share the work. The arrays are the arguments of `ByThreads` and
/// `ByWarps`.
#[derive(Clone, Copy, Debug)]
pub struct Tiling {
    by_threads: [usize; 3],
    by_warps: Option<[usize; 3]>,
}

impl Tiling {
    /// That of the kernel for any shape.
    pub const GENERAL: Self = Self { by_threads: [4, 4, 2], by_warps: Some([4, 2, 2]) };

    /// The threads for `count` matrices of `m` by `n`. All of those are below 2^32, and above 0.
    pub fn threads(
        &self,
        (target, is_f64): (&Target, bool),
        [count, m, n]: [usize; 3],
        has_one_a: bool,
    ) -> usize {
        let has_tensor_cores = is_f64 && matches!(target, Target::Nvidia { sm: 80.., .. });
        match self.by_warps.filter(|_| has_tensor_cores) {
            Some([down, across, _]) => {
                let columns = count * if has_one_a { n } else { n.next_multiple_of(16 * across) };
                columns.div_ceil(16 * across).saturating_mul(32 * m.div_ceil(8 * down))
            }
            None => {
                let [rows, columns, _] = self.by_threads;
                let lanes = m.div_ceil(rows).min(32);
                (count * n.div_ceil(columns)).saturating_mul(m.div_ceil(lanes * rows) * lanes)
            }
        }
    }

    /// The name of its kernel, with `element` as the type. Each of `known` is 0 or a constant.
    pub fn kernel(&self, element: &str, known: [usize; 9]) -> String {
        let template = |name, arguments: &[usize]| {
            let arguments = Vec::from_iter(arguments.iter().map(usize::to_string));
            format!("{name}<{}>", arguments.join(", "))
        };
        let threads = template("ByThreads", &self.by_threads);
        let warps = self.by_warps.map_or(threads.clone(), |tiles| template("ByWarps", &tiles));
        format!("multiply<{element}, {}, {threads}, {warps}>", template("Known", &known))
    }
}

/// The size of each part, if `len` is cut into the fewest even parts of at most `most`. A `len` of 0
/// stands for a large one.
fn even_part(len: usize, most: usize) -> usize {
    if len == 0 { most } else { len.div_ceil(len.div_ceil(most)) }
}

/// What a pair of kernels is compiled for. Products that differ only in what is large share one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Specialisation {
    is_f64: bool,
    /// The arguments of `Known`.
    known: [usize; 9],
}

impl Specialisation {
    /// That of `shape`.
    pub fn new(is_f64: bool, shape: &Shape) -> Self {
        let up_to = |value: usize, most| if value <= most { value } else { 0 };
        let known = std::array::from_fn(|index| match index.checked_sub(3) {
            None => up_to(shape.sizes[index], LARGEST_SIZE),
            Some(stride) => up_to(shape.strides.as_flattened()[stride], LARGEST_STRIDE),
        });
        Self { is_f64, known }
    }

    /// Whether it knows no size, and so is no faster than the general kernel.
    pub fn is_idle(&self) -> bool {
        self.known[..3] == [0; 3]
    }

    /// Its two kernels. The first gives an entry many threads, which is quickest for a small batch.
    /// The second reads each element least often.
    pub fn tilings(&self) -> [Tiling; 2] {
        let [m, n, k, ..] = self.known;
        let (bands, steps) = (m.div_ceil(8), k.div_ceil(4));
        // The limits keep a lane's chains and its part of B within its registers.
        let whole = match (bands, n) {
            (1..=11, _) if k > 0 => [bands, 1, even_part(steps, 21)],
            (_, 1..=16) => [even_part(bands, 8), 1, even_part(steps, 7)],
            _ => [even_part(bands, 4), 2, even_part(steps, 7)],
        };
        let unless_tiny = |tiles| (!(1..=TINY).contains(&(m * n))).then_some(tiles);
        let (most, depth) = match (m, self.is_f64) {
            (1..=8, _) => ([2, 2, 8], 16),
            (_, true) => ([4, 4, 4], 16),
            (_, false) => ([4, 9, 7], 32),
        };
        [
            Tiling {
                by_threads: [1, 1, even_part(k, depth)],
                by_warps: unless_tiny([1, 1, even_part(steps, 21)]),
            },
            Tiling {
                by_threads: [0, 1, 2].map(|axis| even_part(self.known[axis], most[axis])),
                by_warps: unless_tiny(whole),
            },
        ]
    }

    /// The names of those kernels.
    pub fn kernels(&self) -> [String; 2] {
        let element = if self.is_f64 { "double" } else { "float" };
        self.tilings().map(|tiling| crate::kernel_name(&tiling.kernel(element, self.known)))
    }

    /// A program with the kernels of `all`.
    pub fn program(all: impl IntoIterator<Item = Self>) -> Program {
        let source =
            "#include <anydevice/detail/product.h>\nusing namespace anydevice::internal;\n";
        let program = Program::new("products.hip", source).reproducible();
        all.into_iter().flat_map(|one| one.kernels()).fold(program, Program::kernel)
    }

    /// What `program` has kernels for, unless [`program`](Self::program) has not made it.
    pub fn all_in(program: &Program) -> Option<Vec<Self>> {
        let parse = |name: &str| {
            let mut numbers =
                name.split(['<', ',', '>']).filter_map(|word| word.trim().parse().ok());
            let known =
                [(); 9].map(|()| numbers.next().filter(|&n| n <= LARGEST_STRIDE).unwrap_or(0));
            Self { is_f64: name.contains("double"), known }
        };
        let mut all = Vec::from_iter(recipe(program).kernels().map(parse));
        all.dedup();
        (recipe(&Self::program(all.clone())).to_rust() == recipe(program).to_rust()).then_some(all)
    }
}

impl Program {
    /// The kernels that are specialised to these products in `f32` and in `f64`.
    ///
    /// Embed this program in a build script, and give it to `Multiply::load_products`. Those
    /// products then need no compiler.
    pub fn products(in_f32: &[Product], in_f64: &[Product]) -> Self {
        let of = |is_f64| move |product| Specialisation::new(is_f64, &Shape::unchecked(product));
        Specialisation::program(in_f32.iter().map(of(false)).chain(in_f64.iter().map(of(true))))
    }
}
