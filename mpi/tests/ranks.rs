//! Failures across real ranks. `scripts/test-mpi.sh` runs it on three.

use warpwise::scatter::Op;
use warpwise::{Device, Error, Result};
use warpwise_mpi::mpi::traits::Communicator;

fn main() -> Result<()> {
    let universe = warpwise_mpi::mpi::initialize().expect("MPI was not started before");
    let world = universe.world();
    let (rank, last) = (world.rank(), world.size() - 1);
    assert!(last > 0, "this test needs several ranks");
    let missing = if rank == last { Device::gpu(999) } else { Ok(Device::cpu()) };
    assert!(warpwise_mpi::group_on(&world, missing).unwrap_err().to_string().contains("no GPU"));
    let group = warpwise_mpi::group(&world)?;
    let device = group.device().clone();

    let values = device.array(&[0.5, 1.0], [2])?;
    let indices = device.array(&[0, if rank == last { 7 } else { 1 }], [2])?;
    match group.scatter_add([(&values, &indices)], 2).unwrap_err() {
        Error::Index { index, .. } => assert_eq!((rank, index), (last, 7)),
        Error::Rank { rank, reason, .. } => {
            assert!(
                rank == last as usize && reason.starts_with("index 7 at position 1"),
                "{reason}"
            );
        }
        other => panic!("{other}"),
    }

    // The group goes on, here with more words than one reduction takes.
    let size = 600_000;
    let indices = device.array(&[0, size - 1], [2])?;
    let sums = group.scatter_add([(&values, &indices)], size)?.to_vec()?;
    let own = values.scatter(&indices, size, Op::Add)?.to_vec()?;
    assert!(sums.iter().zip(own).all(|(sum, own)| *sum == own * f64::from(last + 1)));

    if rank != last {
        let error = group.sum([&values]).unwrap_err();
        assert_eq!(error.to_string(), format!("rank {last} failed: it has left the group"));
    }
    Ok(())
}
