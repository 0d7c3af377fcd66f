//! The compiled kernels, and what their text says of their parameters.

pub const SEARCH: &str = concat!(include_str!("../../ptx/search.ptx"), "\0");
pub const SOLVER_F32: &str = concat!(include_str!("../../ptx/solver_f32.ptx"), "\0");
pub const SOLVER_F64: &str = concat!(include_str!("../../ptx/solver_f64.ptx"), "\0");
pub const COLLISION: &str = concat!(include_str!("../../ptx/collision.ptx"), "\0");
pub const SHAPES: &str = concat!(include_str!("../../ptx/shapes.ptx"), "\0");
pub const GENERAL_F32: &str = concat!(include_str!("../../ptx/general_f32.ptx"), "\0");
pub const GENERAL_F64: &str = concat!(include_str!("../../ptx/general_f64.ptx"), "\0");

/// The name and size of a type, or of an array's elements.
#[derive(Clone, Copy, Debug)]
pub struct Parameter {
    pub is_array: bool,
    /// Empty for bare numbers such as `[f64; 4]`, which fit any struct of their size.
    pub name: &'static str,
    pub size: usize,
}

impl Parameter {
    pub fn of<T: ?Sized>(size: usize, is_array: bool) -> Self {
        let path = std::any::type_name::<T>().split('<').next().unwrap_or_default();
        let name = match path.rsplit("::").next().filter(|_| !path.starts_with('[')) {
            Some("Matrix") => "Vec3",
            name => name.unwrap_or_default(),
        };
        Self { is_array, name, size }
    }

    pub fn fits(&self, wanted: &Self) -> bool {
        (self.is_array, self.size) == (wanted.is_array, wanted.size)
            && (self.name.is_empty() || self.name == wanted.name)
    }
}

/// The name and parameters of each kernel, from lines such as `// kernel scan Array<u32>:4 Law:48`.
pub fn entries(module: &'static str) -> impl Iterator<Item = (&'static str, Vec<Parameter>)> {
    let parameter = |word: &'static str| {
        let (whole, size) = word.split_once(':')?;
        let name = whole.trim_start_matches("Array<").trim_end_matches('>');
        Some(Parameter { is_array: name != whole, name, size: size.parse().ok()? })
    };
    module.lines().take_while(|line| line.starts_with("//")).filter_map(move |line| {
        let mut words = line.strip_prefix("// kernel ")?.split(' ');
        Some((words.next()?, words.map(parameter).collect::<Option<_>>()?))
    })
}
