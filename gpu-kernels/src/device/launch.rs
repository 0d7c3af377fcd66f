//! Launching kernels. The driver takes any bytes as arguments, so each launch checks its own
//! against the PTX.

use super::context::STREAM;
use super::grid::{Grid, Kernel, WARP};
use super::ptx::{self, Parameter};
use super::sys;
use super::{Array, Device};
use bytemuck::Pod;
use std::ffi::{CString, c_void};
use std::ptr::null_mut;

/// `COOPERATIVE_BLOCK` in the kernels.
const COOPERATIVE_BLOCK: usize = 512;

const LOADING: &str = "loading the kernels";

/// Laid out as the kernels' type of the same name is.
pub(crate) trait Argument {
    fn parameter(&self) -> Parameter {
        Parameter::of::<Self>(size_of_val(self), false)
    }
}

impl<T> Argument for Array<T> {
    fn parameter(&self) -> Parameter {
        Parameter::of::<T>(size_of::<T>(), true)
    }
}

impl Argument for u32 {}
impl Argument for f64 {}

/// Marks `#[repr(C)]` structs as arguments.
macro_rules! arguments {
    ($($name:ident $(<$real:ident>)?),+) => {
        $(impl$(<$real>)? crate::device::Argument for $name$(<$real>)? {})+
    };
}
pub(crate) use arguments;

impl Device {
    /// `text` ends in a zero byte.
    pub(super) fn load(&mut self, text: &'static str) {
        let mut module = null_mut();
        // SAFETY: the text is terminated, and the place is a live one.
        self.call(LOADING, || unsafe { sys::cuModuleLoadData(&mut module, text.as_ptr().cast()) });
        self.modules.extend((!module.is_null()).then_some(module));
        for (name, parameters) in ptx::entries(text) {
            let (symbol, mut function) = (CString::new(name).unwrap_or_default(), null_mut());
            // SAFETY: the module has been loaded, or the call is not made.
            self.call(LOADING, || unsafe {
                sys::cuModuleGetFunction(&mut function, module, symbol.as_ptr())
            });
            let resident = self.resident_grid(function);
            self.kernels.insert(name, Kernel { function, parameters, resident });
        }
    }

    fn resident_grid(&self, function: sys::CUfunction) -> Grid {
        let (mut allowed, mut each) = (0, 0);
        let limit = sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK;
        // SAFETY: the function has been loaded, or the call is not made.
        self.call(LOADING, || unsafe { sys::cuFuncGetAttribute(&mut allowed, limit, function) });
        let threads = (allowed as usize).clamp(WARP, COOPERATIVE_BLOCK);
        // SAFETY: likewise.
        self.call(LOADING, || unsafe {
            sys::cuOccupancyMaxActiveBlocksPerMultiprocessor(&mut each, function, threads as i32, 0)
        });
        Grid { blocks: each as usize * self.gpu.multiprocessors as usize, threads }
    }

    /// Launches a kernel over so many items.
    pub fn run(&self, name: &'static str, items: usize, arguments: &[&dyn Argument]) {
        self.run_on(name, Grid::over(items), arguments);
    }

    pub fn run_on(&self, name: &'static str, grid: Grid, arguments: &[&dyn Argument]) {
        let Some((kernel, mut pointers)) = self.prepare(name, arguments) else { return };
        let (blocks, threads, pointers) =
            (grid.blocks as u32, grid.threads as u32, pointers.as_mut_ptr());
        if blocks > 0 {
            // SAFETY: the arguments fit the kernel, and the driver copies them before it returns.
            self.launch(name, || unsafe {
                sys::cuLaunchKernel(
                    kernel.function,
                    blocks,
                    1,
                    1,
                    threads,
                    1,
                    1,
                    0,
                    STREAM,
                    pointers,
                    null_mut(),
                )
            });
        }
    }

    /// Launches a kernel whose threads wait for each other. The barrier is its last argument.
    pub fn run_together(&self, name: &'static str, items: usize, arguments: &[&dyn Argument]) {
        let arguments = [arguments, &[&self.barrier]].concat();
        let Some((kernel, mut pointers)) = self.prepare(name, &arguments) else { return };
        let grid = Grid::in_blocks_of(kernel.resident.threads, items.max(1))
            .at_most(kernel.resident.blocks);
        let (blocks, threads, pointers) =
            (grid.blocks as u32, grid.threads as u32, pointers.as_mut_ptr());
        // SAFETY: as in `run_on`.
        self.launch(name, || unsafe {
            sys::cuLaunchCooperativeKernel(
                kernel.function,
                blocks,
                1,
                1,
                threads,
                1,
                1,
                0,
                STREAM,
                pointers,
            )
        });
    }

    /// Runs a kernel that ends in `reduce_block` on its last argument. Returns each block's result.
    pub fn reduce<T: Pod>(
        &self,
        name: &'static str,
        items: usize,
        arguments: &[&dyn Argument],
    ) -> Vec<T> {
        let (mut results, grid) = (self.results.borrow_mut(), Grid::reducing(items));
        results.resize(self, grid.blocks * size_of::<T>());
        self.run_on(name, grid, &[arguments, &[&*results.view::<T>()]].concat());
        bytemuck::pod_collect_to_vec(&results.to_vec(self))
    }

    fn launch(&self, name: &'static str, call: impl FnOnce() -> sys::CUresult) {
        let launch = || self.call("running kernels", call);
        match &self.profile {
            Some(profile) => profile.borrow_mut().time(self, name, launch),
            None => launch(),
        }
    }

    fn prepare(
        &self,
        name: &'static str,
        arguments: &[&dyn Argument],
    ) -> Option<(&Kernel, Vec<*mut c_void>)> {
        let kernel = self.kernels.get(name);
        if let Err(mismatch) = check(kernel.map(|kernel| kernel.parameters.as_slice()), arguments) {
            self.fail(format!("a fault in Scree: the kernel {name} {mismatch}"));
            return None;
        }
        let address = |&argument: &&dyn Argument| std::ptr::from_ref(argument).cast_mut().cast();
        Some((kernel?, arguments.iter().map(address).collect()))
    }
}

fn check(parameters: Option<&[Parameter]>, arguments: &[&dyn Argument]) -> Result<(), String> {
    let given = || arguments.iter().map(|argument| argument.parameter());
    let fit = |wanted: &[Parameter]| {
        wanted.len() == arguments.len() && given().zip(wanted).all(|(it, wanted)| it.fits(wanted))
    };
    match parameters {
        None => Err("does not exist".into()),
        Some(wanted) if fit(wanted) => Ok(()),
        Some(wanted) => Err(format!("takes {wanted:?}, not {:?}", given().collect::<Vec<_>>())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::search::{Pairs, Seam, WallContacts};

    fn fits(kernel: &str, arguments: &[&dyn Argument]) -> bool {
        let found = ptx::entries(ptx::SEARCH).find(|(name, _)| *name == kernel);
        check(found.as_ref().map(|(_, parameters)| &parameters[..]), arguments).is_ok()
    }

    #[test]
    fn arguments_of_the_wrong_number_or_type_are_refused_even_if_of_the_right_size() {
        let (pairs, walls, seam) = (Pairs::default(), WallContacts::default(), Seam::default());
        let (words, floats) = (Array::<u32>::default(), Array::<f32>::default());
        let place = |a: &dyn Argument, b: &dyn Argument, c: &dyn Argument| {
            fits("place_rows", &[a, b, c, &seam, &words])
        };
        assert!(place(&pairs, &walls, &words));
        assert!(!place(&walls, &pairs, &words));
        assert!(!place(&pairs, &walls, &floats));
        assert!(!place(&pairs, &walls, &Array::<[u32; 2]>::default()));
        assert!(!place(&pairs, &walls, &1u32));
        assert!(!fits("place_rows", &[&pairs, &walls, &words, &seam]));
        assert!(!fits("place_rows", &[&pairs, &walls, &words, &seam, &words, &words]));
        assert!(!fits("no_such_kernel", &[]));
    }
}
