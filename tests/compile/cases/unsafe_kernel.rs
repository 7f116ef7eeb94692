use warpwise::prelude::*;
use warpwise_gpu::prelude::*;

#[kernel]
unsafe fn trusts(out: &[Cell<u32>]) {
    unsafe { out.get_unchecked(9) }.set(1);
}

fn launch(out: &mut Array<u32>) -> warpwise::Result<()> {
    trusts.launch(Grid::blocks(1, 1), out)
}

fn forge() -> Thread {
    warpwise_gpu::__private::Provider::default().thread(Some(1))
}

fn main() {}
