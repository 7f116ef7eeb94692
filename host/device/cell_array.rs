//! The arrays that a launch takes as cells, so that a race can be reported by parameter and index.

use crate::geometry::Operand;

#[derive(Clone)]
pub(crate) struct CellArray {
    /// The path of the type that stands for its parameter, which ends in the parameter's name.
    pub parameter: &'static str,
    /// Its field, if the parameter is a struct.
    pub field: Option<&'static str>,
    /// The number of the argument that it is or is part of, counting a struct's fields too.
    pub argument: usize,
    pub is_atomic: bool,
    pub operand: Operand,
}

impl CellArray {
    /// Such as `mesh.weights[2, 5]`, if `address` is in one of its elements.
    pub fn name_of(&self, address: usize) -> Option<String> {
        let index = self.index_of(address)?;
        // The library's own kernels name no parameters.
        let parameter = self.parameter.rsplit_once("::").map_or("array", |(_, name)| name);
        let field = self.field.map(|field| format!(".{field}")).unwrap_or_default();
        Some(format!("{parameter}{field}{index:?}"))
    }

    /// No two elements of a writable array overlap, so each axis steps over all those of smaller stride.
    fn index_of(&self, address: usize) -> Option<Vec<usize>> {
        let Operand { address: first, element_bytes, layout } = &self.operand;
        let mut axes =
            Vec::from_iter((0..layout.shape.len()).filter(|axis| layout.shape[*axis] != 1));
        axes.sort_by_key(|axis| std::cmp::Reverse(layout.strides[*axis].unsigned_abs()));
        let span = |axis: &usize| (layout.shape[*axis] as isize - 1) * layout.strides[*axis].min(0);
        let lowest = first
            .wrapping_add_signed(axes.iter().map(span).sum::<isize>() * *element_bytes as isize);
        let (mut rest, mut index) =
            (address.checked_sub(lowest)? / element_bytes, vec![0; layout.shape.len()]);
        for axis in axes {
            let (len, stride) = (layout.shape[axis], layout.strides[axis]);
            let steps = rest.checked_div(stride.unsigned_abs()).filter(|steps| *steps < len)?;
            rest -= steps * stride.unsigned_abs();
            index[axis] = if stride < 0 { len - 1 - steps } else { steps };
        }
        (rest == 0).then_some(index)
    }
}
