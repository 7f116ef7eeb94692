//! The message for a block that has deadlocked.

use warpwise_gpu::__private::Meeting;
use warpwise_gpu::__private::runtime::Site;

/// Why a thread is not running.
#[derive(Clone, Copy, PartialEq)]
pub enum Status {
    Returned,
    Waiting(Meeting, Site),
    Spinning(Site),
}

/// The thread and line to blame, and what each thread of the deadlocked warp or block is doing.
pub fn deadlock(block: &[Status]) -> (u32, Site, String) {
    let find = |wanted: fn(&Status) -> bool| block.iter().position(wanted);
    // Blame the thread that the others are likeliest to be waiting for: one that spins, or else one
    // at a warp collective, or else one at a block barrier.
    let in_warp = find(|s| matches!(s, Status::Waiting(meeting, _) if meeting.is_warp()));
    let spinner = find(|status| matches!(status, Status::Spinning(_)));
    let culprit = spinner.or(in_warp).or(find(|status| *status != Status::Returned)).unwrap_or(0);
    let (site, threads) = match block[culprit] {
        Status::Waiting(meeting, site) if meeting.is_warp() => {
            (site, culprit & !31..block.len().min((culprit | 31) + 1))
        }
        Status::Waiting(_, site) | Status::Spinning(site) => (site, 0..block.len()),
        Status::Returned => unreachable!("a block whose threads have all returned has ended"),
    };

    let mut groups: Vec<(Status, Vec<usize>)> = Vec::new();
    for thread in threads {
        match groups.iter_mut().find(|(status, _)| *status == block[thread]) {
            Some((_, members)) => members.push(thread),
            None => groups.push((block[thread], vec![thread])),
        }
    }
    let describe = |(status, members): &(Status, Vec<usize>)| {
        let who = list(members);
        let s = if members.len() == 1 { "s" } else { "" };
        match status {
            Status::Returned => format!("{who} returned"),
            Status::Waiting(meeting, site) => {
                format!("{who} wait{s} in a {} at {site}", meeting.name())
            }
            Status::Spinning(site) => format!("{who} spin{s} on an unchanging atomic at {site}"),
        }
    };
    let groups: Vec<_> = groups.iter().map(describe).collect();
    (culprit as u32, site, format!("the threads cannot go on: {}", groups.join("; ")))
}

/// "thread 5", or "threads 0-4, 6-31", cut short after a few runs.
fn list(threads: &[usize]) -> String {
    if let [only] = threads {
        return format!("thread {only}");
    }
    let runs = threads.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    });
    let mut runs: Vec<_> = runs.take(5).collect();
    if runs.len() == 5 {
        runs[4] = format!("... ({} in all)", threads.len());
    }
    format!("threads {}", runs.join(", "))
}
