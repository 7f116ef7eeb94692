//! The architectures that get PTX. A GPU runs the newer one if it and its driver support that.

#[derive(Clone, Copy, PartialEq)]
pub struct Architecture {
    pub sm: u32,
    /// The PTX version, times ten: the oldest with all that we use, so that old drivers load it.
    pub ptx: u32,
    /// The first CUDA release whose driver and `ptxas` read that version.
    pub cuda: (u32, u32),
}

pub const SM_70: Architecture = Architecture { sm: 70, ptx: 72, cuda: (11, 2) };
pub const SM_90: Architecture = Architecture { sm: 90, ptx: 84, cuda: (12, 4) };

impl Architecture {
    /// The directives that start a module.
    pub fn header(self) -> String {
        let Self { sm, ptx, .. } = self;
        format!(".version {}.{}\n.target sm_{sm}\n.address_size 64\n", ptx / 10, ptx % 10)
    }
}
