//! The PTX with which a piece counts its result in a histogram.
//!
//! Each block clears a table in shared memory, runs the piece's code in a loop over many tiles, and then adds
//! its table to the result. The table has one more cell than there are bins, for the values that are in none.
//!
//! Finding a bin follows `Binning::key` in `gpu/src/scatter/binning.rs`, which explains the guess and its
//! margin. Both give the bin that a search of the edges would.

use super::routine::literal;
use crate::formula::tuning::compiled::THREADS;
use std::mem::offset_of;
use warpwise_gpu::kernels::formula::LANES;
use warpwise_gpu::kernels::scatter::Ruler;

/// What the code reads about its histogram.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Table {
    /// The addresses of the counts and of the bins' lower edges.
    pub counts: u64,
    pub edges: u64,
    pub bins: u32,
    pub edge_count: u32,
    pub ruler: Ruler,
}

#[derive(Clone, Copy)]
pub struct Counter {
    pub double: bool,
    /// The offset of the [`Table`] from `%bindings`.
    pub table: usize,
}

impl Counter {
    fn bits(self) -> usize {
        if self.double { 64 } else { 32 }
    }

    fn literal(self, value: f64) -> String {
        literal(value, self.double)
    }

    /// The shared table, and the search for the last bin whose lower edge is not above `x`.
    pub fn declarations(self) -> String {
        let (bits, bytes) = (self.bits(), self.bits() / 8);
        let (edges, edge_count) = (offset_of!(Table, edges), offset_of!(Table, edge_count));
        let reach = offset_of!(Table, ruler.reach);
        format!(
            ".extern .shared .align 4 .b32 warpwise_bins[];
            .func (.reg .b32 %first) warpwise_search(.reg .b{bits} %x, .reg .b32 %nearest, .reg .b64 %table)
            {{
            .reg .b32 %end, %middle, %reach, %len; .reg .b64 %edges, %at; .reg .b{bits} %edge; .reg .pred %test;
            ld.global.nc.u64 %edges, [%table+{edges}];
            ld.global.nc.u32 %len, [%table+{edge_count}];
            ld.global.nc.u32 %reach, [%table+{reach}];
            setp.eq.u32 %test, %reach, 1;
            max.u32 %first, %nearest, 1; sub.u32 %first, %first, 1; selp.u32 %first, %first, 0, %test;
            add.u32 %end, %nearest, 1; min.u32 %end, %end, %len; selp.u32 %end, %end, %len, %test;
            $halve:
            add.u32 %middle, %first, 1; setp.ge.u32 %test, %middle, %end;
            @%test ret;
            add.u32 %middle, %first, %end; shr.u32 %middle, %middle, 1;
            mad.wide.u32 %at, %middle, {bytes}, %edges;
            ld.global.nc.b{bits} %edge, [%at];
            setp.le.f{bits} %test, %edge, %x;
            selp.u32 %first, %middle, %first, %test; selp.u32 %end, %end, %middle, %test;
            bra $halve;
            }}\n"
        )
    }

    /// A loop over this thread's share of the bins. `body` has the bin in `%bin`, and its address in `%cell`.
    fn for_each_bin(name: &str, body: &str) -> String {
        format!(
            "mov.u32 %bin, %tid.x;
            ${name}:
            setp.ge.u32 %test, %bin, %bins;
            @%test bra ${name}_end;
            mad.lo.u32 %cell, %bin, 4, %cells;
            {body}
            add.u32 %bin, %bin, {THREADS};
            bra ${name};
            ${name}_end:\n"
        )
    }

    /// Up to the start of the loop over tiles.
    pub fn start(self) -> String {
        let bits = self.bits();
        let mut code = format!(
            ".reg .b64 %table; .reg .b32 %bins, %bin, %bin<{LANES}>, %cell, %cells;
            .reg .pred %inside<{LANES}>, %unsure<{LANES}>, %any;
            .reg .b{bits} %low, %high, %scale, %margin, %sure, %position, %shifted, %off_centre<{LANES}>;
            add.u64 %table, %bindings, {};
            ld.global.nc.u32 %bins, [%table+{}];
            mov.u32 %cells, warpwise_bins;\n",
            self.table,
            offset_of!(Table, bins)
        );
        let fields = [
            ("low", offset_of!(Table, ruler.low)),
            ("high", offset_of!(Table, ruler.high)),
            ("scale", offset_of!(Table, ruler.scale)),
            ("margin", offset_of!(Table, ruler.margin)),
        ];
        let narrow = if self.double { "mov.b64" } else { "cvt.rn.f32.f64" };
        for (name, offset) in fields {
            code +=
                &format!("ld.global.nc.b64 %wide, [%table+{offset}];\n{narrow} %{name}, %wide;\n");
        }
        // A position that is nearer than this to the centre of a bin is beyond the margin of both its edges. The
        // small part covers the rounding of that distance.
        code += &format!(
            "sub.rm.f{bits} %sure, {}, %margin;\n",
            self.literal(0.5 - f64::from(f32::EPSILON))
        );
        code + &Self::for_each_bin("clear", "st.shared.u32 [%cell], 0;")
            + "barrier.sync 0;\n$tile:\n"
    }

    /// Counts the lanes from `%v{first}` on.
    pub fn count(self, first: usize) -> String {
        let bits = self.bits();
        // Adding this leaves the whole part of a position in the low bits.
        let rounder = 2_f64.powi(if self.double { 52 } else { 23 });
        let [rounder, below_rounder, zero] =
            [rounder, rounder - 0.5, 0.0].map(|value| self.literal(value));
        let each_lane = |code: &dyn Fn(usize, &str) -> String| {
            (0..LANES).map(|lane| code(lane, &format!("%v{}", first + lane))).collect::<String>()
        };
        let guess = each_lane(&|lane, x| {
            let low_bits = match self.double {
                true => format!("cvt.u32.u64 %bin{lane}, %shifted;"),
                false => format!("sub.u32 %bin{lane}, %shifted, 0x4B000000;"),
            };
            format!(
                "setp.gt.u32 %inside{lane}, %left, {lane};
                setp.ge.and.f{bits} %inside{lane}, {x}, %low, %inside{lane};
                setp.le.and.f{bits} %inside{lane}, {x}, %high, %inside{lane};
                sub.rn.f{bits} %position, {x}, %low;
                mul.rn.f{bits} %position, %position, %scale;
                add.rm.f{bits} %shifted, %position, {rounder};
                {low_bits}
                selp.u32 %bin{lane}, %bin{lane}, %bins, %inside{lane};
                sub.rn.f{bits} %shifted, %shifted, {below_rounder};
                sub.rn.f{bits} %off_centre{lane}, %position, %shifted;
                abs.f{bits} %position, %off_centre{lane};
                setp.geu.and.f{bits} %unsure{lane}, %position, %sure, %inside{lane};
                or.pred %any, %any, %unsure{lane};\n"
            )
        });
        // The nearest edge is the bin's upper one if the position is past its centre.
        let search = each_lane(&|lane, x| {
            format!(
                "set.gt.u32.f{bits} %bin, %off_centre{lane}, {zero};
                sub.u32 %bin, %bin{lane}, %bin;
                @%unsure{lane} call (%bin{lane}), warpwise_search, ({x}, %bin, %table);\n"
            )
        });
        let add = each_lane(&|lane, _| {
            format!(
                "min.u32 %bin, %bin{lane}, %bins;
                mad.lo.u32 %cell, %bin, 4, %cells;
                red.shared.add.u32 [%cell], 1;\n"
            )
        });
        format!("mov.pred %any, 0;\n{guess}@!%any bra $known;\n{search}$known:\n{add}")
    }

    /// From the end of the loop over tiles, which `$done` leaves.
    pub fn end(self) -> String {
        let flush = "ld.shared.u32 %t0, [%cell];
            setp.ne.u32 %test, %t0, 0;
            cvt.u64.u32 %wide, %t0;
            mad.wide.u32 %at, %bin, 8, %base;
            @%test red.global.add.u64 [%at], %wide;";
        let counts = offset_of!(Table, counts);
        format!(
            "mov.u32 %t0, %nctaid.x;
            add.u32 %block, %block, %t0;
            bra $tile;
            $done:
            barrier.sync 0;
            ld.global.nc.u64 %base, [%table+{counts}];\n{}",
            Self::for_each_bin("flush", flush)
        )
    }
}
